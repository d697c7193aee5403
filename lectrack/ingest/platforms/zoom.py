"""Zoom's cloud recordings: GMT20261102-091500_Recording_avo_1280x720.mp4 and its other views."""

import re
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime

from lectrack.ingest.lectures import FoundLecture, Member
from lectrack.ingest.manifest import Metadata
from lectrack.ingest.recordings import Recording
from lectrack.video.footage import Kind

_NAME = re.compile(r"/GMT(\d{8}-\d{6})_[^/]*?(?:_(avo|as|gvo|gallery))?_\d+x\d+[^/]*$")
_KINDS = {"avo": Kind.CAMERA, "as": Kind.SLIDES, "gvo": Kind.GALLERY, "gallery": Kind.GALLERY}
"""The active speaker, the shared screen, the gallery. No view is the screen with an inset."""


def package_of(uri: str) -> str | None:
    match = _NAME.search(uri)
    return match and uri[: match.end(1)]


def read(files: list[Recording], content: Callable[[Recording], bytes]) -> list[FoundLecture]:
    matches = {file: match for file in files if (match := _NAME.search(file.uri))}
    members = [
        Member(file, file.name, _KINDS.get(it[2], Kind.UNKNOWN)) for file, it in matches.items()
    ]
    said = Metadata()
    with suppress(ValueError):
        said = Metadata(
            recorded_at=datetime.strptime(f"{matches[files[0]][1]}Z", "%Y%m%d-%H%M%S%z")
        )
    return [FoundLecture(members, f"zoom:{package_of(files[0].uri)}", said=said)]
