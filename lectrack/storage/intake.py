"""Brings recordings into the catalog. A video is its content, whatever the file is called."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from pathlib import PurePath

from sqlmodel import Session, col, delete, select

from lectrack.errors import LectrackError
from lectrack.storage import recordings
from lectrack.storage.archive import Archive
from lectrack.storage.errors import FileGone
from lectrack.storage.manifest import Metadata
from lectrack.storage.metadata import Describer
from lectrack.storage.recordings import Recording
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
        self.undescribed: list[str] = []

    def is_known(self, recording: Recording) -> bool:
        return self._known.get(recording.uri, (None,))[0] == recording.stamp

    def take(self, found: Sequence[Recording], *, revive: bool = False) -> Iterator[Video]:
        """Catalog the recordings, and yield each new video as soon as it is in.

        A video that was deleted stays so, unless `revive`.
        """
        uris = [recording.uri for recording in found]
        self._described = self._describer.describe(self._archive.catalog, uris, self._problem)
        if self._describer.in_use:
            self.undescribed = [uri for uri in uris if uri not in self._described]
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
            if video is None and (revive or not seen):
                new = video = self._new_video(digest[:ID_DIGITS], recording)
                session.add(video)
                session.flush()
            before = session.get(Source, recording.uri)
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
        video = Video(id=video_id, name=recording.name, uri=recording.uri, recorded_at=local)
        video.sqlmodel_update(self._metadata(recording))
        return video

    def _metadata(self, recording: Recording) -> dict[str, object]:
        """What is said of a recording now. Silence erases nothing."""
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
        """Bring each video's name and metadata up to date with its file, which may have moved."""
        with self._archive.catalog.read() as session:
            videos = {row.id: row._asdict() for row in session.connection().execute(select(Video))}
        listed = {recording.uri for recording in self.video_ids}
        changes: dict[str, dict[str, object]] = {}
        for recording, video_id in self.video_ids.items():
            if (video := videos.get(video_id)) is None or video_id in changes:
                continue
            its_own = video["uri"]
            if its_own != recording.uri and (its_own in listed or self._exists(its_own)):
                continue  # A copy, while the original is still there.
            now = {"uri": recording.uri, "name": recording.name, **self._metadata(recording)}
            if any(video[name] != value for name, value in now.items()):
                changes[video_id] = now
        if changes:
            with self._archive.catalog.write() as session:
                for video_id, now in changes.items():
                    if row := session.get(Video, video_id):
                        if row.uri != now["uri"]:
                            session.exec(delete(Source).where(col(Source.uri) == row.uri))
                        row.sqlmodel_update(now)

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


def verify(archive: Archive, video: Video, *, may_be_gone: bool = False) -> None:
    """Check that a video's file still holds the content that was catalogued."""
    found = recordings.look_up(video.uri, archive.settings) if video.uri else None
    if found is None:
        if may_be_gone:
            return
        raise FileGone(f"{video.uri or video.name}: the recording is no longer there")
    with archive.catalog.read() as session:
        source = session.get(Source, found.uri)
    if source is not None and source.stamp == found.stamp:
        return
    if not recordings.digest(found.uri, archive.settings).startswith(video.id):
        raise FileGone(f"{found.uri}: the file has changed since it was queued")
