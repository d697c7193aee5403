"""Writing a new or changed lecture to the catalog, in place of what was made of its files."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import PurePath
from typing import Any

from sqlmodel import Session, col, delete, select, update

from lectrack.ingest.known import Known
from lectrack.ingest.lectures import FoundLecture
from lectrack.storage.archive import Archive
from lectrack.storage.names import LABELS, update_video
from lectrack.storage.tables import Job, JobState, Run, Source, Video


@dataclass(frozen=True)
class Registrar:
    archive: Archive
    known: Known
    digests: Mapping[str, str]
    revive: bool
    overwritten: set[str] = field(default_factory=set)
    """The lone lectures whose file now holds something else."""

    def register(
        self, lecture: FoundLecture, details: dict[str, Any], export: bool
    ) -> tuple[str | None, bool]:
        """Its id, unless it was deleted or is our own `export`; and whether it is new."""
        files = [member.file for member in lecture.tracked]
        with self.archive.catalog.write() as session:
            same = select(Source.digest, Source.video_id)
            seen = session.exec(
                same.where(col(Source.digest).in_([self.digests[it.uri] for it in files]))
            ).all()
            owners = [video_id for _, video_id in seen if video_id]
            deleted = len({digest for digest, _ in seen}) == len(files) and not owners
            video = session.get(Video, lecture.identify(self.digests))
            if video is None and owners and lecture.package is None:  # A copy of a lecture's part.
                video = session.get(Video, owners[0])
            if new := video is None and not export and (self.revive or not deleted):
                video = self._new_video(lecture)
                before = self._inherited(session, lecture)
                edits = {name: before[name] for name in before.get("edited", ())}
                update_video(session, video, before | details | edits)
                session.flush()
            owner = video.id if video else None
            for file in files:
                known, digest = session.get(Source, file.uri), self.digests[file.uri]
                if known and known.video_id and known.digest != digest:
                    self._overwrite(session, known.video_id, file.uri)
                session.merge(Source(uri=file.uri, stamp=file.stamp, digest=digest, video_id=owner))
            if video and lecture.package:
                _supersede(session, self.known.relatives(lecture) - {video.id}, video)
        return owner, new

    def _new_video(self, lecture: FoundLecture) -> Video:
        modified = int(lecture.members[0].file.modified)
        return Video(
            id=lecture.identify(self.digests),
            name=lecture.name,
            uri=lecture.uri,
            listing=lecture.listing(self.digests),
            recorded_at=datetime.fromtimestamp(modified, self.archive.settings.timezone).replace(
                tzinfo=None
            ),
        )

    def _inherited(self, session: Session, lecture: FoundLecture) -> dict[str, Any]:
        """The details of its first file's lecture, if that is a part of it or a broken copy."""
        before = session.get(Source, lecture.uri)
        old = session.get(Video, before.video_id) if before and before.video_id else None
        if old is None or old.uri != lecture.uri:
            return {}
        whole = select(Run.id).where(Run.video_id == old.id, ~col(Run.partial))
        if lecture.package is None and session.exec(whole).first():
            return {}
        return old.model_dump(
            include={*LABELS, "edited", *old.edited, *["recorded_at", "dated"] * old.dated}
        )

    def _overwrite(self, session: Session, video_id: str, uri: str) -> None:
        video = session.get_one(Video, video_id)
        if video.uri == uri and video.listing is None:
            copies = select(Source.uri).where(Source.video_id == video_id, Source.uri != uri)
            video.uri = session.exec(copies).first()
            video.name = PurePath(video.uri or video.name).name
            self.overwritten.add(video_id)


def _supersede(session: Session, video_ids: set[str], video: Video) -> None:
    """What they stored is kept, and found by their ids. What they had yet to do is dropped."""
    video.superseded_by = None
    earlier = col(Video.id).in_(video_ids) | col(Video.superseded_by).in_(video_ids)
    session.exec(
        update(Video).where(earlier, col(Video.id) != video.id).values(superseded_by=video.id)
    )
    session.exec(
        delete(Job).where(col(Job.video_id).in_(video_ids), col(Job.state) != JobState.DONE)
    )
