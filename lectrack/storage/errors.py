"""Failures of the catalog and the object store."""

from lectrack.errors import LectrackError


class Unavailable(LectrackError):
    """A service or disk is out of order. Trying again later may help."""


class MissingObject(LectrackError):
    """The store works, and has no such object."""


class LeaseLost(LectrackError):
    """The job has passed to another worker, or was queued again or deleted."""


class FileGone(LectrackError):
    """A recording was moved or overwritten after it was catalogued. The next scan will tell."""
