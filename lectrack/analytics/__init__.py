"""What a trajectory says about a lecture: presence, movement and use of the room."""

from lectrack.analytics.layout import Floor, Layout, Zone
from lectrack.analytics.summary import Summary, summarise

__all__ = ["Floor", "Layout", "Summary", "Zone", "summarise"]
