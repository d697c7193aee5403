"""A report on some lectures: one page that needs no other file, and its figures as SVG."""

import io
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

from lectrack import __version__
from lectrack.errors import InputError
from lectrack.queries import Lecture, Library, Selection, Table, rows
from lectrack.queries.filter import UNNAMED
from lectrack.reports import charts
from lectrack.reports.series import Chart, over_time
from lectrack.reports.templating import environment
from lectrack.storage.names import LABELS

MOST_ROWS = 300
"""Lectures, or one lecture's stops, that the page lists."""
CHARTED = ("in_view", "metres_per_minute", "widths_per_minute", "stops_per_hour")

_templates = environment()


def chart_svg(chart: Chart) -> str:
    return _figure("lines", chart)


@dataclass(frozen=True)
class Report:
    """It holds no picture from a recording."""

    library: Library
    chosen: Selection

    @cached_property
    def lectures(self) -> Table[rows.SummaryRow]:
        if not (found := self.chosen.summaries("newest", MOST_ROWS)):
            raise InputError("no tracked lecture matches, so there is nothing to report")
        return found

    @property
    def title(self) -> str:
        wanted, pseudonyms = self.chosen.filter, self.chosen.pseudonyms
        if wanted.video:
            return self.lectures[0].name
        names = [
            f"No {label}"
            if name == UNNAMED
            else (pseudonyms and pseudonyms.of(label, name)) or name
            for label in ("teacher", "course", "room")
            if (name := getattr(wanted, label))
        ]
        cells = (f"{name} {value}" for name, value in wanted.cells.items())
        return ", ".join((*names, *cells)) or (
            "Some lectures" if wanted.narrows else "All lectures"
        )

    @cached_property
    def figures(self) -> dict[str, str]:
        """Each as the text of an SVG file, by the file's stem."""
        found = {}
        if self.chosen.filter.video:
            track, places = self._lecture.track, self._lecture.places
            found["timeline"] = _figure("timeline", charts.timeline(track, places), track.duration)
        for chart, name in self._charts:
            if len(chart.days) > 1:
                found[name] = chart_svg(chart)
        if zones := self._zones:
            found["zones"] = _figure("zone_bars", list(zones))
        setup = next(iter(self.chosen.setups()), None)
        if member := next((it for it in self.lectures if setup and it.setup == setup), None):
            spots = charts.heat_spots(self.chosen.heat_grid(setup))
            found["heat-map"] = _figure("heat_map", spots, self.library.by_id(member.video).layout)
        return found

    def page(self) -> str:
        lectures, whole = self.lectures, self.chosen.trends()
        stops = (
            [it for it in self._lecture.moves() if it.kind == "stop"]
            if self.chosen.filter.video
            else []
        )
        noted: list[Any] = [whole, self._zones, self.chosen.heat(), *(it for it, _ in self._charts)]
        notes = [note for it in noted for note in it.notes]
        return _templates.get_template("report.html").render(
            title=self.title,
            whole=whole[0],
            dates=self.chosen.dates(),
            lectures=lectures,
            labels=[it for it in LABELS if len({getattr(row, it) for row in lectures}) > 1],
            stops=stops[:MOST_ROWS],
            figures=self.figures,
            notes=list(dict.fromkeys(notes)),
            rules=self.library.archive.settings,
            made=date.today(),
            version=__version__,
        )

    def zip(self) -> bytes:
        """The page and its figures."""
        stream = io.BytesIO()
        with ZipFile(stream, "w", ZIP_DEFLATED) as files:
            files.writestr("report.html", self.page())
            for name, svg in self.figures.items():
                files.writestr(f"{name}.svg", svg)
        return stream.getvalue()

    @cached_property
    def _lecture(self) -> Lecture:
        """As the teacher who was asked for gave it."""
        lecture = self.library.by_id(self.lectures[0].video)
        return lecture.given_by(self.chosen.filter.named_teacher)

    @cached_property
    def _zones(self) -> Table[rows.ZoneTrendRow]:
        return self.chosen.zone_trends()

    @cached_property
    def _charts(self) -> list[tuple[Chart, str]]:
        """A teacher's report compares their courses, and a course's its teachers."""
        wanted = self.chosen.filter
        by = "course" if not wanted.course else "all" if wanted.teacher else "teacher"
        measures = () if wanted.video else CHARTED
        return [(over_time(self.chosen, by, it), it.replace("_", "-")) for it in measures]


def _figure(macro: str, *arguments: Any) -> str:
    return str(getattr(_templates.get_template("figures.html").module, macro)(*arguments)).strip()
