"""Refusals that the HTTP API tells apart."""

from lectrack.errors import InputError


class NotFound(InputError):
    """There is no such video or result."""


class Conflict(InputError):
    """A change contradicts an earlier one, or rests on a result that has been replaced."""


class Forbidden(InputError):
    """The viewer's role does not allow it."""
