"""Who is asking, and what they may see. A `Library` holds every query to its viewer's scope."""

from dataclasses import dataclass
from enum import Flag, auto
from typing import Any

import sqlalchemy as sa
from sqlmodel import Session, col

from lectrack.queries.errors import Forbidden
from lectrack.queries.filter import taught_by
from lectrack.settings.web import ALL_COURSES, Grant, Role
from lectrack.storage.names import Label, name_key, names_in_use
from lectrack.storage.tables import Video


class Right(Flag):
    READ = auto()
    """Figures and tracks."""
    WATCH = auto()
    """Pictures and video."""
    CORRECT = auto()
    PRIVACY = auto()
    """Opting out, the audit log, and all that is held about a teacher."""
    MONITOR = auto()
    ADMINISTER = auto()


NO_RIGHT = Right(0)
_RIGHTS: dict[Role, Right] = {
    "administrator": ~NO_RIGHT,
    "teacher": Right.READ | Right.WATCH | Right.CORRECT | Right.PRIVACY,
    "researcher": Right.READ,
    "monitor": Right.MONITOR,
}


@dataclass(frozen=True)
class Viewer:
    name: str
    grant: Grant | None = None
    """Without one they see nothing."""

    @classmethod
    def administrator(cls, name: str) -> Viewer:
        return cls(name, Grant(role="administrator"))

    @property
    def role(self) -> Role | None:
        return self.grant.role if self.grant else None

    @property
    def teacher(self) -> str | None:
        return self.grant.teacher if self.grant else None

    def may(self, right: Right) -> bool:
        if self.grant is None or (self.role == "teacher" and not self.teacher):
            return right == NO_RIGHT
        return right in _RIGHTS[self.grant.role] | (Right.WATCH if self.grant.video else NO_RIGHT)

    def require(self, right: Right) -> None:
        if self.may(right):
            return
        if not self.may(Right.READ) and not self.may(Right.MONITOR):
            raise Forbidden(f"{self.name} has no role here; ask lectrack's administrator for one")
        what = "video" if right == Right.WATCH else "this"
        raise Forbidden(f"the role of a {self.role} does not include {what}")

    def scope(self, session: Session) -> tuple[Any, ...]:
        """Conditions on the video table that hold for the lectures which they may know of."""
        if self.grant is None or not self.may(Right.READ):
            return (sa.false(),)
        if self.role == "teacher":
            return (taught_by(*spelled(session, "teacher", str(self.teacher))),)
        if self.role == "researcher" and ALL_COURSES not in self.grant.courses:
            return (col(Video.course).in_(spelled(session, "course", *self.grant.courses)),)
        return ()


def spelled(session: Session, label: Label, *names: str) -> list[str]:
    """The catalog's names that are one of these."""
    keys = set(map(name_key, names))
    return [it for it in names_in_use(session, label) if name_key(it) in keys]
