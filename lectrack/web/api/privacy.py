"""Opting out and in, the audit log, and all that is held about a teacher."""

from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Literal

from fastapi import APIRouter, Depends, Query, Response
from fastapi.responses import StreamingResponse
from starlette.background import BackgroundTask

from lectrack.jobs.exporting import safe_stem
from lectrack.queries.access import Right
from lectrack.queries.filter import GivenName
from lectrack.queries.privacy import Loss, Privacy
from lectrack.queries.rows import AuditRow, ConsentRow
from lectrack.storage.names import Label
from lectrack.web.api.answers import Format, Paged, Rows, answer, attachment
from lectrack.web.context import TheSite
from lectrack.web.permissions import allow

router = APIRouter(tags=["Privacy"])


def _privacy(site: TheSite) -> Privacy:
    return Privacy(site.library)


ThePrivacy = Annotated[Privacy, Depends(_privacy)]
Listed = Annotated[Literal["exclusions", "opt-ins"], Query(alias="list")]


@router.get("/consent", response_model=Rows[ConsentRow])
@allow(Right.PRIVACY)
def list_exclusions_or_opt_ins(
    privacy: ThePrivacy, which: Listed = "exclusions", format: Format = "json"
) -> Response:
    return answer(privacy.listed(which == "opt-ins"), format, which)


@router.get("/consent/loss")
@allow(Right.PRIVACY)
def what_an_exclusion_would_delete(privacy: ThePrivacy, label: Label, name: GivenName) -> Loss:
    return privacy.loss(label, name)


@router.put("/consent", status_code=204)
@allow(Right.PRIVACY)
def exclude_or_opt_in(
    site: TheSite, privacy: ThePrivacy, which: Listed, label: Label, name: GivenName
) -> None:
    """An exclusion deletes all that was derived from the lectures, and cannot be undone."""
    if which == "opt-ins":
        privacy.opt_in(label, name)
    else:
        privacy.exclude(label, name)
        site.background.work()  # That process also has Prefect forget them.


@router.delete("/consent", status_code=204)
@allow(Right.PRIVACY)
def lift_an_exclusion_or_opt_in(
    privacy: ThePrivacy, which: Listed, label: Label, name: GivenName
) -> None:
    """After an exclusion is lifted, the next night tracks the recordings that are still there."""
    privacy.lift(label, name, which == "opt-ins")


@router.get("/audit", response_model=Rows[AuditRow])
@allow(Right.PRIVACY)
def read_the_audit_log(
    privacy: ThePrivacy, page: Paged, teacher: GivenName | None = None
) -> Response:
    return page.answer("audit", partial(privacy.log, teacher))


@router.get("/teacher-data", response_class=Response)
@allow(Right.PRIVACY)
def all_that_is_held_about_a_teacher(
    site: TheSite, privacy: ThePrivacy, teacher: GivenName
) -> Response:
    """As a ZIP."""
    with TemporaryDirectory(dir=site.library.archive.home) as folder:
        privacy.write_teacher_data(teacher, path := Path(folder, "data"))
        file = path.open("rb")  # It stays readable, and leaves nothing if the download is cut.
    blocks = iter(partial(file.read, 1 << 20), b"")
    headers = attachment(f"{safe_stem(teacher)}.zip")
    return StreamingResponse(blocks, 200, headers, "application/zip", BackgroundTask(file.close))
