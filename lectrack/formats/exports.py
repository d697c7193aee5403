"""The one table of formats in which a track can be taken away."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from secrets import token_hex
from typing import BinaryIO

from lectrack.errors import InputError
from lectrack.formats.cvat import write_cvat
from lectrack.formats.mot import write_mot
from lectrack.formats.players import write_chapters, write_cut_marks, write_trackhd
from lectrack.formats.tables import check_file
from lectrack.formats.track_csv import read_track, write_track
from lectrack.trajectory import Trajectory

Writer = Callable[[Trajectory, BinaryIO, str], object]
"""Takes a trajectory, the stream to write to, and the video's file name."""


@dataclass(frozen=True)
class Export:
    title: str
    suffix: str
    media_type: str
    write: Writer


def _nameless(write: Callable[[Trajectory, BinaryIO], None]) -> Writer:
    return lambda trajectory, stream, _: write(trajectory, stream)


def _write_parquet(trajectory: Trajectory, stream: BinaryIO, _: str) -> None:
    from lectrack.formats.parquet import to_parquet

    stream.write(to_parquet(trajectory))


EXPORTS = {
    "csv": Export("CSV", ".track.csv", "text/csv", _nameless(write_track)),
    "parquet": Export("Parquet", ".parquet", "application/vnd.apache.parquet", _write_parquet),
    "mot": Export("MOT", ".mot.txt", "text/plain", _nameless(write_mot)),
    "cvat": Export("CVAT for video", ".cvat.xml", "application/xml", _nameless(write_cvat)),
    "vtt": Export("WebVTT chapters", ".vtt", "text/vtt", _nameless(write_chapters)),
    "trackhd": Export("Track4K crop file", ".trackhd.json", "application/json", write_trackhd),
    "cutmarks": Export(
        "Opencast cut marks", ".cutmarks.json", "application/json", _nameless(write_cut_marks)
    ),
}
VIDEOS = {"reframed": ".reframed.mp4", "overlay": ".overlay.mp4"}
"""The exports that are videos, with their suffixes."""
EXPORT_MARK = "Exported by lectrack"
"""The comment in those videos, by which they are never taken for lectures."""


def export_for(path: Path, name: str | None = None) -> Export:
    """The format with this name, or else the one that the path's extension stands for."""
    if not name and path.name.lower().endswith(EXPORTS["cutmarks"].suffix):
        name = "cutmarks"
    for key, export in EXPORTS.items():
        if key == name or (
            not name and path.suffix and export.suffix.endswith(path.suffix.lower())
        ):
            return export
    if name:
        raise InputError(f"unknown format {name!r}; choose from {', '.join(EXPORTS)}")
    extensions = ", ".join({Path(f"_{export.suffix}").suffix: 0 for export in EXPORTS.values()})
    raise InputError(f"{path}: the name must end in one of {extensions}")


def save_track(
    trajectory: Trajectory, path: Path, video_name: str = "", format: str | None = None
) -> None:
    export = export_for(path, format)
    with replacing(path) as draft, draft.open("wb") as stream:
        export.write(trajectory, stream, video_name)


def load_track(path: Path) -> Trajectory:
    """A track from CSV or Parquet."""
    if path.suffix.lower() != ".parquet":
        return read_track(path)
    from lectrack.formats.parquet import from_parquet

    check_file(path)
    return from_parquet(path.read_bytes(), str(path))


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A path to write to, which takes the place of `path` only once it is whole."""
    if path.exists() and not path.is_file():  # such as /dev/stdout
        yield path
        return
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".lectrack-{token_hex(6)}.part")
    try:
        yield draft
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
