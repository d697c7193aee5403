"""Stored analytics, from which lists and trends are answered without reading a trajectory."""

from sqlmodel import Session, col, delete

from lectrack import analytics
from lectrack.storage.tables import HeatMap, Summary, ZoneTime


def store_summary(session: Session, video_id: str, summary: analytics.Summary) -> None:
    """Replace a video's stored analytics, in the caller's transaction."""
    session.merge(Summary.model_validate({"video_id": video_id, **summary.columns()}))
    session.merge(HeatMap(video_id=video_id, cells=summary.heat))
    session.exec(delete(ZoneTime).where(col(ZoneTime.video_id) == video_id))
    session.add_all(
        ZoneTime(video_id=video_id, zone=time.zone, seconds=time.seconds, visits=time.visits)
        for time in summary.zones
    )
