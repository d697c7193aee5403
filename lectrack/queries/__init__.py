"""Questions about stored lectures. The command line and the HTTP API ask theirs through this.

with Library() as library:
    library.select(course="Physics 1").absences(longer_than=30).to_frame()
    library.lecture("monday.mp4").position(61.5)
"""

from lectrack.queries.lecture import Lecture
from lectrack.queries.library import Library
from lectrack.queries.selection import Selection
from lectrack.queries.table import Table

__all__ = ["Lecture", "Library", "Selection", "Table"]
