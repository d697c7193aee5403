"""Something that a browser can play, and stills, for each tracked lecture."""

import shutil
import threading
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass
from pathlib import Path

from lectrack.errors import LectrackError
from lectrack.ingest.files import local_footage, verify
from lectrack.queries import Lecture
from lectrack.storage.errors import FileGone
from lectrack.storage.objects import drafted
from lectrack.video.footage import view_named

QUICK_SECONDS = 1.0
"""A request waits this long, which is enough to find that a recording plays as it is."""
PREPARING_AT_ONCE = 32
STILLS_AT_ONCE = 2
STILLS_KEPT = 2000
"""For each lecture. Any more are made each time they are asked for."""


@dataclass(frozen=True)
class Playback:
    ready: bool
    copy: bool
    """Whether to ask for the preview copy rather than the recording."""
    progress: float


class Playbacks:
    """Makes preview copies on demand, one at a time."""

    def __init__(self) -> None:
        self._pool = ThreadPoolExecutor(PREPARING_AT_ONCE)
        self._pending: dict[str, Future[bool]] = {}
        self._progress: dict[str, float] = {}
        self._lock, self._encoding = threading.Lock(), threading.Lock()
        self._decoding = threading.Semaphore(STILLS_AT_ONCE)
        self._closing = False

    def close(self) -> None:
        self._closing = True
        self._pool.shutdown(cancel_futures=True)

    def prepare(self, lecture: Lecture, force: bool = False) -> Playback:
        """Ask until it is ready. `force` makes a copy of a recording that ought to have played."""
        key = lecture.video.id
        with self._lock:
            if key not in self._pending:
                self._pending[key] = self._pool.submit(self._prepare, lecture, force)
            future = self._pending[key]
        if not wait([future], QUICK_SECONDS).done:
            return Playback(ready=False, copy=True, progress=self._progress.get(key, 0.0))
        self._pending.pop(key, None)
        self._progress.pop(key, None)
        return Playback(ready=True, copy=future.result(), progress=1.0)

    def still(self, lecture: Lecture, seconds: float, width: int) -> bytes:
        from lectrack.rendering.stills import still

        kept = copies_folder(lecture) / "stills" / f"{seconds:.3f}-{width}"
        if kept.exists():
            return kept.read_bytes()
        preview = preview_path(lecture)
        with self._decoding:
            if preview.exists():
                picture = still(preview, seconds, width)
            else:
                footage = local_footage(lecture.archive, lecture.video)
                picture = still(footage, seconds, width, lecture.track.origin)
        if len(list(kept.parent.glob("*"))) < STILLS_KEPT:
            with drafted(kept) as draft:
                draft.write_bytes(picture)
        return picture

    def _prepare(self, lecture: Lecture, force: bool) -> bool:
        from lectrack.rendering.preview import needs_preview, write_preview

        def progress(share: float) -> None:
            if self._closing:
                raise LectrackError("the server is stopping")
            self._progress[lecture.video.id] = share

        if preview_path(lecture).exists():
            return True
        footage, origin = local_footage(lecture.archive, lecture.video), lecture.track.origin
        (first, *others) = view_named(footage, origin.view if origin else "").parts
        # Browsers stop at damage.
        if not (force or others or needs_preview(first.path) or lecture.track.gaps()):
            return False
        with self._encoding:
            write_preview(footage, preview_path(lecture), progress, origin=origin)
        return True


def recording_path(lecture: Lecture) -> Path:
    """The first file of the view that was tracked."""
    origin = lecture.track.origin if lecture.video.listing else None
    footage = local_footage(lecture.archive, lecture.video)
    return view_named(footage, origin.view if origin else "").parts[0].path


def preview_path(lecture: Lecture) -> Path:
    return copies_folder(lecture) / "preview.mp4"


def copies_folder(lecture: Lecture) -> Path:
    """Where pictures made from a recording are kept. They go when the recording does."""
    folder = lecture.archive.local_folder(lecture.video.id)
    try:
        verify(lecture.archive, lecture.video)
    except FileGone:
        shutil.rmtree(folder, ignore_errors=True)
        raise
    return folder
