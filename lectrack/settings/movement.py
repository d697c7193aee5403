"""What counts as a stop, and as walking."""

from pydantic import BaseModel, Field

METRES_PER_WIDTH = 10
"""Without a floor, the thresholds take the room's picture to be this wide."""


class MovementSettings(BaseModel):
    stop_seconds: float = Field(default=5.0, gt=0, le=3600)
    """Standing for less than this is a pause within a transition."""
    walking_speed: float = Field(default=0.15, gt=0, le=10)
    """In metres a second. Anything slower is standing."""
    shortest_walk: float = Field(default=0.5, ge=0, le=100)
    """In metres. Moving no further from where the move began is swaying or gesturing."""
