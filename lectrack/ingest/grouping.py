"""Lectures that a manifest makes of several files, by their `lecture_id`, `part` and `view`."""

from collections import defaultdict
from datetime import timedelta

from lectrack.errors import InputError
from lectrack.ingest.lectures import FoundLecture, Member
from lectrack.ingest.manifest import Entry
from lectrack.ingest.recordings import Recording
from lectrack.storage.names import name_key
from lectrack.video.footage import Kind

LONGEST_LECTURE = timedelta(hours=12)
_KINDS = {
    **dict.fromkeys(("camera", "presenter", "speaker", "teacher"), Kind.CAMERA),
    **dict.fromkeys(("slides", "presentation", "screen"), Kind.SLIDES),
    **dict.fromkeys(("gallery", "audience", "students"), Kind.GALLERY),
}


def group(rows: list[tuple[Recording, Entry]]) -> FoundLecture:
    """Files of different parts, or of different times, follow one another. Others are views."""
    name = rows[0][1].lecture_id
    times = sorted({time for _, row in rows if (time := row.metadata.recorded_at)})
    for label in ("course", "room"):
        if len({name_key(it) for _, row in rows if (it := getattr(row.metadata, label))}) > 1:
            raise InputError(f"the rows of the lecture_id {name!r:.80} differ in their {label}")
    if times and times[-1] - times[0] > LONGEST_LECTURE:
        raise InputError(f"the rows of the lecture_id {name!r:.80} lie more than 12 hours apart")
    if odd := next((row.part for _, row in rows if row.part and not row.part.isdecimal()), None):
        raise InputError(f"the part {odd!r:.80} of the lecture_id {name!r:.80} is not a number")

    def place(row: Entry) -> tuple[int, float]:
        time = row.metadata.recorded_at
        return int(row.part[:9] or 0), (time - times[0]).total_seconds() if time else 0.0

    members, taken = [], defaultdict[tuple[str, tuple[int, float]], int](int)
    for file, row in sorted(rows, key=lambda it: (place(it[1]), it[1].line)):
        view = name_key(row.view)
        taken[view, place(row)] += 1
        kind = _KINDS.get(view, Kind.UNKNOWN)
        members.append(
            Member(file, f"{view} {taken[view, place(row)]}", kind, place(row)[1] or None)
        )
    return FoundLecture(members, f"manifest:{name_key(name)}")
