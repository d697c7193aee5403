"""Who is tracked, and for how long things are kept. Nothing expires unless it is set here."""

from typing import Annotated

from pydantic import BaseModel, Field

Days = Annotated[float, Field(gt=0, le=36_500)]


class PrivacySettings(BaseModel):
    opt_in: bool = False
    """Track only the teachers, courses and rooms that `lectrack opt-in` has listed."""
    keep_results_days: Days | None = None
    """From when a lecture was first catalogued. All that was derived from it goes."""
    keep_without_recording_days: Days | None = None
    """The same, from the first night that found its recording gone."""
    keep_corrections_days: Days | None = None
    """Of corrections and confirmations, from when each was made."""
    keep_previews_days: Days | None = None
    """Of previews, stills, exported videos and copies of recordings, from when each was made."""
    keep_audit_days: Days | None = None
