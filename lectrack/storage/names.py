"""Courses, rooms and teachers. Names that differ only in case, spacing or Unicode form are one."""

import unicodedata
from functools import lru_cache
from typing import Any, Literal

from sqlmodel import Session, col, delete, select

from lectrack.storage.tables import CoTeacher, ManifestCell, Room, Video

Label = Literal["course", "room", "teacher"]
LABELS: tuple[Label, ...] = ("course", "room", "teacher")
CELL = "cell:"
"""Marks the details of a lecture that are the manifest's own columns."""


@lru_cache(maxsize=1 << 14)
def name_key(name: str) -> str:
    return "".join(unicodedata.normalize("NFKC", name).casefold().split())


def teachers_in(text: str | None) -> list[str]:
    return [name.strip() for name in (text or "").split(";") if name.strip()]


def names_in_use(session: Session, label: Label, among: tuple[Any, ...] = ()) -> list[str]:
    column = getattr(Video, label)
    query = (
        select(column).where(column != "", col(Video.superseded_by).is_(None), *among).distinct()
    )
    values = session.exec(query).all()
    names = {name for it in values for name in teachers_in(it)} if label == "teacher" else values
    return sorted(names)


class Spellings:
    """Spells a name as the catalog does, or as it was first given here."""

    def __init__(
        self, session: Session, labels: tuple[Label, ...] = LABELS, among: tuple[Any, ...] = ()
    ) -> None:
        names = {label: names_in_use(session, label, among) for label in labels}
        if "room" in names and not among:
            names["room"] += session.exec(select(Room.name))
        self._exact = {(label, name) for label in labels for name in names[label]}
        self._known = {(label, name_key(name)): name for label in labels for name in names[label]}

    def spell(self, label: Label, text: str) -> str:
        names = teachers_in(text) if label == "teacher" else [text]
        return "; ".join(dict.fromkeys(self._one(label, name) for name in names))

    def _one(self, label: Label, name: str) -> str:
        if (label, name) in self._exact:
            return name
        tidy = unicodedata.normalize("NFC", " ".join(name.split()))
        return self._known.setdefault((label, name_key(name)), tidy)


def update_video(session: Session, video: Video, details: dict[str, Any]) -> None:
    """Change a lecture's row. A teacher who stays keeps the track that was said to be theirs."""
    cells = {name: details[name] for name in details if name.startswith(CELL)}
    video.sqlmodel_update({name: details[name] for name in details.keys() - cells.keys()})
    session.add(video)
    for name, value in cells.items():
        session.flush()
        session.merge(ManifestCell(video_id=video.id, name=name.removeprefix(CELL), value=value))
    if "teacher" in details:
        session.flush()
        names = teachers_in(video.teacher)
        wanted, own = set(names if len(names) > 1 else ()), col(CoTeacher.video_id) == video.id
        session.exec(delete(CoTeacher).where(own, col(CoTeacher.name).not_in(wanted)))
        wanted -= set(session.exec(select(CoTeacher.name).where(own)))
        session.add_all(CoTeacher(video_id=video.id, name=name) for name in wanted)
