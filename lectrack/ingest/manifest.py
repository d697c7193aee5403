"""The manifest: a CSV or Excel file with the course, room, teacher and time of each recording."""

import re
import unicodedata
from dataclasses import dataclass
from datetime import datetime, tzinfo
from difflib import get_close_matches
from pathlib import Path, PurePosixPath
from typing import Any

from lectrack.errors import InputError
from lectrack.formats.tables import Table
from lectrack.ingest.dates import day_comes_first, parse_time

MAX_BYTES = 50_000_000
"""Some 400,000 recordings."""
MAX_LABEL = 200
"""Characters in a course, room or teacher. A longer cell of another column is passed over."""
MAX_OWN_COLUMNS = 30
MAX_COLUMN_NAME = 60

_LABELS = ("course", "room", "teacher")
_OURS = (*_LABELS, "date", "time", "lecture_id")
_PLACE = ("lecture_id", "part", "view")
_ALIASES = {
    **dict.fromkeys(("filename", "file_name", "path", "file_path", "video", "recording"), "file"),
    **dict.fromkeys(("lecturer", "instructor", "presenter"), "teacher"),
    **dict.fromkeys(("recorded", "recorded_at", "recording_date", "datetime", "date_time"), "date"),
    **dict.fromkeys(("start", "start_time", "recording_time"), "time"),
}
_EMPTY = {"", "-", "n/a", "#n/a", "null"}
_UNDECIDED = {"tba", "tbc", "tbd"}


@dataclass(frozen=True)
class Metadata:
    """What is said of a recording. None is silence."""

    course: str | None = None
    room: str | None = None
    teacher: str | None = None
    recorded_at: datetime | None = None
    cells: tuple[tuple[str, str], ...] = ()
    """The names and values of the manifest's own columns."""

    def said(self) -> dict[str, Any]:
        """All but the cells."""
        return {name: it for name, it in vars(self).items() if it is not None and name != "cells"}

    @classmethod
    def parse(cls, texts: dict[str, str], day_first: bool | None, zone: tzinfo | None) -> Metadata:
        """From the texts of a manifest's row or of a path pattern's fields."""
        course, room, teacher, date, time = (
            _text(texts, name) for name in (*_LABELS, "date", "time")
        )
        if not date and len(time) > len("12:00:00 AM"):  # The time column holds the date too.
            date, time = time, ""
        if time and not date:
            raise InputError(f"the time {time!r} has no date")
        when = parse_time(date, time, day_first, zone) if date else None
        return cls(course or None, room or None, teacher or None, when)

    @classmethod
    def salvage(
        cls, texts: dict[str, str], day_first: bool | None, zone: tzinfo | None
    ) -> tuple[Metadata, str | None]:
        """`parse`, or else the labels that are sound, with what is wrong with the rest."""
        try:
            return cls.parse(texts, day_first, zone), None
        except InputError as error:
            labels = {
                name: text for name in _LABELS if len(text := texts.get(name, "")) <= MAX_LABEL
            }
            return cls.parse(labels, None, None), str(error)


@dataclass(frozen=True)
class Entry:
    line: int
    metadata: Metadata
    fault: str | None = None
    """What is wrong with the row. It is told only if the row fits a recording."""
    lecture_id: str = ""
    """The rows that share one are the files of one lecture."""
    part: str = ""
    view: str = ""
    cells: tuple[tuple[str, str], ...] = ()


class Manifest:
    """A row names its file by the end of the path, in any letter case, with or without a suffix."""

    def __init__(self, path: Path, day_first: bool | None, zone: tzinfo | None) -> None:
        self.path = path
        table = Table(path, ["file"], aliases=_ALIASES, max_bytes=MAX_BYTES)
        _check_columns(table)
        self.faults: list[str] = []
        """Of rows in which not even the file can be made out."""
        every = table.rows(lambda error: self.faults.append(str(error)))
        own = _own_columns(table)
        rows = [row for row in every if any(map(row.cells.get, (*_OURS, *own)))]
        if day_first is None:
            day_first = day_comes_first(
                r.cells.get("date") or r.cells.get("time", "") for r in rows
            )
        self._entries: dict[tuple[str, ...], Entry] = {}
        for row in rows:
            lecture_id, part, view = (row.cells.get(name, "") for name in _PLACE)
            short = (column for column in own if len(row.cells[column]) <= MAX_LABEL)
            cells = tuple((own[it], text) for it in short if (text := _text(row.cells, it)))
            metadata, fault = Metadata.salvage(row.cells, day_first, zone)
            self._add(
                row.cells["file"], Entry(row.line, metadata, fault, lecture_id, part, view, cells)
            )

    def entry(self, uri: str) -> Entry | None:
        """The row that names the most of the path."""
        *folders, name = _parts(uri)
        for start in range(len(folders) + 1):
            for last in (name, PurePosixPath(name).stem):
                if found := self._entries.get((*folders[start:], last)):
                    return found
        return None

    def _add(self, file: str, entry: Entry) -> None:
        if not (parts := _parts(file)):
            return  # A lecture that has not been recorded yet.
        first = self._entries.setdefault(parts, entry)
        if first.metadata != entry.metadata:
            fault = f"line {first.line} says something else of {file!r:.80}; remove one of them"
            self._entries[parts] = Entry(entry.line, Metadata(), fault)


def _own_columns(table: Table) -> dict[str, str]:
    """Those that are not ours, with the names under which they are stored."""
    others = (name for name in table.names if name not in (*_OURS, *_PLACE, "file"))
    stored = {name: "_".join(re.findall(r"[^\W_]+", name))[:MAX_COLUMN_NAME] for name in others}
    usable = [(name, it) for name, it in stored.items() if f"_{it}".isidentifier() and it]
    return dict(usable[:MAX_OWN_COLUMNS])


def _check_columns(table: Table) -> None:
    """A column that looks like a missing one of ours is not taken for the manifest's own."""
    ours = (*_LABELS, "date", "time")
    others = [name for name in table.names if name not in (*ours, "file")]
    timed = "date" in table.names or "time" in table.names
    for field in _LABELS if timed else ours:
        alike = [name for name in others if field in name.split("_")]
        if field not in table.names and (
            alike := alike or get_close_matches(field, others, 1, 0.8)
        ):
            raise InputError(
                f"{table.path}: has no column {field}; rename {alike[0]!r} if it is that"
            )
    if not set(_OURS) & set(table.names):
        raise InputError(
            f"{table.path}: has none of the columns {', '.join(ours)}; add one, even empty"
        )


def _text(texts: dict[str, str], name: str) -> str:
    text = unicodedata.normalize("NFC", " ".join(texts.get(name, "").split()))
    if len(text) > MAX_LABEL:
        raise InputError(f"the {name} is longer than {MAX_LABEL} characters")
    silent = text.casefold() in _EMPTY or (name in _LABELS and text.casefold() in _UNDECIDED)
    return "" if silent else text


def _parts(path: str) -> tuple[str, ...]:
    names = unicodedata.normalize("NFC", path).casefold().replace("\\", "/").split("/")
    return tuple(name for name in names if name not in ("", "."))
