"""Tables as answers: paged, in the format that was asked for."""

import io
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any, Literal
from urllib.parse import quote

from fastapi import Depends, Query, Response
from pydantic import BaseModel
from pydantic_core import to_json

from lectrack.errors import InputError
from lectrack.formats.exports import EXPORTS
from lectrack.queries.table import Table

PAGE_ROWS = 100
MAX_ROWS = 50_000
MAX_OFFSET = 10**9

Format = Literal["json", "csv", "parquet"]


class Rows[Row](BaseModel):
    rows: list[Row]
    more: bool
    notes: list[str] = []


def answer(table: Table[Any], format: Format, name: str) -> Response:
    if format == "json":
        body = to_json(
            {
                "rows": table.to_dicts(),
                "more": table.more,
                **({"notes": table.notes} if table.notes else {}),
            }
        )
        return Response(body, media_type="application/json")
    stream = io.BytesIO()
    table.write(stream, format)
    return download(stream.getvalue(), f"{name}.{format}", EXPORTS[format].media_type)


def download(data: bytes, name: str, media_type: str) -> Response:
    return Response(data, media_type=media_type, headers=attachment(name))


def attachment(name: str) -> dict[str, str]:
    return {"Content-Disposition": f"attachment; filename*=UTF-8''{quote(name, safe='')}"}


@dataclass
class Page:
    format: Format = "json"
    limit: Annotated[int | None, Query(ge=1, le=MAX_ROWS, description="Rows at most.")] = None
    offset: Annotated[int, Query(ge=0, le=MAX_OFFSET, description="Rows to skip.")] = 0

    def answer(self, name: str, query: Callable[..., Table[Any]], whole: bool = False) -> Response:
        """With no `limit`, files and `whole` answers are complete or refused, never cut short."""
        whole = self.limit is None and (whole or self.format != "json")
        table = query(limit=MAX_ROWS if whole else self.limit or PAGE_ROWS, offset=self.offset)
        if whole and table.more:
            raise InputError(
                f"more than {MAX_ROWS:,} rows; narrow the query, or page with limit and offset"
            )
        return answer(table, self.format, name)


Paged = Annotated[Page, Depends()]
