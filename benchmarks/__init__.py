"""Everything that is timed or fitted."""
