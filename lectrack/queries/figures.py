"""How each figure is worked out: a lecture's in SQL, and a group's, with its spread, in NumPy."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import sqlalchemy as sa
from sqlmodel import col, func

from lectrack.geometry import Floats, Ints
from lectrack.queries import rows
from lectrack.storage.tables import Summary, ZoneTime

CAUSES = ("in_view", "out_of_view", "occluded", "cut", "absent", "damaged")
_SUMMED = ("seconds", "exits", "stops", "transitions", "distance", "entropy")
_TIMES = (*CAUSES, "measured", "placed", "stop")

OF_GROUPS: dict[str, Any] = {
    **{name: getattr(Summary, name) for name in _SUMMED},
    **{name: getattr(Summary, f"{name}_seconds") for name in _TIMES},
    "in_metres": sa.case((col(Summary.unit) == "m", 1), else_=0),
}
OF_ZONE_GROUPS: dict[str, Any] = {
    "seconds": ZoneTime.seconds,
    "visits": ZoneTime.visits,
    "placed": Summary.placed_seconds,
}
"""The numbers of each lecture from which groups' figures are made."""


def ratio(part: Any, whole: Any) -> Any:
    return sa.cast(part, sa.Double) / func.nullif(whole, 0, type_=sa.Double)


def of_lecture(unit: str) -> list[Any]:
    """The columns of a `SummaryRow` after those about the lecture, in a table of this unit."""

    def distance_in(unit: str) -> Any:
        return sa.case((col(Summary.unit) == unit, Summary.distance))

    derived = {
        "mean_stop_seconds": ratio(Summary.stop_seconds, Summary.stops),
        "distance": distance_in(unit),
        "speed": ratio(distance_in(unit), Summary.transition_seconds),
        "metres": distance_in("m"),
        "widths": distance_in("frame"),
        "setup": func.nullif(Summary.setup, ""),
    }
    names = rows.SummaryRow.__annotations__
    return [derived[name] if name in derived else getattr(Summary, name) for name in names]


@dataclass(frozen=True)
class Groups:
    """Figures that do not exist are NaN."""

    number: Ints
    """Each lecture's group, from 0."""

    def total(self, values: Floats) -> Floats:
        return np.bincount(self.number, values).astype(float)

    def rate(self, name: str, part: Floats, whole: Floats) -> dict[str, Floats]:
        """Over the group as a whole, and the sample standard deviation of the lectures' own."""
        counts = whole > 0
        with np.errstate(divide="ignore", invalid="ignore"):
            own, lectures = np.where(counts, part / whole, 0), self.total(counts * 1.0)
            apart = np.where(counts, own - (self.total(own) / lectures)[self.number], 0)
            return {
                name: self.total(np.where(counts, part, 0)) / self.total(whole),
                f"{name}_sd": np.sqrt(self.total(apart**2) / (lectures - 1).clip(0)),
            }


def of_groups(groups: Groups, it: Mapping[str, Floats], setups: Ints) -> dict[str, Any]:
    """The figures of `TrendRow`. `setups` numbers each lecture's camera set-up."""
    hours, minutes, placed = it["measured"] / 3600, it["measured"] / 60, ~np.isnan(it["entropy"])
    pairs = np.unique(groups.number[placed] * (setups.max(initial=0) + 1) + setups[placed])
    count = np.bincount(groups.number)
    one_setup = np.bincount(pairs // (setups.max(initial=0) + 1), minlength=len(count)) == 1
    found = {"lectures": count, "hours": groups.total(it["seconds"]) / 3600}
    for name, (part, whole) in {
        **{cause: (it[cause], it["seconds"]) for cause in CAUSES},
        "measured": (it["measured"], it["in_view"]),
        "placed": (it["placed"], it["in_view"]),
        "exits_per_hour": (it["exits"], it["seconds"] / 3600),
        "stops_per_hour": (it["stops"], hours),
        "mean_stop_seconds": (it["stop"], it["stops"]),
        "transitions_per_hour": (it["transitions"], hours),
        "metres_per_minute": (it["distance"], minutes * it["in_metres"]),
        "widths_per_minute": (it["distance"], minutes * (1 - it["in_metres"])),
        "entropy": (it["entropy"], (placed & one_setup[groups.number]) * 1.0),
    }.items():
        found |= groups.rate(name, part, whole)
    return found


def of_zone_groups(groups: Groups, it: Mapping[str, Floats]) -> dict[str, Any]:
    """The figures of `ZoneTrendRow`."""
    return {
        "lectures": np.bincount(groups.number),
        "seconds": groups.total(it["seconds"]),
        "visits": groups.total(it["visits"]).astype(int),
        **groups.rate("share", it["seconds"], it["placed"]),
    }
