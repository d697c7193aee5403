"""lectrack: the teacher's trajectory from recorded lectures."""

__version__ = "0.1.0"
