"""A request's query: the filter in it, and the refusal of whatever is not understood."""

from dataclasses import dataclass
from typing import Annotated, Any
from urllib.parse import urlencode

from fastapi import HTTPException, Query, Request
from fastapi.dependencies.models import Dependant

from lectrack.errors import InputError

REPEATABLE = {"by"}


def _part(description: str, **schema: Any) -> Any:
    return Query(description=description, json_schema_extra=schema)


@dataclass
class FilterParameters:
    """They are only described here. The library checks them."""

    video: Annotated[str | None, _part("One lecture's id.")] = None
    course: Annotated[str | None, _part("A name, or - for none.")] = None
    room: Annotated[str | None, _part("A name, or - for none.")] = None
    teacher: Annotated[str | None, _part("A name, or - for none.")] = None
    since: Annotated[str | None, _part("The first day.", format="date")] = None
    until: Annotated[str | None, _part("The last day.", format="date")] = None
    state: Annotated[str | None, _part("queued, running, done or failed.")] = None
    search: Annotated[str | None, _part("Words in any of the names.")] = None


def undeclared(request: Request) -> dict[str, str]:
    """The parameters that the route does not name. In a filter, they are the manifest's columns."""
    names = {
        it.alias for part in _parts(request.scope["route"].dependant) for it in part.query_params
    }
    return {name: value for name, value in request.query_params.items() if name not in names}


async def check_query(request: Request) -> None:
    """A misspelt or repeated parameter must not widen an answer."""
    for name in request.query_params.keys() - REPEATABLE:
        if len(request.query_params.getlist(name)) > 1:
            raise InputError(f"{name!r:.80} is given twice; give it once")
    filters = any(it.call is FilterParameters for it in _parts(request.scope["route"].dependant))
    for name in () if filters else undeclared(request):
        raise InputError(f"{name!r:.80} is not a parameter here; /docs lists them")


async def drop_blank_fields(request: Request) -> None:
    """A form sends the fields that were left at "All" too. The page goes on without them."""
    given = request.query_params.multi_items()
    if len(filled := [it for it in given if it[1].strip()]) < len(given):
        raise HTTPException(303, headers={"Location": f"?{urlencode(filled)}"})


def _parts(dependant: Dependant) -> list[Dependant]:
    return [dependant, *(part for it in dependant.dependencies for part in _parts(it))]
