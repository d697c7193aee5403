"""Lecture platforms, each recognised by how it names its files."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from typing import Protocol

from lectrack.errors import LectrackError
from lectrack.ingest import recordings
from lectrack.ingest.lectures import FoundLecture, Listing
from lectrack.ingest.platforms import opencast, teams, zoom
from lectrack.ingest.recordings import Recording, is_video
from lectrack.settings.operations import OperationSettings

MAX_SIDECAR_BYTES = 5_000_000


class Platform(Protocol):
    def package_of(self, uri: str) -> str | None:
        """Where all of the lecture's files begin, if this one's name is of the platform's kind."""

    def read(
        self, files: list[Recording], content: Callable[[Recording], bytes]
    ) -> list[FoundLecture]:
        """A package's lecture; or its recordings one by one, if it is no package after all."""


PLATFORMS: tuple[Platform, ...] = (zoom, teams, opencast)


def find_lectures(
    sources: Iterable[str],
    settings: OperationSettings,
    known: Mapping[str, Listing],
    problem: Callable[[str], None],
) -> list[FoundLecture]:
    """The lectures in files, folders and s3:// prefixes. `known` listings go by their signature.

    A file that is named outright stands for the lecture that it belongs to.
    """
    files = []
    for source in sources:
        files += (listed := recordings.list_recordings([source], settings, problem))
        if len(listed) == 1 and listed[0].named and (package := _package_of(listed[0].uri)):
            folder = package[1].rpartition("/")[0]
            around = recordings.list_recordings([folder], settings, lambda _: None)
            kin = [file for file in around if _package_of(file.uri) == package]
            lectures = _read(package[0], kin, settings, known, lambda _: None)
            if any(it.package and listed[0].uri in it.uris for it in lectures):
                files += kin
    groups: dict[tuple[Platform | None, str], list[Recording]] = defaultdict(list)
    for file in dict.fromkeys(files):
        groups[_package_of(file.uri) or (None, file.uri)].append(file)
    return [
        lecture
        for (platform, _), group in groups.items()
        for lecture in (
            _read(platform, group, settings, known, problem)
            if platform
            else map(FoundLecture.lone, group)
        )
    ]


def _package_of(uri: str) -> tuple[Platform, str] | None:
    return next(((it, package) for it in PLATFORMS if (package := it.package_of(uri))), None)


def _read(
    platform: Platform,
    files: list[Recording],
    settings: OperationSettings,
    known: Mapping[str, Listing],
    problem: Callable[[str], None],
) -> list[FoundLecture]:
    def content(file: Recording) -> bytes:
        if file.size > MAX_SIDECAR_BYTES:
            raise ValueError(f"larger than the limit of {MAX_SIDECAR_BYTES // 10**6} MB")
        return b"".join(recordings.read(file.uri, settings))

    stamps = sorted((file.uri, file.stamp) for file in files)
    signature = hashlib.sha256(repr(stamps).encode()).hexdigest()[:32]
    if signature in known:
        lectures = [FoundLecture.from_listing(known[signature], {it.uri: it for it in files})]
    else:
        try:
            lectures = platform.read(files, content)
        except (OSError, LectrackError) as error:  # Not the sidecar's fault: it waits a night.
            problem(f"{files[0].uri}: its package cannot be read now: {error}")
            return []
    for lecture in lectures:
        if lecture.package:
            own = set(lecture.uris)
            lecture.signature = signature
            lecture.earlier = [it for it in files if it.uri not in own and is_video(it.uri)]
    return lectures
