"""Reviewers' corrections, and the guidance that they and the room's profile give the tracker."""

from sqlmodel import Session, col, select

from lectrack.geometry import Box
from lectrack.guidance import Absence, Guidance, Sighting
from lectrack.storage.rooms import load_room
from lectrack.storage.tables import Correction, Job, Video


def corrections_of(session: Session, video_id: str) -> list[Correction]:
    """Those that were not removed, in the order in which they were made."""
    query = select(Correction).where(Correction.video_id == video_id, ~col(Correction.removed))
    return list(session.exec(query.order_by(col(Correction.id))))


def in_force(corrections: list[Correction]) -> list[Correction]:
    """A sighting that replaces the teacher also replaces the sightings before it."""
    kept: list[Correction] = []
    for said in (it for it in corrections if not it.fault):
        if said.replace:
            kept = [it for it in kept if it.kind == "absence" or it.presenter != said.presenter]
        kept.append(said)
    return kept


def sighting_of(said: Correction) -> Sighting:
    box = Box(said.x or 0.0, said.y or 0.0, said.w or 0.0, said.h or 0.0)
    return Sighting(said.start, box, said.replace, said.presenter)


def guidance_for(session: Session, video: Video) -> Guidance:
    """The video's room profile, its job's `--box`, and the corrections in force."""
    corrections = in_force(corrections_of(session, video.id))
    sightings = [sighting_of(it) for it in corrections if it.kind == "sighting"]
    absences = [
        Absence(it.start, it.end, it.presenter) for it in corrections if it.kind == "absence"
    ]
    if (job := session.get(Job, video.id)) and job.sighting:
        sightings.insert(0, Sighting(job.sighting[0], Box(*job.sighting[1:])))
    room = load_room(session, video.room)
    return Guidance(tuple(sightings), tuple(absences), room.stage, room.ignore)
