"""The dashboard's pages."""

from fastapi import APIRouter, Depends

from lectrack.web.pages import archive, lecture, privacy, reference, trends
from lectrack.web.parameters import drop_blank_fields

router = APIRouter(include_in_schema=False, dependencies=[Depends(drop_blank_fields)])
for part in (archive, lecture, trends, privacy, reference):
    router.include_router(part.router)
