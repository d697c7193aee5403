"""Tracking runs in a child process, so that a decoder that hangs or crashes costs one job.

The child serves one video after another, and so loads its models once.
"""

import faulthandler
import hashlib
import os
import pickle
import signal
import subprocess
import sys
import threading
import time
import traceback
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from functools import partial
from queue import Empty, SimpleQueue
from typing import IO, Any, cast

from lectrack import __version__
from lectrack.errors import InputError, LectrackError, ModelError, first_line
from lectrack.geometry import Box
from lectrack.guidance import Guidance, Sighting
from lectrack.settings import Settings
from lectrack.settings.operations import decisive
from lectrack.storage.home import LOG_NAME, private_home
from lectrack.tracking.steps import Step, StepReport
from lectrack.trajectory import Trajectory
from lectrack.video.base import VideoInfo
from lectrack.video.footage import Footage

REPORT_SECONDS = 0.25
"""The child tells of its progress no more often than this."""


class TrackerCrashed(LectrackError):
    """The child died, hung or met an error that nobody foresaw."""


class DecoderCrashed(TrackerCrashed):
    """It hung, or native code faulted: what a damaged recording can do to a decoder."""


_NATIVE_FAULTS = (signal.SIGSEGV, signal.SIGABRT, signal.SIGFPE)


@dataclass(frozen=True)
class Position:
    """Where a session stands."""

    next_step: Step | None
    progress: float


class IsolatedTracker:
    """The parent's side: a tracking session, one call at a time."""

    def __init__(self, stall_seconds: float) -> None:
        self.on_progress: Callable[[float], None] = lambda _: None
        self.stall_seconds = stall_seconds
        self._child: subprocess.Popen[bytes] | None = None

    def open(
        self, video: Footage, settings: Settings, guidance: Guidance, checkpoint: bytes | None
    ) -> Position:
        self._start()
        return cast(Position, self._call("open", video, settings, guidance, checkpoint))

    def check(self, settings: Settings) -> None:
        """Run the models on a blank picture."""
        self._start()
        self._call("check", settings)

    def lay_out(self, footage: Footage, settings: Settings) -> VideoInfo:
        self._start()
        return cast(VideoInfo, self._call("lay_out", footage, settings))

    def survey(self, footage: Footage, track: Trajectory) -> Trajectory:
        return cast(Trajectory, self._call("survey", footage, track))

    def register(self, footage: Footage, track: Trajectory) -> Trajectory:
        return cast(Trajectory, self._call("register", footage, track))

    def person_at(self, footage: Footage, settings: Settings, sighting: Sighting) -> Box:
        self._start()
        return cast(Box, self._call("person_at", footage, settings, sighting))

    def run_step(self) -> tuple[StepReport, Position]:
        return cast(tuple[StepReport, Position], self._call("run_step"))

    def checkpoint(self) -> bytes:
        return cast(bytes, self._call("checkpoint"))

    def result(self) -> tuple[Trajectory, dict[str, str]]:
        """The track, and the versions of the models that made it."""
        return cast(tuple[Trajectory, dict[str, str]], self._call("result"))

    def close(self) -> None:
        """Let go of the video, and of all that was seen in it."""
        if self._child is not None:
            with suppress(LectrackError):
                self._call("close")

    def stop(self) -> None:
        child, self._child = self._child, None
        if child is not None:
            child.kill()
            child.wait()
            with suppress(OSError):
                self._requests.close()

    def _start(self) -> None:
        if self._child is not None and self._child.poll() is None:
            return
        self.stop()
        command = [sys.executable, "-P", "-m", __name__]
        self._child = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self._requests = cast(IO[bytes], self._child.stdin)
        self._replies = _inbox(cast(IO[bytes], self._child.stdout), at_end=lambda: None)

    def _call(self, method: str, *arguments: object) -> object:
        try:
            with suppress(BrokenPipeError):
                _send(self._requests, (method, arguments))
            while (reply := self._replies.get(timeout=self.stall_seconds)) is not None:
                kind, value = reply
                if kind != "progress":
                    break
                self.on_progress(value)
            else:
                raise self._crash()
        except Empty:
            self.stop()
            stalled = f"no progress for {self.stall_seconds:g} s"
            raise DecoderCrashed(f"the decoder or tracker hung ({stalled})") from None
        except BaseException:
            self.stop()
            raise
        if kind == "error":
            if isinstance(value, TrackerCrashed | ModelError):
                self.stop()
            raise value
        return value

    def _crash(self) -> TrackerCrashed:
        status = self._child.wait() if self._child else 0
        fate = signal.Signals(-status).name if status < 0 else f"exit status {status}"
        kind = DecoderCrashed if -status in _NATIVE_FAULTS else TrackerCrashed
        return kind(f"the decoder or tracker crashed ({fate})")


class _Child:
    """The other side of each call."""

    def __init__(self, progress: Callable[[float], None]) -> None:
        from lectrack.api import check_models, lay_out, open_session, person_at, register, survey

        self.check, self.lay_out, self.survey = check_models, lay_out, survey
        self.register, self.person_at = partial(register, heartbeat=lambda: progress(1)), person_at
        self._open_session, self._progress, self._open = open_session, progress, ExitStack()

    def open(
        self, video: Footage, settings: Settings, guidance: Guidance, checkpoint: bytes | None
    ) -> Position:
        """A checkpoint made with other settings, corrections, models or code is passed over."""
        faulthandler.enable((private_home(settings) / LOG_NAME).open("a"))
        self._begin(video, settings, guidance, None)
        models, picture = self._session.versions, self._session.video.info.origin
        terms = repr((__version__, decisive(settings), guidance, models, picture))
        self._terms = hashlib.sha256(terms.encode()).digest()
        if checkpoint and checkpoint.startswith(self._terms):
            self._begin(video, settings, guidance, checkpoint.removeprefix(self._terms))
        return self._position()

    def run_step(self) -> tuple[StepReport, Position]:
        return self._session.run_step(), self._position()

    def checkpoint(self) -> bytes:
        return self._terms + self._session.checkpoint()

    def result(self) -> tuple[Trajectory, dict[str, str]]:
        return self._session.result(), self._session.versions

    def close(self) -> None:
        self._open.close()

    def _begin(
        self, video: Footage, settings: Settings, guidance: Guidance, saved: bytes | None
    ) -> None:
        self.close()
        session = self._open_session(video, settings, guidance, saved, self._progress)
        self._session = self._open.enter_context(session)
        self._open.callback(delattr, self, "_session")

    def _position(self) -> Position:
        return Position(self._session.next_step, self._session.progress)


def serve() -> None:
    """Answer the parent until it closes the pipe, which its death also does."""
    for stop in (signal.SIGINT, signal.SIGTERM):  # They reach the parent too, which decides.
        signal.signal(stop, signal.SIG_IGN)
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # What libraries print must not get among the replies.
    requests = _inbox(sys.stdin.buffer, at_end=lambda: os._exit(0))
    reported = 0.0

    def progress(share: float) -> None:
        nonlocal reported
        if time.monotonic() - reported > REPORT_SECONDS:
            reported = time.monotonic()
            _send(replies, ("progress", share))

    child = _Child(progress)
    for method, arguments in iter(requests.get, None):
        try:
            _send(replies, ("result", getattr(child, method)(*arguments)))
        except Exception as error:
            _send(replies, ("error", _portable(error)))


def _portable(error: Exception) -> Exception:
    """One that the parent can unpickle. Unless the input is at fault, it notes the traceback."""
    trace = "".join(traceback.format_exception(error))
    if isinstance(error, OSError):
        error = OSError(str(error))
    elif not isinstance(error, LectrackError):
        error = TrackerCrashed(f"tracking failed with {type(error).__name__}: {first_line(error)}")
    if not isinstance(error, InputError):
        error.add_note(trace)
    return error


def _send(pipe: IO[bytes], message: object) -> None:
    pipe.write(pickle.dumps(message))
    pipe.flush()


def _inbox(pipe: IO[bytes], at_end: Callable[[], None]) -> SimpleQueue[Any]:
    """The pipe's messages as they come, then None."""
    messages: SimpleQueue[Any] = SimpleQueue()

    def collect() -> None:
        with pipe, suppress(EOFError, pickle.UnpicklingError):
            while True:
                messages.put(pickle.load(pipe))
        at_end()
        messages.put(None)

    threading.Thread(target=collect, daemon=True).start()
    return messages


if __name__ == "__main__":
    # Under its own name, so that the classes it sends are the ones that the parent knows.
    from lectrack.jobs import isolation

    isolation.serve()
