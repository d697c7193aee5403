"""A lecture whose parts were catalogued one by one takes over their tracks and their review."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from sqlmodel import Session, col, select

from lectrack.errors import InputError
from lectrack.ingest.files import members_of
from lectrack.ingest.lectures import ID_DIGITS
from lectrack.storage.archive import Archive
from lectrack.storage.errors import LostTrack
from lectrack.storage.results import read_result
from lectrack.storage.tables import Confirmation, Correction, Run, Video
from lectrack.trajectory import Origin, State, Trajectory, frame_at
from lectrack.video.base import VideoInfo


@dataclass(frozen=True)
class Predecessor:
    """An earlier result, and where it lies in the lecture."""

    run: Run
    track: Trajectory
    first: int
    start: float
    scale: tuple[float, float, float, float]
    """From its boxes to the lecture's."""


def has_predecessors(archive: Archive, video: Video) -> bool:
    """Whether it has no result yet, and took the place of something that has."""
    with archive.catalog.read() as session:
        results = select(Run.video_id).join(Video)
        own = session.exec(results.where(Run.video_id == video.id)).first()
        return not own and bool(
            session.exec(results.where(Video.superseded_by == video.id)).first()
        )


def predecessors(archive: Archive, video: Video, info: VideoInfo) -> list[Predecessor]:
    """Those that are of the picture that `info` describes, in the order of time."""
    parts = [it["digest"] for it in members_of(video) if it["view"] == info.origin.view]
    starts = {
        digest[:ID_DIGITS]: at
        for digest, at in zip(parts, info.origin.starts, strict=True)
        if digest
    }
    with archive.catalog.read() as session:
        earlier = session.exec(select(Video).where(Video.superseded_by == video.id)).all()
    found = []
    for old in earlier:
        with suppress(InputError, LostTrack):
            run, track = read_result(archive, old.id)
            origin = track.origin or Origin()
            own = [it["digest"] for it in members_of(old) if origin.view in ("", it["view"])]
            start = starts.get(str(own[0])[:ID_DIGITS])
            if start is not None and origin.stream == info.origin.stream:
                first = frame_at(info.times, start)
                times = info.times[first : first + len(track)]
                if len(times) == len(track) and np.allclose(times - start, track.time, atol=0.01):
                    scale = info.width / track.width, info.height / track.height
                    found.append(Predecessor(run, track, first, start, scale * 2))
    return _outermost(found)


def carry_review(session: Session, video: Video, earlier: list[Predecessor]) -> None:
    """Copy their corrections and confirmations to the lecture, on its clock. It is done once."""
    tables = Correction, Confirmation
    if any(session.exec(select(it.id).where(it.video_id == video.id)).first() for it in tables):
        return
    for old in earlier:
        own = col(Correction.video_id) == old.run.video_id
        for said in session.exec(select(Correction).where(own).order_by(col(Correction.id))).all():
            sides = zip("xywh", (said.x, said.y, said.w, said.h), old.scale, strict=True)
            box = {name: side * scale for name, side, scale in sides if side is not None}
            person = {"person": said.person and np.multiply(said.person, old.scale).tolist()}
            session.add(Correction.model_validate(_moved(said, video, old) | box | person))
        own = col(Confirmation.video_id) == old.run.video_id
        for kept in session.exec(select(Confirmation).where(own)).all():
            boxes = np.frombuffer(kept.boxes, "<f4").reshape(-1, 4) * old.scale
            frames = {"first": kept.first + old.first, "stop": kept.stop + old.first}
            moved = _moved(kept, video, old) | frames | {"boxes": boxes.astype("<f4").tobytes()}
            session.add(Confirmation.model_validate(moved))


def joined_track(earlier: list[Predecessor], info: VideoInfo) -> Trajectory | None:
    """Their tracks as one, if they cover every part. Several presenters cannot be matched up."""
    count = len(info.times)
    state, shot = np.full(count, State.DAMAGED, np.uint8), np.zeros(count, np.int32)
    xywh, score, panning = (
        np.full((count, 4), np.nan),
        np.full(count, np.nan),
        np.zeros(count, bool),
    )
    covered = np.zeros(count, bool)
    for old in earlier:
        track, frames = old.track, slice(old.first, old.first + len(old.track))
        state[frames], xywh[frames], score[frames] = (
            track.state,
            track.xywh * old.scale,
            track.score,
        )
        shot[frames.start :] = shot[frames.start] + bool(frames.start) + track.shot[-1]
        shot[frames] += track.shot - track.shot[-1]
        panning[frames], covered[frames] = track.panning, True
    parts = [frame_at(info.times, start) for start in info.origin.starts if start is not None]
    if not covered[parts].all() or any(old.track.co_presenters for old in earlier):
        return None
    confidences = [old.track.confidence for old in earlier if old.track.confidence is not None]
    return Trajectory(
        info.width, info.height, info.times, state, xywh, score, shot, panning, info.partial,
        confidence=min(confidences) if len(confidences) == len(earlier) else None,
        other_seconds=sum(old.track.other_seconds for old in earlier),
        origin=info.origin,
    )  # fmt: skip


def _outermost(earlier: list[Predecessor]) -> list[Predecessor]:
    """Without those that a longer one holds: it has taken over from them already."""
    kept: list[Predecessor] = []
    for old in sorted(earlier, key=lambda it: (it.first, -len(it.track))):
        if not kept or old.first >= kept[-1].first + len(kept[-1].track):
            kept.append(old)
    return kept


def _moved(said: Correction | Confirmation, video: Video, old: Predecessor) -> dict[str, object]:
    times = {"start": said.start + old.start, "end": said.end + old.start}
    return said.model_dump(exclude={"id"}) | times | {"video_id": video.id}
