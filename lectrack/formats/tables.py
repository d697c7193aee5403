"""Delimited text: read as spreadsheets and people save it, written so that it stays text."""

import csv
import math
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, TextIO

import numpy as np

from lectrack.errors import InputError
from lectrack.formats.workbook import is_workbook, read_sheet
from lectrack.geometry import Floats, Ints

if TYPE_CHECKING:
    from _csv import Reader

MAX_BYTES = 500_000_000
"""A row for each frame of 24 hours at 60 frames a second takes about 350 MB."""
MAX_LINES = 6_000_000
MAX_LINE = 1_000_000
"""Characters."""
MAX_COLUMNS = 500
TITLE_LINES = 50
"""How far down the header, or the first row of numbers, may stand."""
BLOCK_ROWS = 1000
"""Few enough to be gone before the garbage collector examines them."""
DELIMITERS = ";\t,| "
NO_NUMBER = {"", "nan", "na", "n/a", "#n/a", "null", "none", "-"}
GROUPED = re.compile(r"-?[1-9]\d{0,2}([.,'’\s]\d{3})+")
EITHER_WAY = re.compile(r"-?[1-9]\d?[.,]\d{3}")
FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")


class Row(NamedTuple):
    line: int
    cells: dict[str, str]
    """By column name, stripped of spaces."""


@dataclass(frozen=True)
class Columns:
    """Parallel arrays with one row for each row of a table."""

    lines: Ints
    numbers: dict[str, Floats]
    """NaN where a cell is empty or the column is missing."""
    choices: dict[str, Ints]
    """Each cell's place in the list of words allowed."""


class Table:
    """A file whose delimiter and header have been found. Its rows are read as they are used.

    Column names are in lower case, with `_` for spaces. `aliases` maps other names to ours.
    With nothing `required`, the file has no header: it starts at its first row of
    numbers, and its columns are named "1", "2" and so on.
    """

    def __init__(
        self,
        path: Path,
        required: Collection[str] = (),
        *,
        aliases: Mapping[str, str] | None = None,
        max_bytes: int = MAX_BYTES,
    ) -> None:
        check_file(path, max_bytes)
        self.path, self._aliases, self._mark = path, aliases or {}, ""
        self._sheet = read_sheet(path, max_bytes) if is_workbook(path) else None
        if self._sheet is None:
            _check_lines(path)
        self._skip, self._delimiter, self.names = self._find_start(set(required))

    def error(self, line: int, problem: str) -> InputError:
        return InputError(f"{self.path}, line {line}: {problem}")

    def rows(self, on_fault: Callable[[InputError], None] | None = None) -> Iterator[Row]:
        """With `on_fault`, a row with too many cells is passed to it and left out."""
        for line, cells in self._records(on_fault):
            yield Row(line, {n: cell.strip() for n, cell in zip(self.names, cells, strict=True)})

    def columns(
        self, numbers: Sequence[str], choices: Mapping[str, Sequence[str]] | None = None
    ) -> Columns:
        """Whole columns: those that hold `numbers`, and those that hold one of some words."""
        words = choices or {}
        parts: list[list[Floats | Ints]] = []
        records = self._records()
        while block := list(islice(records, BLOCK_ROWS)):
            lines, rows = zip(*block, strict=True)
            cells = dict(zip(self.names, zip(*rows, strict=True), strict=True))
            blank = ("",) * len(lines)
            numeric = [cells[name] for name in numbers if name in cells]
            if not self._mark and re.search("[.,]", "".join(chain(*numeric))):
                self._mark = self._find_mark(numeric, lines)
            parts.append(
                [np.array(lines, np.int32)]
                + [self._numbers(name, cells.get(name, blank), lines) for name in numbers]
                + [self._choices(n, cells.get(n, blank), lines, words[n]) for n in words]
            )
        if not parts:
            raise InputError(f"{self.path}: has no rows below its header")
        first, *rest = (np.concatenate(column) for column in zip(*parts, strict=True))
        chosen = dict(zip(words, rest[len(numbers) :], strict=True))
        return Columns(first, dict(zip(numbers, rest, strict=False)), chosen)

    def _find_start(self, required: set[str]) -> tuple[int, str, list[str]]:
        best: list[str] = []
        for skip, text in enumerate(islice(self._lines(), TITLE_LINES)):
            for delimiter in DELIMITERS if not required else DELIMITERS.strip(" "):
                try:
                    cells = next(_split([text], delimiter), [])
                except csv.Error:
                    continue
                while cells and not cells[-1].strip():
                    cells.pop()
                if len(cells) > MAX_COLUMNS:
                    raise self.error(skip + 1, f"has more than the limit of {MAX_COLUMNS} columns")
                if not required and len(cells) >= 4 and sum(map(_is_number, cells[:4])) >= 3:
                    return skip, delimiter, [str(n + 1) for n in range(len(cells))]
                names = [self._name(cell) for cell in cells]
                split_here = delimiter in text or not any(each in text for each in ";\t,")
                if required and required <= set(names) and split_here:
                    if twice := [n for i, n in enumerate(names) if n and n in names[:i]]:
                        raise self.error(skip + 1, f"two columns are named {twice[0]!r}")
                    return skip + 1, delimiter, names
                best = max(best, names, key=lambda found: len(required.intersection(found)))
        if not self.path.stat().st_size:
            raise InputError(f"{self.path}: the file is empty")
        if not required:
            raise InputError(f"{self.path}: has no rows of numbers")
        missing = ", ".join(sorted(required.difference(best)))
        raise InputError(f"{self.path}: has no header row with the columns it needs: no {missing}")

    def _name(self, cell: str) -> str:
        name = re.sub(r"[\s_-]+", "_", cell.strip(" \t#\ufeff\xa0").casefold())
        return self._aliases.get(name, name)

    def _lines(self) -> Iterable[str]:
        return lines_of(self.path) if self._sheet is None else self._sheet

    def _records(
        self, on_fault: Callable[[InputError], None] | None = None
    ) -> Iterator[tuple[int, list[str]]]:
        width = len(self.names)
        reader = _split(islice(self._lines(), self._skip, None), self._delimiter)
        line = self._skip + 1
        try:
            for cells in reader:
                if len(cells) > width and "".join(cells[width:]).strip():
                    problem = f"has {len(cells)} cells where {width} are expected"
                    fault = self.error(line, f"{problem}; quote any that holds {self._delimiter!r}")
                    if on_fault is None:
                        raise fault
                    on_fault(fault)
                elif (cells and cells[0].strip()) or "".join(cells).strip():
                    yield line, cells if len(cells) == width else (cells + [""] * width)[:width]
                line = self._skip + reader.line_num + 1
        except csv.Error as error:
            raise self.error(line, f"a quotation mark is out of place ({error})") from None

    def _find_mark(self, columns: Iterable[Sequence[str]], lines: Sequence[int]) -> str:
        """The decimal mark, from the first number that leaves no doubt; empty if none has one."""
        doubtful = None
        for line, cells in zip(lines, zip(*columns, strict=True), strict=False):
            for cell in cells:
                if EITHER_WAY.fullmatch(cell.strip()):
                    doubtful = doubtful or (line, cell)
                elif marks := re.findall(r"[.,](?=\d)", cell):
                    return str(marks[-1])
        if doubtful:
            problem = f"{doubtful[1]!r} could be a fraction or thousands; save without grouping"
            raise self.error(doubtful[0], problem)
        return ""

    def _numbers(self, name: str, cells: Sequence[str], lines: Sequence[int]) -> Floats:
        values = None
        if self._mark != ",":
            with suppress(ValueError):
                values = np.array([float(cell) if cell else math.nan for cell in cells])
        if values is None:
            values = np.array([_number(cell, self._mark or ".") for cell in cells])
        for at in np.flatnonzero(abs(values) > 1e12)[:1]:
            hint = f" where the decimal mark is {self._mark!r}" if self._mark else ""
            raise self.error(lines[at], f"column {name} has {cells[at]!r:.40}, not a number{hint}")
        return values

    def _choices(
        self, name: str, cells: Sequence[str], lines: Sequence[int], words: Sequence[str]
    ) -> Ints:
        codes = {}
        for cell in dict.fromkeys(cells):
            if self._name(cell) not in words:
                problem = f"{name} is {cell!r:.40}, not one of {', '.join(filter(None, words))}"
                raise self.error(lines[cells.index(cell)], problem)
            codes[cell] = words.index(self._name(cell))
        return np.array([codes[cell] for cell in cells], np.int8)


def check_file(path: Path, max_bytes: int = MAX_BYTES) -> None:
    if not path.is_file():
        raise InputError(f"{path}: no such file")
    if path.stat().st_size > max_bytes:
        raise InputError(f"{path}: larger than the limit of {max_bytes / 1e6:g} MB")


def lines_of(path: Path) -> Iterator[str]:
    with path.open(encoding="utf-8-sig", errors="surrogateescape", newline="") as file:
        for number, line in enumerate(iter(lambda: file.readline(MAX_LINE), ""), 1):
            if "\0" in line or (not line.isascii() and re.search("[\udc80-\udcff]", line)):
                raise InputError(f"{path}, line {number}: not UTF-8 text; save it as CSV UTF-8")
            if len(line) == MAX_LINE:
                raise InputError(f"{path}, line {number}: longer than {MAX_LINE:,} characters")
            yield line


def write_table(stream: TextIO, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Write CSV. Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    writer = csv.writer(stream, lineterminator="\n")
    writer.writerows([_inert(cell) for cell in row] for row in chain([header], rows))


def _check_lines(path: Path) -> None:
    lines = 0
    with path.open("rb") as file:
        while chunk := file.read(1 << 22):
            lines += max(chunk.count(b"\n"), chunk.count(b"\r"))
            if lines > MAX_LINES:
                raise InputError(f"{path}: has more than the limit of {MAX_LINES:,} lines")


def _inert(cell: object) -> object:
    if isinstance(cell, str):
        # A bare carriage return is not quoted, and would start a new row.
        return "'" * bool(FORMULA.match(cell)) + cell.replace("\r\n", "\n").replace("\r", "\n")
    return None if isinstance(cell, float) and math.isnan(cell) else cell


def _split(lines: Iterable[str], delimiter: str) -> Reader:
    if delimiter == " ":
        lines = (line.strip() for line in lines)
    else:
        padding = re.compile(f'" +(?=[{delimiter}\\r\\n]|$)')
        lines = (padding.sub('"', line) if '" ' in line else line for line in lines)
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)


def _number(cell: str, mark: str) -> float:
    """NaN for an empty cell, and infinity for one that holds no number."""
    whole, _, fraction = cell.strip().lower().replace("−", "-").partition(mark)
    if whole in NO_NUMBER and not fraction:
        return math.nan
    if GROUPED.fullmatch(whole):
        whole = re.sub(r"[^\d-]", "", whole)
    elif "." in whole:
        return math.inf
    try:
        return float(f"{whole}.{fraction}" if fraction else whole)
    except ValueError:
        return math.inf


def _is_number(cell: str) -> bool:
    return bool(cell.strip()) and not all(math.isinf(_number(cell, mark)) for mark in ".,")
