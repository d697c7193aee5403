"""Something that a browser can play, and stills, for each tracked lecture."""

import shutil
import threading
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from lectrack.ingest.files import local_footage, verify
from lectrack.queries import Lecture
from lectrack.storage.errors import FileGone
from lectrack.storage.objects import drafted
from lectrack.storage.setups import pose_of
from lectrack.video.footage import view_named
from lectrack.web.slow_work import Progress, SlowWork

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
        self._work = SlowWork[bool](PREPARING_AT_ONCE)
        self._encoding, self._decoding = threading.Lock(), threading.Semaphore(STILLS_AT_ONCE)
        self.close = self._work.close

    def prepare(self, lecture: Lecture, force: bool = False) -> Playback:
        """Ask until it is ready. `force` makes a copy of a recording that ought to have played."""
        copy, progress = self._work.ask(lecture.video.id, partial(self._prepare, lecture, force))
        return Playback(ready=copy is not None, copy=copy is not False, progress=progress)

    def still(self, lecture: Lecture, seconds: float, width: int) -> bytes:
        from lectrack.rendering.stills import still

        def make() -> bytes:
            if (preview := preview_path(lecture)).exists():
                return still(preview, seconds, width)
            footage = local_footage(lecture.archive, lecture.video)
            return still(footage, seconds, width, lecture.track.origin)

        return self._kept(lecture, f"{seconds:.3f}-{width}", make)

    def panorama(self, lecture: Lecture, width: int) -> bytes:
        """The picture of the lecture's camera set-up, as far as the lecture shows it."""
        from lectrack.rendering.stills import panorama

        def make() -> bytes:
            footage, placement = local_footage(lecture.archive, lecture.video), lecture.placement
            return panorama(footage, lecture.track, pose_of(placement), placement.aspect, width)

        return self._kept(lecture, f"{lecture.run.id}-{lecture.placement.setup}-{width}", make)

    def _kept(self, lecture: Lecture, name: str, make: Callable[[], bytes]) -> bytes:
        kept = copies_folder(lecture) / "stills" / name
        if kept.exists():
            return kept.read_bytes()
        with self._decoding:
            picture = make()
        if len(list(kept.parent.glob("*"))) < STILLS_KEPT:
            with drafted(kept) as draft:
                draft.write_bytes(picture)
        return picture

    def _prepare(self, lecture: Lecture, force: bool, progress: Progress) -> bool:
        from lectrack.rendering.preview import needs_preview, write_preview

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
