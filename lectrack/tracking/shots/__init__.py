"""Stage 1, from a video to shots: cuts, camera motion, the live pane, and what a picture shows."""
