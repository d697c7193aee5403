"""The rows that queries answer with.

Each column is defined here and nowhere else: the OpenAPI description and docs/columns.md are made
from these docstrings and units.
"""

from dataclasses import dataclass, is_dataclass
from datetime import datetime
from typing import Annotated, Any

from pydantic import ConfigDict, Field, GetJsonSchemaHandler, TypeAdapter


def _in(unit: str) -> Any:
    return Field(json_schema_extra={"unit": unit})


Seconds = Annotated[float, _in("s")]
Moment = Annotated[float, _in("s from the first frame")]
Pixels = Annotated[float, _in("px")]
Metres = Annotated[float, _in("m")]
Widths = Annotated[float, _in("widths of the room's picture")]
InUnit = Annotated[float, _in("see unit")]
Chance = Annotated[float, _in("probability")]
OfClass = Annotated[float, _in("share of the class's length")]
OfView = Annotated[float, _in("share of the time in view")]
OfPlaced = Annotated[float, _in("share of the placed time")]
OfFrame = Annotated[float, _in("fraction of the frame")]
OfPicture = Annotated[float, _in("fraction of the room's picture")]
Hourly = Annotated[float, _in("per hour of class")]
MeasuredHourly = Annotated[float, _in("per measured hour")]
MetresPace = Annotated[float, _in("m per measured minute")]
WidthsPace = Annotated[float, _in("widths per measured minute")]
Bits = Annotated[float, _in("bits")]


class Described:
    __pydantic_config__ = ConfigDict(use_attribute_docstrings=True)

    @classmethod
    def __get_pydantic_json_schema__(cls, core: Any, handler: GetJsonSchemaHandler) -> Any:
        """Pydantic reads only a dataclass's own docstrings, and not those that it inherits."""
        schema = handler.resolve_ref_schema(handler(core))
        if is_dataclass(base := cls.__bases__[0]):
            schema["properties"] |= TypeAdapter(base).json_schema()["properties"]
        return schema


@dataclass(frozen=True)
class About(Described):
    """The lecture that a row is about."""

    video: str
    """The lecture's id."""
    name: str
    """Its title, or its file's name."""
    course: str | None
    """Its course."""
    room: str | None
    """Its room."""
    teacher: str | None
    """Its teacher. Several are joined by a semicolon."""
    recorded_at: datetime
    """When it was recorded, on the classroom's clock."""
    dated: bool
    """False if that is only when its file was modified."""


@dataclass(frozen=True)
class VideoRow(About):
    """A lecture and its job."""

    state: str | None
    """The job's: queued, running, done or failed."""
    progress: Annotated[float, _in("share of the work")] | None
    """How far the job is."""
    cause: str | None
    """Why the last attempt failed, or what was wrong with one that succeeded."""
    seconds: Seconds | None
    """The length of the class."""
    in_view: OfClass | None
    """Time with a box."""
    exits: int | None
    """How often the teacher left across the picture's edge."""
    uncertain_seconds: Seconds | None
    """Time with a box scored below 0.6."""
    confidence: Chance | None
    """How sure the result is as a whole."""
    presenters: int | None
    """How many were tracked."""
    other_seconds: Seconds | None
    """For how long somebody who was not tracked held the front, if that was long."""
    source: str | None
    """The recording's path or address."""
    class_start: Moment | None
    """When the class began."""
    class_end: Moment | None
    """When it ended."""
    flags: str | None
    """Which of empty, silent, black and frozen the recording is."""


@dataclass(frozen=True)
class SummaryRow(About):
    """One lecture's figures, over the time of the class."""

    seconds: Seconds
    """The length of the class. The next six columns add up to it."""
    in_view_seconds: Seconds
    """Time with a box."""
    out_of_view_seconds: Seconds
    """Time after leaving across the picture's edge."""
    occluded_seconds: Seconds
    """Time after vanishing inside the picture."""
    cut_seconds: Seconds
    """Time in which the recording shows something else."""
    absent_seconds: Seconds
    """Time before appearing in a shot, with no teacher, or marked absent in review."""
    damaged_seconds: Seconds
    """Time that is damaged or frozen, and so unknown."""
    uncertain_seconds: Seconds
    """Time with a box scored below 0.6."""
    panning_seconds: Seconds
    """Time in which the camera moves."""
    measured_seconds: Seconds
    """The time in view on which stops, transitions and distance rest."""
    exits: int
    """How often the teacher left across the picture's edge, except at the end."""
    occlusions: int
    """How often they vanished inside the picture."""
    cuts: int
    """How often the recording cut away from them."""
    stops: int
    """How often they stood for stop_seconds (the setting) or longer."""
    stop_seconds: Seconds
    """The stops' total length."""
    mean_stop_seconds: Seconds | None
    """Their mean length."""
    longest_stop_seconds: Seconds
    """The longest one's."""
    transitions: int
    """The walks between stops."""
    transition_seconds: Seconds
    """Their total length, each from its first step to its last."""
    distance: InUnit | None
    """The path walked. In a table that has any lecture in metres, it is empty for the others."""
    speed: Annotated[float, _in("unit per s")] | None
    """The distance over the transitions' length."""
    unit: str
    """The lecture's: m, or frame for widths of the room's picture."""
    entropy: Bits | None
    """Of the heat map: 0 for one cell, 9.17 for all evenly."""
    metres: Metres | None
    """The path walked, if the room has a floor."""
    widths: Widths | None
    """The path walked, if it has none."""
    placed_seconds: Seconds
    """The time in view with a place in the room. Zones, the heat map and entropy rest on it."""
    setup: str | None
    """An id that the lectures of one camera set-up share."""


@dataclass(frozen=True)
class TrendRow(Described):
    """A group of lectures. Every second weighs the same. Each key of the grouping also has a
    column of its own name."""

    group: str | None
    """The value of the first key. It is empty for the lectures that have none."""
    lectures: int
    """How many are in the group."""
    hours: Annotated[float, _in("h")]
    """Their classes' total length."""
    in_view: OfClass | None
    """Time with a box. It adds up to 1 with the next four and damaged."""
    out_of_view: OfClass | None
    """Time after leaving across the picture's edge."""
    occluded: OfClass | None
    """Time after vanishing inside the picture."""
    cut: OfClass | None
    """Time in which the recording shows something else."""
    absent: OfClass | None
    """Time before appearing in a shot, with no teacher, or marked absent."""
    measured: OfView | None
    """Time on which stops, transitions and distance rest."""
    exits_per_hour: Hourly | None
    """Exits."""
    stops_per_hour: MeasuredHourly | None
    """Stops."""
    mean_stop_seconds: Seconds | None
    """The mean length of all stops."""
    transitions_per_hour: MeasuredHourly | None
    """Transitions."""
    metres_per_minute: MetresPace | None
    """The path walked, in the lectures that are measured in metres."""
    widths_per_minute: WidthsPace | None
    """The path walked, in the others."""
    entropy: Bits | None
    """The mean of the lectures' entropies. It is empty unless all are of one camera set-up."""
    damaged: OfClass | None
    """Time that is damaged or frozen."""
    placed: OfView | None
    """Time with a place in the room."""
    in_view_sd: OfClass | None
    """The sample standard deviation between lectures. Like all those below, it takes two."""
    cut_sd: OfClass | None
    """The same, of cut."""
    exits_per_hour_sd: Hourly | None
    """The same, of exits_per_hour."""
    stops_per_hour_sd: MeasuredHourly | None
    """The same, of stops_per_hour."""
    mean_stop_seconds_sd: Seconds | None
    """The same, of mean_stop_seconds."""
    transitions_per_hour_sd: MeasuredHourly | None
    """The same, of transitions_per_hour."""
    metres_per_minute_sd: MetresPace | None
    """The same, of metres_per_minute."""
    widths_per_minute_sd: WidthsPace | None
    """The same, of widths_per_minute."""
    entropy_sd: Bits | None
    """The same, of entropy."""


@dataclass(frozen=True)
class AbsenceRow(About):
    """A stretch of the class in which the teacher is not seen."""

    cause: str
    """out_of_view, occluded, cut or absent."""
    start: Moment
    """When it begins."""
    end: Moment
    """When it ends."""
    seconds: Seconds
    """Its length."""


@dataclass(frozen=True)
class ZoneRow(About):
    """A lecture's time in one zone."""

    zone: str
    """The zone's name."""
    seconds: Seconds
    """Time with the feet in its polygon."""
    share: OfPlaced | None
    """That time. Zones that cover the picture without overlapping add up to 1."""
    visits: int
    """Stays of at least 1 s. Leaving the zone or the picture for 1 s ends one."""
    placed_seconds: Seconds
    """The lecture's time with a place in the room."""


@dataclass(frozen=True)
class ZoneTrendRow(Described):
    """A group's time in the zones of one name. Each key also has a column of its own name."""

    group: str | None
    """The value of the first key."""
    zone: str
    """The zone's name."""
    lectures: int
    """How many of the group's lectures have such a zone."""
    seconds: Seconds
    """Time with the feet in it."""
    share: OfPlaced | None
    """That time, in those lectures."""
    visits: int
    """Stays of at least 1 s."""
    share_sd: OfPlaced | None
    """The sample standard deviation of the lectures' shares."""


@dataclass(frozen=True)
class HeatCell(Described):
    """A cell of a 32 by 18 grid over the picture of one camera set-up."""

    x: OfPicture
    """Its centre, from the left."""
    y: OfPicture
    """Its centre, from the top."""
    seconds: Seconds
    """Time with the feet in it."""


@dataclass(frozen=True)
class Sample(Described):
    """One frame, as in a track CSV. Pixels are those that a player shows."""

    frame: int
    """Its number, from 0."""
    time: Moment
    """When it is shown, or the time of the sample."""
    state: str
    """observed, interpolated, out_of_view, occluded, cut, absent or damaged."""
    x: Pixels | None
    """The box's left edge."""
    y: Pixels | None
    """Its top edge."""
    w: Pixels | None
    """Its width."""
    h: Pixels | None
    """Its height."""
    score: Chance | None
    """That the box is on the presenter."""


@dataclass(frozen=True)
class Position(Sample):
    """A frame, with where the teacher stands."""

    feet_x: OfFrame | None
    """The bottom centre of the box, from the left. It moves with the camera."""
    feet_y: OfFrame | None
    """The same, from the top."""
    floor_x: Metres | None
    """The feet along the first side of the room's floor rectangle."""
    floor_y: Metres | None
    """The feet along its second side."""
    zones: str | None
    """The zones that hold the feet, joined by a semicolon."""
    shot: int
    """Counts up at each cut."""
    panning: bool
    """Whether the camera moves."""
    room_x: OfPicture | None
    """The feet, from the left. It holds through pans, and is empty where registration failed."""
    room_y: OfPicture | None
    """The same, from the top."""


@dataclass(frozen=True)
class PresenterSample(Sample):
    """A frame of a lecture with several presenters, for one of them."""

    presenter: int
    """Their number, from 1."""


@dataclass(frozen=True)
class PresenterPosition(Position):
    """A position in a lecture with several presenters."""

    presenter: int
    """Their number, from 1."""


@dataclass(frozen=True)
class MoveRow(Described):
    """A stop, or a transition from one to the next."""

    kind: str
    """stop or transition."""
    start: Moment
    """When it begins."""
    end: Moment
    """When it ends."""
    seconds: Seconds
    """Its length."""
    distance: InUnit
    """The path walked; 0 for a stop."""
    unit: str
    """m, or frame for widths of the room's picture."""
    room_x: OfPicture | None
    """A stop's median place, from the left."""
    room_y: OfPicture | None
    """The same, from the top."""
    floor_x: Metres | None
    """That place along the first side of the floor rectangle."""
    floor_y: Metres | None
    """That place along its second side."""
    zones: str | None
    """The zones that hold that place."""


@dataclass(frozen=True)
class AccuracyRow(About):
    """A track scored against truth."""

    truth: str
    """file, or review for what was confirmed there."""
    track: str
    """current, or uncorrected for the track before the first correction."""
    et: int
    """Error times: the runs of wrong frames."""
    ed: Seconds
    """Error duration: their total length."""
    td: Seconds
    """Tracking delay: the time to find the teacher after each return, summed."""
    covered: Annotated[float, _in("share of the video's length")]
    """The time that the truth labels."""


@dataclass(frozen=True)
class RoomRow(Described):
    """A room."""

    name: str
    """Its name."""
    lectures: int
    """How many are filed under it."""
    zones: int
    """How many are drawn."""
    has_floor: bool
    """Whether it has a floor rectangle, and so metres."""
    latest: str | None
    """The id of its latest tracked lecture."""


@dataclass(frozen=True)
class ConsentRow(Described):
    """A name that is excluded, or opted in."""

    label: str
    """teacher, course or room."""
    name: str
    """As it was given."""
    since: datetime
    """When it was listed."""


@dataclass(frozen=True)
class AuditRow(Described):
    """Something that was done."""

    at: datetime
    """When, on the classroom's clock."""
    who: str
    """A user, a token, the user of a command, or retention."""
    action: str
    """Such as watched, exported, corrected, excluded or deleted."""
    what: str | None
    """More exactly."""
    lecture: str | None
    """Its name, if it was done to one lecture."""
    video: str | None
    """That lecture's id."""
