"""Writes docs/columns.md: `python -m lectrack.queries.columns > docs/columns.md`."""

from collections.abc import Iterator
from dataclasses import dataclass

from pydantic import TypeAdapter

from lectrack.queries import rows

TABLES = {
    "The lecture": rows.About,
    "Videos": rows.VideoRow,
    "Summaries": rows.SummaryRow,
    "Trends": rows.TrendRow,
    "Absences": rows.AbsenceRow,
    "Zones": rows.ZoneRow,
    "Zone trends": rows.ZoneTrendRow,
    "Heat": rows.HeatCell,
    "Trajectory": rows.Sample,
    "Trajectory of several presenters": rows.PresenterSample,
    "Positions": rows.Position,
    "Moves": rows.MoveRow,
    "Accuracy": rows.AccuracyRow,
    "Rooms": rows.RoomRow,
    "Exclusions and opt-ins": rows.ConsentRow,
    "Audit log": rows.AuditRow,
}


@dataclass(frozen=True)
class Column:
    name: str
    unit: str
    meaning: str


def columns(kind: type) -> Iterator[Column]:
    """Those that a kind of row adds to the one that it extends."""
    for name, schema in TypeAdapter(kind).json_schema()["properties"].items():
        if name in kind.__annotations__:
            unit = schema.get("anyOf", [schema])[0].get("unit", "")
            yield Column(name, unit, schema["description"])


def reference() -> str:
    titles = {kind: title for title, kind in TABLES.items()}
    lines = [
        "# Columns",
        "",
        "Every column that a [query](queries.md) gives, with its unit. An empty cell is a figure",
        "that does not exist, and never a zero. `/openapi.json` has the same definitions.",
    ]
    for title, kind in TABLES.items():
        about = " ".join(str(kind.__doc__).split())
        if base := titles.get(kind.__bases__[0]):
            anchor = base.lower().replace(" ", "-")
            about += f" It starts with the columns of [{base.lower()}](#{anchor})."
        lines += ["", f"## {title}", "", about, "", "| Column | Unit | Meaning |", "|---|---|---|"]
        lines += [f"| `{it.name}` | {it.unit} | {it.meaning} |" for it in columns(kind)]
    return "\n".join(lines)


if __name__ == "__main__":
    print(reference())
