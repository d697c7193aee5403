"""Stage 3, from tracklets to people. Every judgement of identity is made here."""
