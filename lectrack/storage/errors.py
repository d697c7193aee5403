"""Failures of the catalog and the object store."""

from lectrack.errors import LectrackError


class Unavailable(LectrackError):
    """A service or disk is out of order. Trying again later may help."""


class MissingObject(LectrackError):
    """The store works, and has no such object."""


class ArchivedObject(LectrackError):
    """The store works, and holds the object in a cold tier from which it must be restored."""


class LostTrack(LectrackError):
    """The object that holds a result's track is missing or damaged."""


class LeaseLost(LectrackError):
    """The job has passed to another worker, or was queued again or deleted."""


class FileGone(LectrackError):
    """A recording was moved, overwritten or became unreadable after it was catalogued."""
