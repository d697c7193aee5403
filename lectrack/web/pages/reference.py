"""The API's reference page, made from its OpenAPI description."""

from collections import defaultdict
from typing import Any

from fastapi import APIRouter, Request, Response
from fastapi.responses import JSONResponse

from lectrack.queries.access import Right
from lectrack.web.api.answers import MAX_ROWS, PAGE_ROWS
from lectrack.web.pages.rendering import render
from lectrack.web.permissions import allow

Schema = dict[str, Any]

router = APIRouter()


@router.get("/openapi.json")
@allow(Right.READ)
def description(request: Request) -> Response:
    return JSONResponse(request.app.openapi())


@router.get("/docs")
@allow(Right.READ)
def reference_page(request: Request) -> Response:
    spec = request.app.openapi()

    def resolved(schema: Schema) -> Schema:
        name = schema.get("$ref", "").rpartition("/")[2]
        found: Schema = spec["components"]["schemas"].get(name, schema)
        return found

    def kind(schema: Schema) -> str:
        schema = resolved(schema)
        if options := schema.get("anyOf"):
            return " or ".join(kind(option) for option in options if option.get("type") != "null")
        return ", ".join(schema.get("enum", ())) or schema.get("format") or schema.get("type", "")

    def shape(message: Schema) -> Schema:
        """What a body holds, or each of its rows."""
        schema = resolved(message.get("content", {}).get("application/json", {}).get("schema", {}))
        return resolved(schema.get("properties", {}).get("rows", schema).get("items", schema))

    sections = defaultdict(list)
    for path, methods in spec["paths"].items():
        for method, operation in methods.items():
            sections[operation["tags"][0]].append((method.upper(), path, operation))
    limits = {"page_rows": PAGE_ROWS, "max_rows": MAX_ROWS}
    return render(request, "reference", sections=sections, kind=kind, shape=shape, **limits)
