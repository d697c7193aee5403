"""The keys by which lectures are grouped, and the rows that name them."""

import keyword
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, fields, make_dataclass
from functools import lru_cache
from typing import Any, get_type_hints

import numpy as np
import sqlalchemy as sa
from sqlmodel import Session, col, func, select

from lectrack.errors import InputError
from lectrack.geometry import Floats, Ints
from lectrack.queries import rows
from lectrack.queries.filter import Filter
from lectrack.storage.names import LABELS
from lectrack.storage.tables import CoTeacher, ManifestCell, Video
from lectrack.storage.text import sort_key

PERIODS = ("day", "week", "month")
KEYS = ("all", *LABELS, *PERIODS)
MOST_KEYS = 2
_PARAMETERS = "by format limit offset order page sort measure period longer_than cause pseudonyms"
_TAKEN = {
    *KEYS,
    "lecture",
    "setup",
    *_PARAMETERS.split(),
    *(it.name for kind in (Filter, rows.TrendRow, rows.ZoneTrendRow) for it in fields(kind)),
}

Grouping = str | Sequence[str]


def manifest_columns(session: Session, among: tuple[Any, ...]) -> dict[str, str]:
    """The stored names by those that queries use, which differ where one of ours is in the way."""
    names = select(ManifestCell.name).distinct().order_by(ManifestCell.name)
    stored = session.exec(names.join(Video).where(*among) if among else names)
    return {_query_name(name): name for name in stored}


def _query_name(name: str) -> str:
    free = name.isidentifier() and not keyword.iskeyword(name) and name not in _TAKEN
    return name if free else f"manifest_{name}"


@dataclass(frozen=True)
class Keys:
    names: tuple[str, ...]
    manifest: Mapping[str, str]

    @classmethod
    def of(cls, by: Sequence[Grouping], manifest: Mapping[str, str]) -> Keys:
        names = [name for it in by for name in ([it] if isinstance(it, str) else it)]
        for name in names:
            if name not in (*KEYS, *manifest):
                known = ", ".join((*KEYS, *manifest))
                raise InputError(f"cannot group lectures by {name!r:.80}; choose from {known}")
        keys = tuple(dict.fromkeys(name for name in names if name != "all"))
        if len(keys) > MOST_KEYS:
            raise InputError(f"lectures can be grouped by {MOST_KEYS} keys at most")
        return cls(keys, manifest)

    @property
    def stored(self) -> tuple[str, ...]:
        """Those that are no period. Periods are all worked out from the day."""
        return tuple(name for name in self.names if name not in PERIODS)

    def columns(self) -> dict[str, Any]:
        """On the video table, joined to its co-teachers."""
        day = func.substr(sa.cast(Video.recorded_at, sa.Text), 1, 10)
        return {"day": day} | {name: self._column(name) for name in self.stored}

    def _column(self, name: str) -> Any:
        if name in self.manifest:
            own = (col(ManifestCell.video_id) == Video.id, ManifestCell.name == self.manifest[name])
            return select(ManifestCell.value).where(*own).correlate(Video).scalar_subquery()
        if name == "teacher":
            return func.coalesce(CoTeacher.name, Video.teacher)
        return getattr(Video, name)


@dataclass(frozen=True)
class Measurements:
    """Columns with a row for each lecture, or for each of its zones."""

    texts: Mapping[str, Sequence[str | None]]
    numbers: Mapping[str, Floats]

    def key(
        self, name: str, rename: Callable[[str, str | None], str | None]
    ) -> tuple[list[str | None], Ints]:
        """A key's values in natural order, with no name last; and which of them each row has."""
        cells = self.texts["day" if name in PERIODS else name]
        shown = {
            it: _period(name, str(it)) if name in PERIODS else rename(name, it) for it in set(cells)
        }
        values = sorted(set(shown.values()), key=lambda it: (it is None, sort_key(it), it))
        places = {value: place for place, value in enumerate(values)}
        numbers = {cell: places[value] for cell, value in shown.items()}
        return values, np.fromiter(map(numbers.__getitem__, cells), int, len(cells))


def _period(name: str, day: str) -> str:
    if name == "week":
        return str(np.busday_offset(day, 0, "backward", weekmask="Mon"))
    return day[:7] if name == "month" else day


@lru_cache(maxsize=256)
def named_rows(kind: Any, keys: tuple[str, ...]) -> Any:
    """A kind of row with a column for each key, after `group`."""
    group, *rest = get_type_hints(kind).items()
    named = [(key, str | None) for key in keys]
    return make_dataclass(kind.__name__, [group, *named, *rest], frozen=True) if keys else kind
