"""The HTTP API, which the dashboard's scripts use too."""

from dataclasses import dataclass

from fastapi import APIRouter

from lectrack.web.api import actions, media, questions, review


@dataclass
class Refusal:
    detail: str


router = APIRouter(prefix="/api", responses={"4XX": {"model": Refusal, "description": "Refused"}})
for part in (questions, media, review, actions):
    router.include_router(part.router)
