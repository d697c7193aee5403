"""A generated lecture with known truth, for the demo and for tests."""
