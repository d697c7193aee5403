"""Stage 4, from people to presenters, or to the verdict that there is none."""
