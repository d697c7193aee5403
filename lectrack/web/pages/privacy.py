"""Exclusions and the audit log: everybody's for an administrator, and a teacher's own."""

from fastapi import APIRouter, Request, Response

from lectrack.queries.access import Right
from lectrack.queries.privacy import Privacy
from lectrack.storage.names import LABELS
from lectrack.web.context import TheSite
from lectrack.web.pages.rendering import Paged, render
from lectrack.web.permissions import allow

router = APIRouter()


@router.get("/privacy")
@allow(Right.PRIVACY)
def privacy_page(request: Request, site: TheSite, paging: Paged) -> Response:
    library, privacy = site.library, Privacy(site.library)
    return render(
        request,
        "privacy",
        exclusions=privacy.listed(),
        opt_ins=privacy.listed(tracked=True),
        settings=library.archive.settings,
        names={} if library.viewer.teacher else {of: library.names(of) for of in LABELS},
        entries=privacy.log(None, paging.size, paging.offset),
        paging=paging,
    )
