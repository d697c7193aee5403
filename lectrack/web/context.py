"""What request handlers are given."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import Depends, Path, Query, Request

from lectrack.queries import Lecture, Library, Selection
from lectrack.queries.filter import Filter
from lectrack.web.background import BackgroundJobs
from lectrack.web.playback import Playbacks


@dataclass(frozen=True)
class Site:
    library: Library
    background: BackgroundJobs
    playbacks: Playbacks


async def _site(request: Request) -> Site:
    site: Site = request.app.state.site
    return site


TheSite = Annotated[Site, Depends(_site)]


def _lecture(site: TheSite, id: Annotated[str, Path(pattern=r"^[\w-]{1,64}$")]) -> Lecture:
    return site.library.by_id(id)


AnyLecture = Annotated[Lecture, Depends(_lecture)]


Presenter = Annotated[int | None, Query(description="One of several presenters, from 1.")]


def _tracked(lecture: AnyLecture, presenter: Presenter = None) -> Lecture:
    lecture.check_tracked()
    return lecture.presenter(presenter)


Tracked = Annotated[Lecture, Depends(_tracked)]


def _selection(site: TheSite, wanted: Annotated[Filter, Depends()]) -> Selection:
    return site.library.select(**vars(wanted))


Chosen = Annotated[Selection, Depends(_selection)]
