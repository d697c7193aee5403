"""Which lectures a question is about. A filter that is not understood is refused, never ignored."""

from dataclasses import field
from datetime import date, datetime, time
from typing import Annotated, Any

import sqlalchemy as sa
from pydantic import AfterValidator, BeforeValidator, ConfigDict, StringConstraints
from pydantic.dataclasses import dataclass
from sqlmodel import col, select

from lectrack.storage.tables import CoTeacher, Job, JobState, ManifestCell, Video, is_listed
from lectrack.storage.text import words

MAX_NAME_CHARACTERS = 500
UNNAMED = "-"
"""Asks for the lectures that have no course, room or teacher. In Python, None does too."""
SHORTEST_PREFIX = 3
"""A search word of this many letters also finds the words that it begins."""
SHORTEST_ID_PREFIX = 8


def _not_blank(name: str) -> str:
    if not name.strip():
        raise ValueError(
            f"is empty; leave it out for all lectures, or give {UNNAMED} for none named"
        )
    return name


Name = Annotated[str, StringConstraints(max_length=MAX_NAME_CHARACTERS, pattern=r"^[^\x00]*$")]
OptionalName = Annotated[Name | None, BeforeValidator(lambda value: value or None)]
GivenName = Annotated[Name, AfterValidator(_not_blank)]


@dataclass(frozen=True, config=ConfigDict(extra="forbid"))
class Filter:
    """Every part that is given must hold. `since` and `until` include their days."""

    video: GivenName | None = None
    course: GivenName | None = None
    room: GivenName | None = None
    teacher: GivenName | None = None
    since: date | None = None
    until: date | None = None
    state: JobState | None = None
    search: OptionalName = None
    """Words that the name, course, room and teacher hold between them; or an id."""
    cells: dict[str, GivenName] = field(default_factory=dict)
    """The values of the manifest's own columns."""

    @property
    def narrows(self) -> bool:
        return any(vars(self).values())

    @property
    def named_teacher(self) -> str | None:
        return None if self.teacher == UNNAMED else self.teacher

    def conditions(self) -> list[Any]:
        """On the video table."""
        found: list[Any] = [Video.id == self.video if self.video else is_listed()]
        for name in ("course", "room", "teacher"):
            if (value := getattr(self, name)) == UNNAMED:
                found.append(getattr(Video, name).is_(None))
            elif value:
                found.append(
                    taught_by(value) if name == "teacher" else getattr(Video, name) == value
                )
        if self.since:
            found.append(Video.recorded_at >= datetime.combine(self.since, time.min))
        if self.until:
            found.append(Video.recorded_at <= datetime.combine(self.until, time.max))
        if self.state:
            found.append(col(Video.id).in_(select(Job.video_id).where(Job.state == self.state)))
        for name, value in self.cells.items():
            filled = select(ManifestCell.video_id).where(ManifestCell.name == name)
            if value == UNNAMED:
                found.append(col(Video.id).not_in(filled))
            else:
                found.append(col(Video.id).in_(filled.where(ManifestCell.value == value)))
        return found + [_found_by(term) for term in (self.search or "").split()]


def taught_by(*names: str) -> Any:
    shared = select(CoTeacher.video_id).where(col(CoTeacher.name).in_(names))
    return col(Video.teacher).in_(names) | col(Video.id).in_(shared)


def _found_by(term: str) -> Any:
    """Words hold no wildcard. Those of one term, such as a date, must stand together."""
    if not (parts := words(term)):
        return sa.false()
    begins = len(parts[-1]) >= SHORTEST_PREFIX and not parts[-1].isdigit()
    found = col(Video.words).like(f"% {' '.join(parts)}{'' if begins else ' '}%")
    if len(term) >= SHORTEST_ID_PREFIX:
        return found | col(Video.id).startswith(term.lower(), autoescape=True)
    return found
