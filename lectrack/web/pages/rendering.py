"""Filling in templates, with everything escaped."""

import math
from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any
from urllib.parse import urlencode

from fastapi import Depends, Query, Request
from fastapi.responses import HTMLResponse

from lectrack.formats.exports import EXPORTS
from lectrack.queries.access import Right
from lectrack.queries.errors import NotFound
from lectrack.reports.templating import environment
from lectrack.settings.shell import shell_command
from lectrack.web.identity import COOKIE

PAGE_ROWS = 25

_templates = environment("lectrack.web")
_templates.globals.update(EXPORTS=EXPORTS)


def render(request: Request, name: str, status_code: int = 200, /, **values: Any) -> HTMLResponse:
    def link(path: str = "", **changes: object) -> str:
        """This page's query, changed, from page 1. On another path only its filter is kept."""
        own = dict.fromkeys(("by", "measure", "period", "sort", "order") if path else ())
        query = {**request.query_params, "page": None, **own, **changes}
        return f"{path}?{urlencode({key: value for key, value in query.items() if value}, True)}"

    command = partial(shell_command, request.app.state.site.library.archive.settings)
    viewer = request.state.viewer
    may = {right.name.lower(): viewer.may(right) for right in Right if right.name}
    who = {
        "viewer": viewer,
        "may": may,
        "has_session": COOKIE in request.cookies and viewer.name != "nobody",
    }
    page = _templates.get_template(f"{name}.html").render(
        link=link, command=may["administer"] and command, **who, **values
    )
    return HTMLResponse(page, status_code, {"Cache-Control": "no-store"})  # Back must ask again.


@dataclass
class Paging:
    page: Annotated[int, Query(ge=1, le=10**6)] = 1

    @property
    def offset(self) -> int:
        return (self.page - 1) * PAGE_ROWS

    @property
    def size(self) -> int:
        return PAGE_ROWS

    def check(self, total: int) -> None:
        if self.page > (last := max(math.ceil(total / PAGE_ROWS), 1)):
            raise NotFound(f"there is no page {self.page}; the last is page {last}")


Paged = Annotated[Paging, Depends()]
