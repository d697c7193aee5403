"""Stored analytics, from which lists and trends are answered without reading a trajectory."""

from collections.abc import Sequence

from sqlmodel import Session, col, delete

from lectrack import analytics
from lectrack.storage.tables import HeatMap, Summary, ZoneTime


def store_summaries(
    session: Session, video_id: str, summaries: Sequence[analytics.Summary]
) -> None:
    """Replace a video's stored analytics with each presenter's, in the caller's transaction."""
    for table in (Summary, HeatMap, ZoneTime):
        session.exec(delete(table).where(col(table.video_id) == video_id))
    for presenter, summary in enumerate(summaries, 1):
        whose = {"video_id": video_id, "presenter": presenter}
        session.add(Summary.model_validate(whose | summary.columns()))
        session.add(HeatMap.model_validate(whose | {"cells": summary.heat}))
        session.add_all(ZoneTime.model_validate(whose | vars(time)) for time in summary.zones)
