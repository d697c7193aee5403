"""A measure over time, with a series for each group."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import date
from typing import Literal

from lectrack.queries import Selection
from lectrack.reports.charts import scale_steps

COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#8c6bb1", "#7f7f7f")
"""A chart has as many series at most. People who are colour-blind tell these apart."""
DASHES = ("none", "7 3", "2 3", "9 3 2 3")
MOST_POINTS = 100
"""Unless a period is chosen, days give way to weeks, and weeks to months, at about this many."""
MOST_TICKS = 6

Period = Literal["day", "week", "month"]


@dataclass(frozen=True)
class Measure:
    title: str
    unit: str = ""
    factor: float = 1


MEASURES = {
    "in_view": Measure("Time in view", "%", 100),
    "cut": Measure("Time cut away", "%", 100),
    "exits_per_hour": Measure("Exits an hour"),
    "stops_per_hour": Measure("Stops an hour"),
    "mean_stop_seconds": Measure("Mean stop", " s"),
    "metres_per_minute": Measure("Metres a minute", " m"),
    "widths_per_minute": Measure("Picture widths a minute"),
    "entropy": Measure("Occupancy entropy", " bits"),
    "lectures": Measure("Lectures"),
}


@dataclass(frozen=True)
class Point:
    day: date
    value: float
    spread: float | None
    lectures: int


@dataclass(frozen=True)
class Series:
    name: str
    colour: str
    dash: str
    points: list[Point]


@dataclass(frozen=True)
class Chart:
    measure: Measure
    period: Period
    series: list[Series]
    notes: tuple[str, ...]

    @property
    def title(self) -> str:
        return f"{self.measure.title}, by {self.period}"

    @property
    def days(self) -> list[date]:
        return sorted({point.day for it in self.series for point in it.points})

    @property
    def steps(self) -> list[float]:
        points = [point for it in self.series for point in it.points]
        highest = max((it.value + (it.spread or 0) for it in points), default=0)
        return scale_steps(min(highest, 100) if self.measure.unit == "%" else highest)

    def places(self) -> dict[date, float]:
        """How far across each day lies, in percent."""
        days = self.days
        span = (days[-1] - days[0]).days if days else 0
        return {it: 5 + 88 * (it - days[0]).days / span if span else 50 for it in days}

    def ticks(self) -> dict[float, str]:
        found: dict[float, str] = {}
        for day, place in self.places().items():
            if place - max(found, default=-100) >= 90 / MOST_TICKS:
                found[place] = self.label(day)
        return found

    def label(self, day: date) -> str:
        return f"{day:%b %Y}" if self.period == "month" else f"{day.day} {day:%b %Y}"


def over_time(chosen: Selection, by: str, measure: str, period: Period | None = None) -> Chart:
    """Of the groups with the most lectures. `by` may be "all"."""
    period, how = period or _fitting_period(chosen), MEASURES[measure]
    rows = chosen.trends(by, period, largest=None if by == "all" else len(COLOURS))
    points: dict[str, list[Point]] = defaultdict(list)
    for row in rows.to_dicts():
        own = points["All lectures" if by == "all" else row[by] or f"No {by}"]
        if (value := row[measure]) is not None:
            day, spread = date.fromisoformat(f"{row[period]}-01"[:10]), row.get(f"{measure}_sd")
            spread = spread and spread * how.factor
            own.append(Point(day, value * how.factor, spread, row["lectures"]))
    series = [
        Series(name, COLOURS[number], DASHES[number % len(DASHES)], points[name])
        for number, name in enumerate(points)  # A group keeps its colour from chart to chart.
        if points[name]
    ]
    return Chart(how, period, series, rows.notes)


def _fitting_period(chosen: Selection) -> Period:
    first, last = chosen.dates()
    days = (last - first).days if first and last else 0
    return "day" if days < MOST_POINTS else "week" if days < 7 * MOST_POINTS else "month"
