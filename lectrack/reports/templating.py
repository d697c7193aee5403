"""Templates in which everything is escaped."""

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined

from lectrack.analytics.occupancy import HEAT_SHAPE
from lectrack.reports import charts, wording


def environment(*packages: str) -> Environment:
    """With the templates of these packages, and the figures' macros."""
    templates = Environment(
        loader=ChoiceLoader([PackageLoader(it) for it in (*packages, "lectrack.reports")]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    templates.filters.update(wording.FILTERS)
    templates.globals.update(
        STATES=wording.STATES, HEAT_SHAPE=HEAT_SHAPE, scale_steps=charts.scale_steps
    )
    return templates
