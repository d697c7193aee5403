"""Filling in templates, with everything escaped."""

from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any
from urllib.parse import urlencode

from fastapi import Depends, Query, Request
from fastapi.responses import HTMLResponse
from jinja2 import Environment, PackageLoader, StrictUndefined

from lectrack.analytics.occupancy import HEAT_SHAPE
from lectrack.formats.exports import EXPORTS
from lectrack.settings.shell import shell_command
from lectrack.web.pages import charts, wording

PAGE_ROWS = 25

_templates = Environment(
    loader=PackageLoader("lectrack.web"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_templates.filters.update(wording.FILTERS)
_templates.globals.update(
    STATES=wording.STATES, EXPORTS=EXPORTS, HEAT_SHAPE=HEAT_SHAPE, scale_steps=charts.scale_steps
)


def render(request: Request, name: str, status_code: int = 200, /, **values: Any) -> HTMLResponse:
    def link(path: str = "", **changes: object) -> str:
        """This page's query, changed, on another path or this one. It starts at page 1."""
        query = {**request.query_params, "page": None, **changes}
        return f"{path}?{urlencode({key: value for key, value in query.items() if value})}"

    command = partial(shell_command, request.app.state.site.library.archive.settings)
    page = _templates.get_template(f"{name}.html").render(link=link, command=command, **values)
    return HTMLResponse(page, status_code)


@dataclass
class Paging:
    page: Annotated[int, Query(ge=1, le=10**6)] = 1

    @property
    def offset(self) -> int:
        return (self.page - 1) * PAGE_ROWS

    @property
    def size(self) -> int:
        return PAGE_ROWS


Paged = Annotated[Paging, Depends()]
