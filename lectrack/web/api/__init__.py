"""The HTTP API, which the dashboard's scripts use too."""

from dataclasses import dataclass

from fastapi import APIRouter, Depends

from lectrack.web.api import actions, media, privacy, questions, reports, review
from lectrack.web.parameters import check_query


@dataclass
class Refusal:
    detail: str


router = APIRouter(
    prefix="/api",
    dependencies=[Depends(check_query)],
    responses={"4XX": {"model": Refusal, "description": "Refused"}},
)
for part in (questions, reports, media, review, actions, privacy):
    router.include_router(part.router)
