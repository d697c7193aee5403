"""A person's edit of a lecture's details. It wins over every other source until it is cleared."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any

from lectrack.errors import InputError
from lectrack.ingest import recordings
from lectrack.storage.archive import Archive
from lectrack.storage.names import LABELS, Spellings, update_video
from lectrack.storage.tables import Video


def edit_details(
    archive: Archive, video_id: str, details: Mapping[str, str | datetime | None]
) -> None:
    """A detail that is cleared is empty until a night finds it in the lecture's metadata."""
    if unknown := details.keys() - {*LABELS, "recorded_at"}:
        raise InputError(f"{min(unknown)} is not one of course, room, teacher and recorded_at")
    labels = tuple(label for label in LABELS if label in details)
    with archive.catalog.write() as session:
        video = session.get_one(Video, video_id)
        video.sqlmodel_update(dict.fromkeys(labels))  # So that a name only it has can be respelled.
        spellings = Spellings(session, labels)
        texts = {it: str(details[it] or "").strip() for it in labels}
        new: dict[str, Any] = {
            it: (text != "-" and spellings.spell(it, text)) or None for it, text in texts.items()
        }
        held = {name for name, value in new.items() if value}
        if "recorded_at" in details:
            new |= _time(archive, video, details["recorded_at"])
            held |= {"recorded_at", "dated"} if new["dated"] else set()
        update_video(session, video, new | {"edited": sorted({*video.edited} - new.keys() | held)})


def _time(archive: Archive, video: Video, given: str | datetime | None) -> dict[str, Any]:
    zone = archive.settings.timezone
    if not given:
        file = recordings.look_up(video.uri, archive.settings) if video.uri else None
        time = datetime.fromtimestamp(int(file.modified), zone) if file else video.recorded_at
        return {"recorded_at": time.replace(tzinfo=None), "dated": False}
    try:
        time = datetime.fromisoformat(str(given))
    except ValueError:
        raise InputError(f"{given!r:.80} is no time; write it as 2024-03-04 10:15") from None
    if not 1900 <= time.year <= 2200:
        raise InputError(f"the year {time.year} must be a slip; write all four digits")
    time = time.astimezone(zone) if time.tzinfo else time
    return {"recorded_at": time.replace(tzinfo=None), "dated": True}
