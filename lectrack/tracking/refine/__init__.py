"""Stage 5, from a presenter to a trajectory: visits traced to their ends, on exact frames."""
