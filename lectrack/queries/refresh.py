"""Keeps stored figures right when a room's layout, a video's room or its review changes."""

import logging
from collections.abc import Iterator
from typing import Any

from sqlmodel import col, func, select

from lectrack.analytics import Layout, summarise
from lectrack.errors import InputError
from lectrack.queries.filter import Filter
from lectrack.queries.lecture import Lecture
from lectrack.storage.archive import Archive
from lectrack.storage.errors import ArchivedObject, LostTrack
from lectrack.storage.summaries import store_summaries
from lectrack.storage.tables import Confirmation, Correction, ReviewScore, Room, Run, Summary, Video

log = logging.getLogger(__name__)


def is_current() -> Any:
    """Holds for a video joined to its summary, if that was made with its room's layout."""
    key = select(Room.layout_key).where(Room.name == Video.room).correlate(Video)
    return Summary.layout_key == func.coalesce(key.scalar_subquery(), Layout().key)


def outdated(archive: Archive, among: Filter) -> list[str]:
    """The ids of the videos whose figures must be worked out again."""
    query = (
        select(Video.id)
        .join(Summary)
        .where(~is_current(), Summary.presenter == 1, *among.conditions())
    )
    with archive.catalog.read() as session:
        return list(session.exec(query))


def unscored(archive: Archive, among: Filter) -> Iterator[Lecture]:
    """The lectures with truth from review against which their run has yet to be scored."""
    absences = select(Correction.video_id).where(Correction.kind == "absence")
    reviewed = col(Video.id).in_(absences.union(select(Confirmation.video_id)))
    scored = select(ReviewScore).where(ReviewScore.run_id == Run.id).exists()
    query = select(Video).join(Run).where(reviewed, ~scored, *among.conditions())
    with archive.catalog.read() as session:
        videos = session.exec(query).all()
    return (Lecture(archive, video) for video in videos)


def refresh(archive: Archive, video_id: str) -> None:
    """Work out a video's figures again, unless that has been done meanwhile."""
    query = select(Video).join(Summary).where(Video.id == video_id, ~is_current())
    with archive.catalog.read() as session:
        video = session.exec(query).first()
    if video is None:
        return
    lecture = Lecture(archive, video)
    try:
        summaries = [summarise(track, lecture.layout) for track in lecture.track.presenters]
    except (LostTrack, ArchivedObject, InputError) as error:
        log.warning("%s is left out of the figures: %s", video.name, error)
        return
    with archive.catalog.write() as session:
        if session.get(Run, lecture.run.id):
            store_summaries(session, video.id, summaries)
