"""Who may be tracked: the exclusions, and the list of the opt-in mode."""

import hashlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from sqlmodel import Session, col, select

from lectrack.storage.names import LABELS, name_key, teachers_in
from lectrack.storage.tables import Consent, ExcludedFile


@dataclass(frozen=True)
class Rules:
    """Each method takes a lecture's course, room and teacher."""

    excluded: Mapping[tuple[str, str], int]
    """The id of each exclusion, by its label and the key of its name."""
    opted_in: frozenset[tuple[str, str]] | None
    """None unless the opt-in mode is on."""

    @classmethod
    def load(cls, session: Session, opt_in: bool = False) -> Rules:
        rows = session.exec(select(Consent)).all()
        listed = frozenset((it.label, it.key) for it in rows if it.tracked)
        excluded = {(it.label, it.key): it.id or 0 for it in rows if not it.tracked}
        return cls(excluded, listed if opt_in else None)

    def exclusions(self, details: Mapping[str, Any]) -> list[int]:
        """One teacher's is enough for a lecture that they share."""
        return [self.excluded[it] for it in _names(details) if it in self.excluded]

    def allow(self, details: Mapping[str, Any]) -> bool:
        if self.excluded and self.exclusions(details):
            return False
        if self.opted_in is None:
            return True
        teachers = {it for it in _names(details) if it[0] == "teacher"}
        places = set(_names(details)) - teachers
        return bool(places & self.opted_in or (teachers and teachers <= self.opted_in))


def excluded_files(session: Session) -> set[str]:
    return set(session.exec(select(col(ExcludedFile.mark))))


def file_mark(*identity: str) -> str:
    """Knows a file again, by its digest or its path and stamp, and tells nothing of it."""
    return hashlib.sha256(repr(identity).encode(errors="replace")).hexdigest()


def _names(details: Mapping[str, Any]) -> Iterable[tuple[str, str]]:
    for label in LABELS:
        text = details.get(label)
        for name in teachers_in(text) if label == "teacher" else filter(None, [text]):
            yield label, name_key(name)
