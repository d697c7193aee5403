"""Stored analytics, from which lists and trends are answered without reading a trajectory."""

from dataclasses import dataclass
from typing import Any

from sqlmodel import Session, col, delete, func, select

from lectrack import analytics
from lectrack.settings.movement import MovementSettings
from lectrack.storage.archive import Archive
from lectrack.storage.setups import layout_for, place
from lectrack.storage.tables import HeatMap, Room, Summary, Video, ZoneTime
from lectrack.trajectory import Trajectory

ANALYTICS_VERSION = 2
"""Raise it when a figure's definition changes, so that stored summaries are worked out again."""


@dataclass(frozen=True)
class Summaries:
    """Each presenter's figures, with what they were worked out from."""

    video_id: str
    layout_key: str
    setup: str
    presenters: list[analytics.Summary]

    @classmethod
    def of(cls, archive: Archive, video: Video, run_id: str, track: Trajectory) -> Summaries:
        # The key is read first: a room that changes meanwhile then leaves these outdated.
        with archive.catalog.read() as session:
            key = session.scalar(select(_key(archive.settings, video.room)))
        placement = place(archive, video, run_id, track)
        layout = layout_for(archive, placement)
        figures = [analytics.summarise(it, layout) for it in track.presenters]
        return cls(video.id, str(key), placement.setup, figures)

    def store(self, session: Session) -> None:
        """In place of the video's stored ones, in the caller's transaction."""
        for table in (Summary, HeatMap, ZoneTime):
            session.exec(delete(table).where(col(table.video_id) == self.video_id))
        basis = {"layout_key": self.layout_key, "setup": self.setup}
        for presenter, summary in enumerate(self.presenters, 1):
            whose = {"video_id": self.video_id, "presenter": presenter}
            session.add(Summary.model_validate(whose | basis | summary.columns()))
            session.add(HeatMap.model_validate(whose | {"cells": summary.heat}))
            session.add_all(ZoneTime.model_validate(whose | vars(time)) for time in summary.zones)


def is_current(settings: MovementSettings) -> Any:
    """Holds for a video joined to its summary, if that follows its room and these settings."""
    return Summary.layout_key == _key(settings, Video.room)


def _key(settings: MovementSettings, room: Any) -> Any:
    drawn = select(Room.layout_key).where(Room.name == room).correlate(Video).scalar_subquery()
    rules = (ANALYTICS_VERSION, *(getattr(settings, it) for it in MovementSettings.model_fields))
    return func.coalesce(drawn, "") + " ".join(f"{it:g}" for it in rules) + func.coalesce(room, "")
