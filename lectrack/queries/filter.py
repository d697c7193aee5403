"""Which lectures a question is about."""

import re
from datetime import date, datetime, time
from typing import Annotated, Any

from pydantic import BeforeValidator, ConfigDict, StringConstraints
from pydantic.dataclasses import dataclass
from sqlmodel import col, func, select

from lectrack.storage.tables import CoTeacher, Job, JobState, Video, is_listed

MAX_NAME_CHARACTERS = 500

_BLANK_IS_NONE = BeforeValidator(lambda value: value or None)
Name = Annotated[str, StringConstraints(max_length=MAX_NAME_CHARACTERS, pattern=r"^[^\x00]*$")]
OptionalName = Annotated[Name | None, _BLANK_IS_NONE]
Day = Annotated[date | None, _BLANK_IS_NONE]


@dataclass(frozen=True, config=ConfigDict(extra="forbid"))
class Filter:
    """Every part that is given must hold. `since` and `until` include their days."""

    video: OptionalName = None
    course: OptionalName = None
    room: OptionalName = None
    teacher: OptionalName = None
    since: Day = None
    until: Day = None
    state: Annotated[JobState | None, _BLANK_IS_NONE] = None
    search: OptionalName = None
    """Words, in any case, that the file name, course, room and teacher hold between them."""

    @property
    def narrows(self) -> bool:
        return any(vars(self).values())

    def conditions(self) -> list[Any]:
        """On the video table."""
        found: list[Any] = [Video.id == self.video if self.video else is_listed()]
        if self.teacher:
            shared = select(CoTeacher.video_id).where(CoTeacher.name == self.teacher)
            found.append((col(Video.teacher) == self.teacher) | col(Video.id).in_(shared))
        for name in ("course", "room"):
            if value := getattr(self, name):
                found.append(getattr(Video, name) == value)
        if self.since:
            found.append(Video.recorded_at >= datetime.combine(self.since, time.min))
        if self.until:
            found.append(Video.recorded_at <= datetime.combine(self.until, time.max))
        if self.state:
            found.append(col(Video.id).in_(select(Job.video_id).where(Job.state == self.state)))
        if words := (self.search or "").split():
            text: Any = col(Video.name)
            for column in (Video.course, Video.room, Video.teacher, Video.id):
                text = text + " " + func.coalesce(column, "")
            # Not LIKE: SQLite's ignores case only in ASCII.
            found += [text.regexp_match(f"(?i){re.escape(word)}") for word in words]
        return found
