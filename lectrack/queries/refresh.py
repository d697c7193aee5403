"""Keeps stored figures right when a room's layout, a video's room or its review changes."""

import logging
from collections.abc import Iterator
from typing import Any

from sqlmodel import col, select

from lectrack.errors import InputError
from lectrack.queries.lecture import Lecture
from lectrack.storage.archive import Archive
from lectrack.storage.errors import ArchivedObject, LostTrack
from lectrack.storage.results import read_result
from lectrack.storage.summaries import Summaries, is_current
from lectrack.storage.tables import Confirmation, Correction, ReviewScore, Run, Summary, Video

log = logging.getLogger(__name__)


def outdated(archive: Archive, among: list[Any]) -> list[str]:
    """The ids of the videos whose figures must be worked out again."""
    query = select(Video.id).join(Summary).where(Summary.presenter == 1, *among)
    with archive.catalog.read() as session:
        return list(session.exec(query.where(~is_current(archive.settings))))


def unscored(archive: Archive, among: list[Any]) -> Iterator[Lecture]:
    """The lectures with truth from review against which their run has yet to be scored."""
    absences = select(Correction.video_id).where(
        Correction.kind == "absence", ~col(Correction.removed)
    )
    confirmed = select(Confirmation.video_id).where(~col(Confirmation.removed))
    scored = select(ReviewScore).where(ReviewScore.run_id == Run.id).exists()
    query = select(Video).join(Run).where(col(Video.id).in_(absences.union(confirmed)), ~scored)
    with archive.catalog.read() as session:
        videos = session.exec(query.where(*among)).all()
    return (Lecture(archive, video) for video in videos)


def refresh(archive: Archive, video_id: str) -> None:
    """Work out a video's figures again, unless that has been done meanwhile."""
    query = select(Video).join(Summary).where(Video.id == video_id, ~is_current(archive.settings))
    with archive.catalog.read() as session:
        video = session.exec(query).first()
    if video is None:
        return
    try:
        run, track = read_result(archive, video.id)
        summaries = Summaries.of(archive, video, run.id, track)
    except (LostTrack, ArchivedObject, InputError) as error:
        log.warning("video=%s is left out of the figures: %s", video.id, error)
        return
    with archive.catalog.write() as session:
        if session.get(Run, run.id):
            summaries.store(session)
