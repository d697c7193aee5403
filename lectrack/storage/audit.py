"""The record of who did what with whose lectures."""

import getpass
from collections.abc import Iterable
from datetime import timedelta
from typing import Any, Literal

from sqlmodel import col, select

from lectrack.storage.catalog import Catalog
from lectrack.storage.names import name_key, teachers_in
from lectrack.storage.tables import AuditEntry, Video, utc_now

Action = Literal[
    "read", "watched", "exported", "corrected", "edited", "retried", "deleted", "expired",
    "excluded", "opted in", "lifted", "granted", "revoked", "signed in",
]  # fmt: skip
LOOKING: tuple[Action, ...] = ("read", "watched")
SAME_LOOK = timedelta(minutes=10)
"""A player asks for a video piece by piece, and that is recorded once in this time."""


def local_user() -> str:
    try:
        return f"{getpass.getuser()} (command line)"
    except KeyError, OSError:  # A container's user may have no name.
        return "command line"


def record(
    catalog: Catalog,
    who: str,
    action: Action,
    what: str | None = None,
    video: Video | None = None,
    teachers: Iterable[str | None] = (),
) -> None:
    """The entry is shown to the `teachers` whom it concerns, and to those of the `video`."""
    names = {
        name for it in (*teachers, video.teacher if video else None) for name in teachers_in(it)
    }
    entry = AuditEntry(
        who=who,
        action=action,
        what=what,
        video_id=video.id if video else None,
        lecture=video.name if video else None,
        teachers=f";{';'.join(sorted(map(name_key, names)))};",
    )
    if action in LOOKING:
        alike = entry.model_dump(include={"who", "action", "what", "video_id", "teachers"})
        recent = (
            select(AuditEntry.id).filter_by(**alike).where(AuditEntry.at > utc_now() - SAME_LOOK)
        )
        with catalog.read() as session:
            if session.exec(recent).first():
                return
    with catalog.write() as session:
        session.add(entry)


def concerns(teacher: str) -> Any:
    return col(AuditEntry.teachers).contains(f";{name_key(teacher)};", autoescape=True)
