"""The rows that queries answer with. Times are seconds from a video's first frame."""

from dataclasses import dataclass
from datetime import datetime


@dataclass(frozen=True)
class About:
    """The lecture that a row is about. Unless it is `dated`, its time is only its file's."""

    video: str
    name: str
    course: str | None
    room: str | None
    teacher: str | None
    recorded_at: datetime
    dated: bool


@dataclass(frozen=True)
class VideoRow(About):
    """A video and its job. `in_view` is a share of `seconds`, the length of the class.
    `other_seconds` is for how long somebody who was not tracked held the front. `source` is
    the recording's path or address."""

    state: str | None
    progress: float | None
    cause: str | None
    seconds: float | None
    in_view: float | None
    exits: int | None
    uncertain_seconds: float | None
    confidence: float | None
    presenters: int | None
    other_seconds: float | None
    source: str | None
    class_start: float | None
    class_end: float | None
    flags: str | None


@dataclass(frozen=True)
class SummaryRow(About):
    """One lecture's figures. `distance` is in `unit`: "m", or "frame" for widths of the frame."""

    seconds: float
    in_view_seconds: float
    out_of_view_seconds: float
    occluded_seconds: float
    cut_seconds: float
    absent_seconds: float
    damaged_seconds: float
    uncertain_seconds: float
    panning_seconds: float
    measured_seconds: float
    exits: int
    occlusions: int
    cuts: int
    stops: int
    stop_seconds: float
    mean_stop_seconds: float | None
    longest_stop_seconds: float
    transitions: int
    transition_seconds: float
    distance: float
    speed: float | None
    unit: str
    entropy: float | None


@dataclass(frozen=True)
class TrendRow:
    """A group of lectures. `in_view` to `absent` are shares of its time, `measured` of the time
    in view. Stops, transitions and distances are rates over the measured time."""

    group: str | None
    lectures: int
    hours: float
    in_view: float | None
    out_of_view: float | None
    occluded: float | None
    cut: float | None
    absent: float | None
    measured: float | None
    exits_per_hour: float | None
    stops_per_hour: float | None
    mean_stop_seconds: float | None
    transitions_per_hour: float | None
    metres_per_minute: float | None
    widths_per_minute: float | None
    entropy: float | None


@dataclass(frozen=True)
class AbsenceRow(About):
    """A stretch in which the teacher is not seen."""

    cause: str
    start: float
    end: float
    seconds: float


@dataclass(frozen=True)
class ZoneRow(About):
    """A lecture's time in one zone. `share` is of the time in view."""

    zone: str
    seconds: float
    share: float | None
    visits: int


@dataclass(frozen=True)
class ZoneTrendRow:
    """A group's time in the zones of one name. `share` is of the time in view."""

    group: str | None
    zone: str
    lectures: int
    seconds: float
    share: float | None
    visits: int


@dataclass(frozen=True)
class HeatCell:
    """The time spent in the cell that is centred on `x` and `y`, as fractions of the frame."""

    x: float
    y: float
    seconds: float


@dataclass(frozen=True)
class Sample:
    """One frame, as in a track CSV. The box is in the pixels that a player shows."""

    frame: int
    time: float
    state: str
    x: float | None
    y: float | None
    w: float | None
    h: float | None
    score: float | None


@dataclass(frozen=True)
class Position(Sample):
    """A frame, with the feet as fractions of the frame and, where known, on the floor in metres.
    Positions compare only within a `shot`, and not while `panning`."""

    feet_x: float | None
    feet_y: float | None
    floor_x: float | None
    floor_y: float | None
    zones: str | None
    shot: int
    panning: bool


@dataclass(frozen=True)
class PresenterSample(Sample):
    """A frame of a lecture with several presenters, for one of them."""

    presenter: int


@dataclass(frozen=True)
class PresenterPosition(Position):
    presenter: int


@dataclass(frozen=True)
class MoveRow:
    """A stop, or a transition from one to the next."""

    kind: str
    start: float
    end: float
    seconds: float
    distance: float
    unit: str


@dataclass(frozen=True)
class AccuracyRow(About):
    """A track scored against truth: a "file", or what was confirmed in "review". `track` is
    "current" or "uncorrected". The figures rest on the share `covered` of the video."""

    truth: str
    track: str
    et: int
    ed: float
    td: float
    covered: float


@dataclass(frozen=True)
class RoomRow:
    name: str
    lectures: int
    zones: int
    has_floor: bool
    latest: str | None
