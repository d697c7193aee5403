"""Failures that a user can act on. Each message is one line that names the cause."""


class LectrackError(Exception):
    """A failure that the command line prints as one line, with no traceback."""


class InputError(LectrackError):
    """The input is at fault, so trying again cannot help until it changes."""


class VideoError(InputError):
    """A recording is missing, unreadable or past a limit."""


class ModelError(LectrackError):
    """A model cannot be found, fetched, loaded or run. No recording is at fault."""


def first_line(error: BaseException) -> str:
    """What a library's error says, cut to fit in one of our messages."""
    return next(iter(str(error).strip().splitlines()), type(error).__name__)
