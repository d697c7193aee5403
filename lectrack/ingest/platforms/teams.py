"""Teams' recordings: TITLE-20261104_140312-Meeting Recording.mp4, one file for each."""

import re
from collections.abc import Callable
from datetime import UTC, datetime

from lectrack.ingest.lectures import FoundLecture
from lectrack.ingest.manifest import Metadata
from lectrack.ingest.recordings import Recording

_NAME = re.compile(r"-(\d{8}_\d{6})(UTC)?-Meeting Recording[^/]*$", re.IGNORECASE)


def package_of(uri: str) -> str | None:
    return uri if _NAME.search(uri) else None


def read(files: list[Recording], content: Callable[[Recording], bytes]) -> list[FoundLecture]:
    """The time is the classroom's, unless the name says UTC."""
    (file,) = files
    ((digits, utc),) = _NAME.findall(file.uri)
    try:
        time = datetime.strptime(digits, "%Y%m%d_%H%M%S").replace(tzinfo=UTC if utc else None)
    except ValueError:
        return [FoundLecture.lone(file)]
    return [FoundLecture.lone(file, Metadata(recorded_at=time))]
