"""Camera set-ups: which of a room's lectures share a picture, and how each lies on it.

A set-up's picture is the panorama of the lecture that founded it. Every member keeps its own pose
on that picture, so the picture outlives any of them.
"""

import io
from contextlib import suppress
from dataclasses import replace
from typing import Any
from uuid import uuid4
from zipfile import BadZipFile

import numpy as np
from sqlmodel import Session, col, func, select

from lectrack.analytics import Layout
from lectrack.analytics.positions import locate
from lectrack.panorama import UNMOVED, Landmarks, Pose
from lectrack.storage.archive import LANDMARKS, Archive, run_key
from lectrack.storage.errors import ArchivedObject, MissingObject
from lectrack.storage.rooms import load_room
from lectrack.storage.tables import Placement, Room, Video
from lectrack.trajectory import Trajectory

MOST_SETUPS = 6
MEMBERS_TRIED = 3
"""A lecture is matched with this many members of each of its room's commonest set-ups."""
FEW_LANDMARKS = 40
"""With fewer, failing to match shows nothing."""
NUDGE = 0.15
"""In widths. A fixed camera that has moved further is another set-up, unless zones are on it."""


def save_landmarks(archive: Archive, video_id: str, run_id: str, landmarks: Landmarks) -> None:
    stream = io.BytesIO()
    np.savez_compressed(stream, points=landmarks.points, descriptors=landmarks.descriptors)
    archive.store.put(run_key(video_id, run_id, LANDMARKS), stream.getvalue())


def setups_of(session: Session, room: str | None) -> dict[str, int]:
    """How many lectures each has. The one with the room's drawings is first, else the commonest."""
    counts = select(Placement.setup, func.count()).join(Video).where(*_in_room(room))
    found, drawn_on = session.exec(counts.group_by(Placement.setup)).all(), _drawn_on(session, room)
    return dict(sorted(found, key=lambda it: (it[0] != drawn_on, -it[1], it[0])))


def layout_for(archive: Archive, placement: Placement) -> Layout:
    """Drawings hold for the set-up on which they were drawn; a rooms file's hold for every one."""
    with archive.catalog.read() as session:
        drawn_on, profile = _drawn_on(session, placement.room), load_room(session, placement.room)
    layout = profile.layout if drawn_on in (None, placement.setup) else Layout()
    return replace(layout, pose=pose_of(placement), aspect=placement.aspect, rules=archive.settings)


def pose_of(placement: Placement) -> Pose:
    return Pose(complex(*placement.pose[:2]), complex(*placement.pose[2:]))


def place(archive: Archive, video: Video, run_id: str, track: Trajectory) -> Placement:
    """A result's placement. It is worked out once for each run and room."""
    while True:
        with archive.catalog.read() as session:
            known = session.get(Placement, video.id)
            if known and (known.run_id, known.room) == (run_id, video.room):
                return known
            setups, drawn_on = setups_of(session, video.room), _drawn_on(session, video.room)
            members = [_members(session, video.room, it) for it in list(setups)[:MOST_SETUPS]]
        new = Placement(
            video_id=video.id,
            run_id=run_id,
            room=video.room,
            setup=uuid4().hex[:16],
            pose=[1, 0, 0, 0],
            aspect=track.height / track.width,
            fixed=track.panorama.fixed if track.panorama else _has_places(track),
        )
        if _has_places(track):
            new = _joined(archive, new, members, drawn_on) or new
        else:
            new.setup = ""
        with archive.catalog.write() as session:
            # Another worker may have founded this very set-up meanwhile.
            if new.setup in setups or setups_of(session, video.room).keys() <= setups.keys():
                return session.merge(new) if session.get(Video, video.id) else new


def _joined(
    archive: Archive, new: Placement, setups: list[list[Placement]], drawn_on: str | None
) -> Placement | None:
    seen, assumed = _landmarks(archive, new), None
    for members in setups:
        telling = False
        for member in members:
            known = _landmarks(archive, member) if len(seen.points) >= FEW_LANDMARKS else seen
            if len(known.points) < FEW_LANDMARKS:
                continue
            from lectrack.footage.matching import match

            telling, (found, _) = True, match(seen, known)
            pose = found and pose_of(member).after(found)
            if pose and (member.setup == drawn_on or not new.fixed or pose.reach < NUDGE):
                return _like(new, member, Pose() if pose.reach < UNMOVED else pose)
        # With nothing to compare, a room's fixed camera is taken to be the one that it always has.
        if not (telling or assumed) and new.room and new.fixed:
            assumed = next((_like(new, it, pose_of(it)) for it in members if it.fixed), None)
    return assumed


def _like(new: Placement, member: Placement, pose: Pose) -> Placement:
    numbers = [float(part) for it in map(complex, pose) for part in (it.real, it.imag)]
    shared = {"setup": member.setup, "aspect": member.aspect, "pose": numbers}
    return Placement.model_validate(new.model_dump() | shared)


def _has_places(track: Trajectory) -> bool:
    return any(locate(it, Layout()).placed.any() for it in track.presenters)


def _landmarks(archive: Archive, placement: Placement) -> Landmarks:
    with suppress(MissingObject, ArchivedObject, BadZipFile, ValueError, EOFError):
        key = run_key(placement.video_id, placement.run_id, LANDMARKS)
        with np.load(io.BytesIO(archive.store.get(key))) as stored:
            return Landmarks(**stored)
    return Landmarks()


def _members(session: Session, room: str | None, setup: str) -> list[Placement]:
    """The first, whose pose is the most exact, and the latest, whose room looks most like now."""
    members = select(Placement).join(Video).where(*_in_room(room), Placement.setup == setup)
    first = session.exec(members.order_by(col(Video.added_at)).limit(1)).all()
    latest = session.exec(members.order_by(col(Video.recorded_at).desc()).limit(MEMBERS_TRIED - 1))
    return list({it.video_id: it for it in (*first, *latest)}.values())


def _drawn_on(session: Session, room: str | None) -> str | None:
    """It counts only while one of the room's lectures is of it."""
    row = session.get(Room, room) if room else None
    if row is None or row.setup is None:
        return None
    members = select(Placement.setup).join(Video).where(*_in_room(room))
    return session.exec(members.where(Placement.setup == row.setup).limit(1)).first()


def _in_room(room: str | None) -> tuple[Any, ...]:
    return col(Placement.room) == room, col(Video.room) == room, Placement.setup != ""
