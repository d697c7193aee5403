"""The answer to a query, and the forms in which it can be had."""

import io
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import starmap
from typing import TYPE_CHECKING, Any, BinaryIO, Generic, Literal, TypeVar, get_args, get_type_hints

import numpy as np
from pydantic_core import to_json

from lectrack.formats.tables import write_table

if TYPE_CHECKING:
    import pandas as pd

Row = TypeVar("Row")
Format = Literal["table", "csv", "json", "parquet"]

_ARROW_TYPES = {int: "int64", float: "double", bool: "bool", str: "utf8", datetime: "timestamp[us]"}


@dataclass(frozen=True, repr=False)
class Table(Generic[Row]):
    """A sequence of typed rows. They are kept as tuples, since a trajectory has very many."""

    kind: type[Row]
    values: Sequence[Sequence[Any]]
    more: bool = False
    """Whether a `limit` left rows out."""
    notes: tuple[str, ...] = ()
    """What a reader of these figures should know, such as which lectures they leave out."""

    @classmethod
    def page(
        cls, kind: type[Row], values: Sequence[Sequence[Any]], limit: int | None
    ) -> "Table[Row]":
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
        return pa.table(self._columns(), schema=schema)

    def to_frame(self) -> "pd.DataFrame":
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
            stream.write("".join(f"{line.rstrip()}\n" for line in self._lines()).encode())

    def _columns(self) -> list[Sequence[Any]]:
        return list(zip(*self.values, strict=True)) or [() for _ in self.types]

    def _lines(self) -> Iterator[str]:
        """Aligned for a terminal. A single row is turned on its side."""
        columns = [
            [name, *_texts(kind, column)]
            for (name, kind), column in zip(self.types.items(), self._columns(), strict=True)
        ]
        if len(self) == 1:
            width = max(map(len, self.types))
            return (f"{name:{width}}  {value}" for name, value in columns)
        template = "  ".join(
            f"%{'' if kind in (int, float) else '-'}{max(map(len, column))}s"
            for kind, column in zip(self.types.values(), columns, strict=True)
        )
        return (template % row for row in zip(*columns, strict=True))


def _texts(kind: type, column: Sequence[Any]) -> list[str]:
    if kind is datetime:
        return [f"{value:%Y-%m-%d %H:%M}" for value in column]
    if kind is float:
        numbers = np.nan_to_num(np.array(column, float))
        decimals = next((n for n in range(3) if (numbers.round(n) == numbers).all()), 3)
        template = f"%.{decimals}f"
        return ["" if value is None else template % value for value in column]
    texts = ["" if value is None else str(value) for value in column]
    # A name must not be able to steer the terminal.
    return [text if text.isprintable() else repr(text)[1:-1] for text in texts]
