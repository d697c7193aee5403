"""What request handlers are given."""

from dataclasses import dataclass, replace
from typing import Annotated

from fastapi import Depends, Path, Query, Request

from lectrack.queries import Lecture, Library, Selection
from lectrack.web.background import BackgroundJobs
from lectrack.web.parameters import FilterParameters, undeclared
from lectrack.web.playback import Playbacks
from lectrack.web.renders import Renders


@dataclass(frozen=True)
class Site:
    library: Library
    background: BackgroundJobs
    playbacks: Playbacks
    renders: Renders


def _site(request: Request) -> Site:
    """Handlers get the library only as the viewer sees it."""
    site: Site = request.app.state.site
    request.state.library = site.library.viewed_by(request.state.viewer)
    return replace(site, library=request.state.library)


TheSite = Annotated[Site, Depends(_site)]


def _lecture(
    request: Request, site: TheSite, id: Annotated[str, Path(pattern=r"^[\w-]{1,64}$")]
) -> Lecture:
    request.state.subject = lecture = site.library.by_id(id)
    return lecture


AnyLecture = Annotated[Lecture, Depends(_lecture)]


Presenter = Annotated[int | None, Query(description="One of several presenters, from 1.")]


Masked = Annotated[bool, Query(description="Put pseudonyms in place of names.")]


def _tracked(
    lecture: AnyLecture, presenter: Presenter = None, pseudonyms: Masked = False
) -> Lecture:
    lecture.check_tracked()
    return (lecture.pseudonymised() if pseudonyms else lecture).presenter(presenter)


Tracked = Annotated[Lecture, Depends(_tracked)]


def _selection(
    request: Request,
    site: TheSite,
    wanted: Annotated[FilterParameters, Depends()],
    pseudonyms: Masked = False,
) -> Selection:
    given = {name: value for name, value in vars(wanted).items() if value is not None}
    request.state.subject = chosen = site.library.select(**undeclared(request), **given)
    return chosen.pseudonymised() if pseudonyms else chosen


Chosen = Annotated[Selection, Depends(_selection)]
