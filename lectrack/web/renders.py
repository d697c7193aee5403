"""The reframed and overlay videos, made on demand and kept beside the previews."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

from lectrack.ingest.files import local_footage
from lectrack.queries import Lecture
from lectrack.rendering.export import Exporter
from lectrack.web.playback import copies_folder
from lectrack.web.slow_work import Progress, SlowWork


@dataclass(frozen=True)
class Render:
    ready: bool
    progress: float


class Renders:
    """One at a time."""

    def __init__(self) -> None:
        self._work = SlowWork[Path](1)
        self.close = self._work.close

    def prepare(self, lecture: Lecture, format: str) -> Render:
        if (path := render_path(lecture, format)).exists():
            return Render(ready=True, progress=1.0)
        made, progress = self._work.ask(path, partial(_write, lecture, format, path))
        return Render(made is not None, progress)


def render_path(lecture: Lecture, format: str) -> Path:
    return copies_folder(lecture) / "renders" / f"{lecture.run.id}.{lecture.only or 0}.{format}.mp4"


def _write(lecture: Lecture, format: str, path: Path, progress: Progress) -> Path:
    for other in path.parent.glob("*.mp4"):
        if not other.name.startswith(lecture.run.id):
            other.unlink(missing_ok=True)
    archive, video = lecture.archive, lecture.video
    footage = partial(local_footage, archive, video)
    Exporter(lecture.track, video.name, footage, archive.settings).write(format, path, progress)
    return path
