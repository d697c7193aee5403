"""Stage 2, from shots to tracklets: it follows people, without deciding who they are."""
