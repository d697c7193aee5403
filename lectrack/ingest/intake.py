"""Brings recordings into the catalog. A video is its content, whatever the file is called."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import datetime
from pathlib import PurePath
from typing import Any

from sqlmodel import Session, col, delete, select

from lectrack.errors import LectrackError
from lectrack.ingest import recordings
from lectrack.ingest.manifest import Metadata
from lectrack.ingest.metadata import Describer
from lectrack.ingest.recordings import Recording
from lectrack.settings.operations import OperationSettings
from lectrack.storage.archive import Archive
from lectrack.storage.tables import Run, Source, Video

ID_DIGITS = 16
READERS = 4
"""How many new files are read at once."""


class Intake:
    """One pass over some recordings. It reads only those that are new or have changed."""

    def __init__(self, archive: Archive, describer: Describer, problem: Callable[[str], None]):
        self._archive, self._describer, self._problem = archive, describer, problem
        self._described: dict[str, Metadata] = {}
        self._settings = archive.settings
        with archive.catalog.read() as session:
            rows = session.exec(select(Source.uri, Source.stamp, Source.video_id))
            self._known = {uri: (stamp, video_id) for uri, stamp, video_id in rows}
        self._overwritten: set[str] = set()
        self.video_ids: dict[Recording, str] = {}
        """The video in each recording that was taken in."""
        self.still_changing: list[Recording] = []
        self._undescribed: set[str] = set()

    @property
    def undescribed(self) -> list[str]:
        """The files that neither the path pattern nor the manifest fits, nor any copy of them."""
        return sorted(self._undescribed)

    def is_known(self, recording: Recording) -> bool:
        return self._known.get(recording.uri, (None,))[0] == recording.stamp

    def take(self, found: Sequence[Recording], *, revive: bool = False) -> Iterator[Video]:
        """Catalog the recordings, and yield each new video as soon as it is in.

        A video that was deleted stays so, unless `revive`.
        """
        uris = [recording.uri for recording in found]
        self._described = self._describer.describe(self._archive.catalog, uris, self._problem)
        if self._describer.in_use:
            self._undescribed = set(uris) - self._described.keys()
        unread = []
        for recording in found:
            video_id = self._known[recording.uri][1] if self.is_known(recording) else None
            if video_id:
                self.video_ids[recording] = video_id
            elif revive or not self.is_known(recording):
                unread.append(recording)
        readers = ThreadPoolExecutor(READERS)
        try:
            for recording, digest in zip(unread, readers.map(self._read, unread), strict=True):
                if digest and (video := self._register(recording, digest, revive)):
                    yield video
        finally:
            readers.shutdown(wait=False, cancel_futures=True)
        self._follow_changes()
        self._drop_overwritten()

    def _read(self, recording: Recording) -> str | None:
        try:
            digest = recordings.digest(recording.uri, self._settings)
            if recordings.look_up(recording.uri, self._settings) == recording:
                return digest
            self.still_changing.append(recording)
        except OSError as error:
            self._problem(f"{recording.uri}: {error.strerror}")
        except LectrackError as error:
            self._problem(f"{recording.uri}: {error}")
        return None

    def _register(self, recording: Recording, digest: str, revive: bool) -> Video | None:
        new = None
        with self._archive.catalog.write() as session:
            video = session.get(Video, digest[:ID_DIGITS])
            seen = session.exec(select(Source.uri).where(Source.digest == digest)).first()
            before = session.get(Source, recording.uri)
            if video is None and (revive or not seen):
                new = video = self._new_video(digest[:ID_DIGITS], recording)
                video.sqlmodel_update(
                    _inherited_details(session, before) | self._metadata(recording)
                )
                session.add(video)
                session.flush()
            if before and before.video_id and before.digest != digest:
                self._overwrite(session, before.video_id, recording.uri)
            video_id = video.id if video else None
            source = Source(
                uri=recording.uri, stamp=recording.stamp, digest=digest, video_id=video_id
            )
            session.merge(source)
        if video_id:
            self.video_ids[recording] = video_id
        return new

    def _new_video(self, video_id: str, recording: Recording) -> Video:
        modified = datetime.fromtimestamp(int(recording.modified), self._settings.timezone)
        local = modified.replace(tzinfo=None)
        return Video(id=video_id, name=recording.name, uri=recording.uri, recorded_at=local)

    def _metadata(self, recording: Recording) -> dict[str, object]:
        """What is said of a recording now. An empty cell keeps the stored value."""
        said = self._described.get(recording.uri, Metadata()).said()
        return {**said, "dated": True} if "recorded_at" in said else said

    def _overwrite(self, session: Session, video_id: str, uri: str) -> None:
        video = session.get_one(Video, video_id)
        if video.uri == uri:
            copies = select(Source.uri).where(Source.video_id == video_id, Source.uri != uri)
            video.uri = session.exec(copies).first()
            video.name = PurePath(video.uri or video.name).name
            self._overwritten.add(video_id)

    def _follow_changes(self) -> None:
        """Bring each video's name and metadata up to date with its files, which may have moved."""
        with self._archive.catalog.read() as session:
            videos = {row.id: row._asdict() for row in session.connection().execute(select(Video))}
        copies: dict[str, list[Recording]] = defaultdict(list)
        for recording, video_id in self.video_ids.items():
            copies[video_id].append(recording)
        changes: dict[str, dict[str, object]] = {}
        for video_id in copies.keys() & videos.keys():
            video = videos[video_id]
            now = self._best_description(video, copies[video_id])
            if any(video[name] != value for name, value in now.items()):
                changes[video_id] = now
        if changes:
            with self._archive.catalog.write() as session:
                for video_id, now in changes.items():
                    if row := session.get(Video, video_id):
                        row.sqlmodel_update(now)

    def _best_description(
        self, video: dict[str, Any], copies: list[Recording]
    ) -> dict[str, object]:
        """From the copy of which most is said; of several such, from the video's own file."""
        own, listed = video["uri"], {copy.uri for copy in copies}
        best, *others = sorted(copies, key=lambda it: (-len(self._metadata(it)), it.uri != own))
        said = self._metadata(best)
        if own not in listed and self._exists(own):
            has_details = video["dated"] or any(video[it] for it in ("course", "room", "teacher"))
            if has_details or not said:
                return {}  # Copies, while the original is still there.
        elif own not in listed:
            with self._archive.catalog.write() as session:
                session.exec(delete(Source).where(col(Source.uri) == own))
        for other in others:
            more = self._metadata(other)
            if differing := [name for name in more if said.get(name, more[name]) != more[name]]:
                self._problem(
                    f"{other.uri}: the same content as {best.uri}, but another "
                    f"{differing[0].replace('recorded_at', 'time')}; remove the wrong one"
                )
            else:
                said |= more
        if said:
            self._undescribed -= listed
        return {"uri": best.uri, "name": best.name, **said}

    def _exists(self, uri: str | None) -> bool:
        return uri is not None and recordings.look_up(uri, self._settings) is not None

    def _drop_overwritten(self) -> None:
        """Forget content that is in no file any more and never gave a result."""
        without_result = select(Video.id).outerjoin(Run).where(col(Run.id).is_(None))
        gone = without_result.where(col(Video.uri).is_(None))
        with self._archive.catalog.read() as session:
            video_ids = self._overwritten.intersection(session.exec(gone))
        for video_id in video_ids:
            self._archive.delete(video_id)


def _inherited_details(session: Session, before: Source | None) -> dict[str, object]:
    """The details of a broken recording, which hold for the good copy that is put in its place."""
    old = session.get(Video, before.video_id) if before and before.video_id else None
    if before is None or old is None or old.uri != before.uri:
        return {}
    if session.exec(select(Run.id).where(Run.video_id == old.id, ~col(Run.partial))).first():
        return {}
    return old.model_dump(
        include={"course", "room", "teacher", *["recorded_at", "dated"] * old.dated}
    )


def current_video_ids(archive: Archive, videos: Sequence[Video]) -> list[str]:
    """For each video its own id or, if its file has been overwritten, that of the new content."""
    files: dict[str, Recording] = {}
    for video in videos:
        with suppress(OSError):  # The attempt will tell of it.
            if video.uri and (file := recordings.look_up(video.uri, archive.settings)):
                files[video.id] = file
    # The old content's details are handed on, and the next night applies the metadata in force.
    intake = Intake(archive, Describer(OperationSettings.model_construct()), lambda _: None)
    list(intake.take([file for file in files.values() if not intake.is_known(file)], revive=True))
    now = {video_id: intake.video_ids.get(file, video_id) for video_id, file in files.items()}
    return list(dict.fromkeys(now.get(video.id, video.id) for video in videos))
