"""Publishing a new result's exports to the folder or bucket that `export_to` names."""

import re
from pathlib import Path

from lectrack.errors import LectrackError
from lectrack.formats.exports import EXPORTS, VIDEOS
from lectrack.ingest.files import local_footage
from lectrack.rendering.export import Exporter
from lectrack.storage.archive import Archive
from lectrack.storage.objects import open_store
from lectrack.storage.results import read_trajectory
from lectrack.storage.tables import Video

MAX_STEM = 60
"""Characters, so that a name of any script fits in 255 bytes."""


class ExportFailed(LectrackError):
    """The result is stored, but an export could not be made or delivered."""


def file_stem(video: Video) -> str:
    """What files made from a lecture are called."""
    titled = video.listing and video.listing["title"]
    return (
        safe_stem(video.name if titled else Path(video.name).stem, MAX_STEM if titled else None)
        or video.id
    )


def safe_stem(title: str, most: int | None = MAX_STEM) -> str:
    """A title may hold anything."""
    return re.sub(r"[/\\\x00]", "_", title[:most]).lstrip(". ")


def suffix_of(format: str) -> str:
    return VIDEOS.get(format) or EXPORTS[format].suffix


def export_key(video: Video, format: str) -> str:
    """An Opencast event's folder is its id, so that a workflow can find it."""
    platform, _, package = (video.listing["package"] if video.listing else "").partition(":")
    folder = (
        package.rpartition("/")[2]
        if platform == "opencast"
        else f"{file_stem(video)[:MAX_STEM]}.{video.id}"
    )
    return f"{folder}/lecture{suffix_of(format)}"


def deliver(archive: Archive, video: Video, format: str, scratch: Path) -> str:
    """Write one export, and say where to."""
    settings, key, draft = archive.settings, export_key(video, format), scratch / format
    track = read_trajectory(archive, video.id)
    try:
        exporter = Exporter(
            track, video.name, lambda: local_footage(archive, video, scratch), settings
        )
        exporter.write(format, draft)
        (target := open_store(str(settings.export_to), settings)).put_file(key, draft)
    except (LectrackError, OSError) as error:
        raise ExportFailed(f"tracked, but its {format} export failed: {error}") from error
    return f"{target.name.rstrip('/')}/{key}"
