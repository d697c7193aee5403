"""The dashboard's pages."""

from fastapi import APIRouter

from lectrack.web.pages import archive, lecture, reference, trends

router = APIRouter(include_in_schema=False)
for part in (archive, lecture, trends, reference):
    router.include_router(part.router)
