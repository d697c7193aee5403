"""The answer to a query, and the forms in which it can be had."""

import html
import io
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import chain, repeat, starmap
from typing import TYPE_CHECKING, Any, BinaryIO, Literal, get_args, get_type_hints

import numpy as np
from numpy.typing import NDArray
from pydantic_core import to_json

from lectrack.formats.tables import write_table

if TYPE_CHECKING:
    import pandas as pd

Format = Literal["table", "csv", "json", "parquet"]

NOTEBOOK_ROWS = 60

_ARROW_TYPES = {int: "int64", float: "double", bool: "bool", str: "utf8", datetime: "timestamp[us]"}


@dataclass(frozen=True)
class Columns(Sequence[Any]):
    """Rows that are kept as a column each, since a trajectory has very many. NaN is None."""

    arrays: Sequence[NDArray[Any]]

    def __len__(self) -> int:
        return len(self.arrays[0])

    def __getitem__(self, index: int | slice) -> Any:
        part = Columns([it[index if isinstance(index, slice) else [index]] for it in self.arrays])
        return part if isinstance(index, slice) else next(iter(part))

    def __iter__(self) -> Iterator[tuple[Any, ...]]:
        cells = (np.where(it != it, np.array(None), it).tolist() for it in self.arrays)
        return zip(*cells, strict=True)


@dataclass(frozen=True, repr=False)
class Table[Row]:
    """A sequence of typed rows."""

    kind: type[Row]
    values: Sequence[Sequence[Any]]
    more: bool = False
    """Whether a `limit` left rows out."""
    notes: tuple[str, ...] = ()
    """What a reader of these figures should know, such as which lectures they leave out."""

    @classmethod
    def page(
        cls, kind: type[Row], values: Sequence[Sequence[Any]], limit: int | None
    ) -> Table[Row]:
        """The first `limit` of values that were fetched with one to spare."""
        return cls(kind, values[:limit], more=limit is not None and len(values) > limit)

    def __len__(self) -> int:
        return len(self.values)

    def __iter__(self) -> Iterator[Row]:
        return starmap(self.kind, self.values)

    def __getitem__(self, index: int) -> Row:
        return self.kind(*self.values[index])

    def __repr__(self) -> str:
        return f"<Table of {len(self)} {self.kind.__name__}>"

    def _repr_html_(self) -> str:
        """How a notebook shows it."""
        head = Table(self.kind, self.values[:NOTEBOOK_ROWS])
        rows = zip(*(map(str.strip, it) for it in head._text_columns()), strict=True)
        lines = [
            "".join(f"<{tag}>{html.escape(cell)}</{tag}>" for cell in row)
            for tag, row in zip(chain(["th"], repeat("td")), rows, strict=False)
        ]
        more = [f"The first {len(head)} of {len(self):,} rows"] if len(head) < len(self) else []
        notes = "".join(f"<p>{html.escape(note)}</p>" for note in (*more, *self.notes))
        return f"<table><tr>{'</tr><tr>'.join(lines)}</tr></table>{notes}"

    @property
    def types(self) -> dict[str, type]:
        """Each column's type, whether or not it may hold None."""
        hints = get_type_hints(self.kind)
        return {name: (*get_args(hint), hint)[0] for name, hint in hints.items()}

    def to_dicts(self) -> list[dict[str, Any]]:
        names = list(self.types)
        return [dict(zip(names, row, strict=True)) for row in self.values]

    def to_arrow(self) -> Any:
        import pyarrow as pa

        schema = pa.schema((name, _ARROW_TYPES[kind]) for name, kind in self.types.items())
        return pa.table(
            [
                pa.array(it, kind, from_pandas=True)
                for it, kind in zip(self._columns(), schema.types, strict=True)
            ],
            schema=schema,
        )

    def to_frame(self) -> pd.DataFrame:
        return self.to_arrow().to_pandas()

    def write(self, stream: BinaryIO, format: Format) -> None:
        if format == "parquet":
            import pyarrow.parquet as pq

            pq.write_table(self.to_arrow(), stream)
        elif format == "json":
            stream.write(to_json(self.to_dicts()) + b"\n")
        elif format == "csv":
            text = io.StringIO()
            write_table(text, list(self.types), self.values)
            stream.write(text.getvalue().encode())
        else:
            stream.write(("\n".join(map(str.rstrip, self._lines())) + "\n").encode())

    def _columns(self) -> Sequence[Any]:
        if isinstance(self.values, Columns):
            return self.values.arrays
        return list(zip(*self.values, strict=True)) or [() for _ in self.types]

    def _text_columns(self) -> list[list[str]]:
        """Each under its name, and padded to one width."""
        columns = zip(self.types.items(), self._columns(), strict=True)
        return [_padded(name, kind, column) for (name, kind), column in columns]

    def _lines(self) -> Iterator[str]:
        """Aligned for a terminal. A single row is turned on its side."""
        columns = self._text_columns()
        if len(self) == 1:
            width = max(map(len, self.types))
            return (f"{name.strip():{width}}  {value.strip()}" for name, value in columns)
        return map("  ".join, zip(*columns, strict=True))


def _padded(name: str, kind: type, column: Sequence[Any]) -> list[str]:
    """Each distinct value is written out once."""
    if kind not in (int, float):
        texts = {value: _text(value) for value in set(column)}
        width = max(map(len, (name, *texts.values())))
        padded = {value: text.ljust(width) for value, text in texts.items()}
        return [name.ljust(width), *map(padded.__getitem__, column)]
    values, where = np.unique(np.array(column, float), return_inverse=True)
    known = values[~np.isnan(values)]
    decimals = next((n for n in range(3) if (known.round(n) == known).all()), 3)
    width = max(map(len, (name, *(f"{it:.{decimals}f}" for it in (*known[:1], *known[-1:])))))
    numbers = [*map(f"%{width}.{decimals}f".__mod__, known.tolist()), " " * width]
    return [name.rjust(width), *np.array(numbers, object)[where]]


def _text(value: object) -> str:
    if isinstance(value, datetime):
        return f"{value:%Y-%m-%d %H:%M}"
    text = "" if value is None else str(value)
    return text if text.isprintable() else repr(text)[1:-1]  # A name must not steer the terminal.
