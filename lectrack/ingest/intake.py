"""Brings lectures into the catalog. A lecture is its content, whatever its files are called."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any

from sqlmodel import col, delete, select

from lectrack.errors import LectrackError
from lectrack.ingest import recordings
from lectrack.ingest.known import Known
from lectrack.ingest.lectures import FoundLecture
from lectrack.ingest.metadata import Describer
from lectrack.ingest.platforms import find_lectures
from lectrack.ingest.registering import Registrar
from lectrack.settings.operations import OperationSettings
from lectrack.storage.archive import Archive
from lectrack.storage.consent import Rules, file_mark
from lectrack.storage.names import CELL, LABELS, update_video
from lectrack.storage.tables import Run, Source, Video

READERS = 4
"""How many new lectures are read at once."""


class Intake:
    """One pass over an archive. It reads only the files that are new or have changed."""

    def __init__(
        self, archive: Archive, settings: OperationSettings, problem: Callable[[str], None]
    ) -> None:
        self._archive, self._settings, self._problem = archive, settings, problem
        self._describer, self._known = Describer(settings), Known(archive.catalog)
        self._details: dict[FoundLecture, dict[str, Any]] = {}
        self._digests: dict[str, str] = {}
        self._exports: set[str] = set()
        self._undescribed: set[str] = set()
        self.video_ids: dict[FoundLecture, str] = {}
        """The id of each lecture that was taken in."""
        self.still_changing: list[FoundLecture] = []
        self.excluded: list[FoundLecture] = []
        """Those that are excluded or not opted in. Their files are not opened."""
        self.listed: set[str] = set()
        """Every recording that was found."""

    @property
    def undescribed(self) -> list[str]:
        """The lectures of which, and of whose copies, nothing is said where something should be."""
        return sorted(self._undescribed)

    def find(self, sources: Iterable[str]) -> list[FoundLecture]:
        found = find_lectures(sources, self._settings, self._known.listings, self._problem)
        described = self._describer.describe(self._archive.catalog, found, self._problem)
        with self._archive.catalog.read() as session:
            rules = Rules.load(session, self._archive.settings.opt_in)
        for lecture, metadata in described.items():
            self.listed.update(lecture.uris)
            if not self._may_be_taken(lecture, said := metadata.said(), rules):
                self.excluded.append(lecture)
                continue
            self._details[lecture] = said
            if metadata.recorded_at:
                said["dated"] = True
            if self._describer.in_use and not said:
                self._undescribed.add(lecture.uri)
            said |= {CELL + name: value for name, value in metadata.cells}
        return list(self._details)

    def _may_be_taken(self, lecture: FoundLecture, said: dict[str, Any], rules: Rules) -> bool:
        """A catalogued one is: its details are brought up to date, and they decide."""
        files, marks = [it.file for it in lecture.tracked], self._known.excluded
        if marks and any(file_mark(it.uri, it.stamp) in marks for it in files):
            return False
        return rules.allow(said) or all(
            (it := self._known.file(file)) and it.video_id for file in files
        )

    def is_known(self, lecture: FoundLecture) -> bool:
        return all(self._known.file(member.file) for member in lecture.tracked)

    def take(self, found: Sequence[FoundLecture], *, revive: bool = False) -> Iterator[str]:
        """Catalog the lectures, and yield the id of each new one as soon as it is in.

        One that was deleted stays so, unless `revive`.
        """
        listed = {member.file.uri for lecture in self._details for member in lecture.members}
        wholes = {it: whole for it in found if (whole := self._known.whole_of(it, listed))}
        changed = [it for it in found if it not in wholes and not self._recall(it, revive)]
        registrar = Registrar(self._archive, self._known, self._digests, revive)
        readers = ThreadPoolExecutor(READERS)
        try:
            for lecture, readable in zip(changed, readers.map(self._read, changed), strict=True):
                if readable and self._is_a_copy_of_an_excluded_one(lecture):
                    self.excluded.append(lecture)
                    self._undescribed.discard(lecture.uri)
                elif readable:
                    for fault in lecture.faults:
                        self._problem(fault)
                    export = lecture.uri in self._exports
                    if export and revive:
                        self._problem(f"{lecture.uri}: lectrack exported it; give the recording")
                    video_id, new = registrar.register(
                        lecture, self._details.get(lecture, {}), export
                    )
                    if video_id:
                        self.video_ids[lecture] = video_id
                    if video_id and new:
                        yield video_id
        finally:
            readers.shutdown(wait=False, cancel_futures=True)
        self._undescribed -= self._exports | {lecture.uri for lecture in wholes}
        self._follow_changes(Known(self._archive.catalog) if changed else self._known)
        self.video_ids |= wholes
        self._drop(registrar.overwritten)

    def _is_a_copy_of_an_excluded_one(self, lecture: FoundLecture) -> bool:
        digests = (self._digests[it.file.uri] for it in lecture.tracked)
        return any(file_mark(it) in self._known.excluded for it in digests)

    def _recall(self, lecture: FoundLecture, revive: bool) -> bool:
        """Whether the catalog has it just as it is, or has deleted it."""
        files = [self._known.file(member.file) for member in lecture.tracked]
        for member, known in zip(lecture.tracked, files, strict=True):
            if known is None:
                return False
            self._digests[member.file.uri] = known.digest
        if (video_id := files[0] and files[0].video_id) is None:
            self._undescribed.discard(lecture.uri)
            return not revive and not any(it and it.video_id for it in files)
        video = self._known.videos[video_id]
        if lecture.package and (
            video["superseded_by"] or video["listing"] != lecture.listing(self._digests)
        ):
            return False
        self.video_ids[lecture] = video_id
        return True

    def _read(self, lecture: FoundLecture) -> bool:
        """Get the digest of each file that is to be tracked. Says whether all are there."""
        for file in (member.file for member in lecture.tracked):
            try:
                if (digest := self._known.digest(lecture, file)) is None or file.named:
                    digest, exported = recordings.examine(file.uri, self._settings)
                    if recordings.look_up(file.uri, self._settings) != file:
                        self.still_changing.append(lecture)
                        return False
                    if exported and lecture.package is None:
                        self._exports.add(file.uri)
            except (OSError, LectrackError) as error:
                self._problem(f"{file.uri}: {getattr(error, 'strerror', error)}")
                return False
            self._digests[file.uri] = digest
        return True

    def _follow_changes(self, known: Known) -> None:
        """Bring each lecture's name and metadata up to date with its files, which can move."""
        copies: dict[str, list[FoundLecture]] = defaultdict(list)
        for lecture, video_id in list(self.video_ids.items()):
            video = known.videos.get(video_id)
            if video is None or (video["superseded_by"] and not lecture.package):
                del self.video_ids[lecture]
            elif lecture.package or not video["listing"] or not self._exists(video["uri"]):
                copies[video_id].append(lecture)
        changes = {}
        for video_id, lectures in copies.items():
            video = known.videos[video_id]
            now = self._best_description(video, lectures)
            kept = video["edited"]
            if differing := {k: v for k, v in now.items() if video.get(k) != v and k not in kept}:
                changes[video_id] = differing
        if changes:
            with self._archive.catalog.write() as session:
                for video_id, differing in changes.items():
                    if row := session.get(Video, video_id):
                        unedited = differing.keys() - row.edited
                        update_video(session, row, {name: differing[name] for name in unedited})

    def _best_description(
        self, video: dict[str, Any], copies: list[FoundLecture]
    ) -> dict[str, Any]:
        """From the copy of which most is said; of several such, from the lecture's own files."""
        own, listed = video["uri"], {uri for copy in copies for uri in copy.uris}
        details = {copy: self._details.get(copy, {}) for copy in copies}
        best, *others = sorted(
            copies, key=lambda it: (not it.package, -len(details[it]), own not in it.uris)
        )
        said = dict(details[best])
        if best.package is None and video["listing"] and len(video["listing"]["members"]) > 1:
            return {}  # One file does not speak for a lecture of several.
        if own not in listed and self._exists(own):
            if (
                video["dated"]
                or any(video[label] for label in LABELS)
                or not (said or best.package)
            ):
                return {}  # Copies, while the original is still there.
        elif own not in listed:
            with self._archive.catalog.write() as session:
                session.exec(delete(Source).where(col(Source.uri) == own))
        for other in others:
            more = details[other]
            if differing := [name for name in more if said.get(name, more[name]) != more[name]]:
                what = differing[0].replace("recorded_at", "time").removeprefix(CELL)
                self._problem(
                    f"{other.uri}: the same content as {best.uri}, but another "
                    f"{what}; remove the wrong one"
                )
            else:
                said |= more
        if not all(name.startswith(CELL) for name in said):
            self._undescribed -= listed
        files = {"uri": best.uri, "name": best.name, "listing": best.listing(self._digests)}
        return {**files, "superseded_by": None, **said}

    def _exists(self, uri: str | None) -> bool:
        return uri is not None and recordings.look_up(uri, self._settings) is not None

    def _drop(self, overwritten: set[str]) -> None:
        """Forget content that is in no file any more and never gave a result."""
        without_result = select(Video.id).outerjoin(Run).where(col(Run.id).is_(None))
        gone = without_result.where(col(Video.uri).is_(None))
        with self._archive.catalog.read() as session:
            video_ids = overwritten.intersection(session.exec(gone))
        for video_id in video_ids:
            self._archive.delete(video_id)


def current_video_ids(archive: Archive, videos: Sequence[Video]) -> list[str]:
    """For each lecture its own id or, if a file of it was overwritten, that of the new content."""
    found: dict[str, FoundLecture] = {}
    for video in videos:
        uris = [it["uri"] for it in video.listing["members"]] if video.listing else [video.uri]
        with suppress(OSError):  # The attempt will tell of it.
            files = {
                uri: file
                for uri in uris
                if uri and (file := recordings.look_up(uri, archive.settings))
            }
            if len(files) == len(uris):
                lone = FoundLecture.lone(files[uris[0]])
                found[video.id] = (
                    FoundLecture.from_listing(video.listing, files) if video.listing else lone
                )
    # The old content's details are handed on, and the next night applies the metadata in force.
    settings = archive.settings.model_copy(
        update=dict.fromkeys(("path_pattern", "manifest", "rooms"))
    )
    intake = Intake(archive, settings, lambda _: None)
    list(intake.take([it for it in found.values() if not intake.is_known(it)], revive=True))
    now = {video_id: intake.video_ids.get(lecture, video_id) for video_id, lecture in found.items()}
    return list(dict.fromkeys(now.get(video.id, video.id) for video in videos))
