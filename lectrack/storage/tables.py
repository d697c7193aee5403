"""The catalog's tables. Changing one takes a migration: see `lectrack.storage.migrations`."""

from datetime import UTC, datetime
from enum import StrEnum
from typing import Any

from pydantic import NaiveDatetime
from sqlalchemy import event, text
from sqlmodel import JSON, Column, Field, Index, SQLModel, col

from lectrack.storage.text import search_text, sort_key

SQLModel.metadata.naming_convention = {
    "pk": "pk_%(table_name)s",
    "fk": "fk_%(table_name)s_%(column_0_name)s",
    "uq": "uq_%(table_name)s_%(column_0_name)s",
    "ix": "ix_%(column_0_label)s",
}


MAX_SORT_NAME = 500
"""Characters. PostgreSQL indexes only so much."""


def utc_now() -> datetime:
    return datetime.now(UTC)


def _part_of(parent: str, **options: Any) -> Any:
    return Field(foreign_key=f"{parent}.id", ondelete="CASCADE", **options)


class Video(SQLModel, table=True):
    """A lecture: one file's content, under however many names, or several files' together."""

    # SQLite would take a whole index for a quick way to the rows in which it is null: nearly all.
    __table_args__ = (
        Index(
            "ix_video_superseded_by", "superseded_by", sqlite_where=text("superseded_by NOT NULL")
        ),
    )

    id: str = Field(primary_key=True)
    """The start of the SHA-256 of what is tracked."""
    name: str = Field(index=True)
    uri: str | None
    """The path or s3:// address of its first file. None once that holds other content."""
    listing: dict[str, Any] | None = Field(default=None, sa_column=Column(JSON(none_as_null=True)))
    """Its files and what their platform says, unless it is a lone file. See `ingest.lectures`."""
    superseded_by: str | None = None
    """The lecture of which it turned out to be a part, a view or an earlier version."""
    course: str | None = Field(default=None, index=True)
    room: str | None = Field(default=None, index=True)
    teacher: str | None = Field(default=None, index=True)
    """Several are joined by "; ", and have a `CoTeacher` row each. See `names.update_video`."""
    recorded_at: NaiveDatetime = Field(index=True)
    """On the classroom's clock. The file's modification time unless `dated`."""
    dated: bool = False
    truth_key: str | None = None
    """The object that holds the truth file given for this video, as it was given."""
    added_at: datetime = Field(default_factory=utc_now)
    missing_since: datetime | None = None
    """When a night first found its recording gone. It is kept only if retention needs it."""
    edited: list[str] = Field(default_factory=list, sa_type=JSON)
    """The fields that a person has set. No manifest, pattern or platform changes those."""
    words: str = ""
    sort_name: str = Field(default="", index=True)
    """These two follow its names, for searching and sorting."""


@event.listens_for(Video, "before_insert")
@event.listens_for(Video, "before_update")
def _index_names(_mapper: object, _connection: object, video: Video) -> None:
    video.words = search_text(video.name, video.course, video.room, video.teacher)
    video.sort_name = sort_key(video.name)[:MAX_SORT_NAME]


def is_listed() -> Any:
    """Holds for the lectures that count. The others are found only by their id."""
    return col(Video.uri).is_not(None) & col(Video.superseded_by).is_(None)


class CoTeacher(SQLModel, table=True):
    """One of a lecture's several teachers."""

    __tablename__ = "co_teacher"

    video_id: str = _part_of("video", primary_key=True)
    name: str = Field(primary_key=True, index=True)
    presenter: int | None = None
    """Whose track is theirs, once a reviewer has said so."""


class ManifestCell(SQLModel, table=True):
    """A lecture's value in one of the manifest's own columns, such as a cohort."""

    __tablename__ = "manifest_cell"
    __table_args__ = (Index("ix_manifest_cell_name_value", "name", "value"),)

    video_id: str = _part_of("video", primary_key=True)
    name: str = Field(primary_key=True)
    value: str


class Source(SQLModel, table=True):
    """A file that has been read, so that it need not be read again until it changes."""

    uri: str = Field(primary_key=True)
    stamp: str
    """Changes when the file does: its size, and its modification time or ETag."""
    digest: str = Field(index=True)
    video_id: str | None = Field(foreign_key="video.id", ondelete="SET NULL", index=True)
    """None when the video was deleted, which keeps the nightly run from bringing it back."""


class JobState(StrEnum):
    QUEUED = "queued"
    RUNNING = "running"
    DONE = "done"
    FAILED = "failed"


UNFINISHED = (JobState.QUEUED, JobState.RUNNING)


class Job(SQLModel, table=True):
    """A video's place in the queue. Queueing it again reuses the row."""

    video_id: str = _part_of("video", primary_key=True)
    state: str = Field(default=JobState.QUEUED, index=True)
    attempts: int = 0
    failures: int = 0
    """Attempts that have failed since the last checkpoint. `max_attempts` limits these."""
    progress: float = 0.0
    cause: str | None = None
    """Why the last attempt failed."""
    transient_failure: bool = False
    """The cause lies outside the recording, so the next night tries again."""
    detector: str | None = None
    """In place of the worker's own."""
    sighting: list[float] | None = Field(default=None, sa_type=JSON)
    """Time, x, y, w and h, from `--at` and `--box`."""
    presenters: int | None = None
    """From `--presenters`, in place of the worker's own setting."""
    export_only: bool = False
    """The result is stored, and only its exports are still to be written."""
    due_at: datetime = Field(default_factory=utc_now)
    """When a worker may next take the job: the end of its back-off, or of its lease."""
    lease: str | None = None
    """The running attempt's token. Only its holder can change the job or publish."""
    worker: str | None = None
    checkpoint_key: str | None = None
    untidy: bool = False
    """An attempt may have left objects that no row names."""
    finished_at: datetime | None = Field(default=None, index=True)


class Run(SQLModel, table=True):
    """A video's current result. The next one replaces it in a single transaction."""

    id: str = Field(primary_key=True)
    video_id: str = _part_of("video", unique=True)
    finished_at: datetime = Field(default_factory=utc_now, index=True)
    wall_seconds: float
    """What the attempt that finished it took."""
    width: int
    height: int
    frames: int
    duration: float
    coverage: float
    """Like the tracklets, it is the first presenter's."""
    partial: bool
    presenters: int = 1
    confidence: float | None = None
    other_seconds: float = 0.0
    class_start: float | None = None
    class_end: float | None = None
    flags: str | None = None
    """Such as "empty, black"."""
    track_key: str
    """The object that holds the trajectory, as Parquet."""
    track_bytes: int | None = None
    """Its size, by which a night finds that it is damaged. None until it has been measured."""
    settings: dict[str, Any] = Field(default_factory=dict, sa_type=JSON)
    versions: dict[str, str] = Field(default_factory=dict, sa_type=JSON)


class Tracklet(SQLModel, table=True):
    """Frames `first` to `stop - 1`, in which the teacher is in view without a break."""

    run_id: str = _part_of("run", primary_key=True)
    first: int = Field(primary_key=True)
    stop: int
    start: float
    end: float
    score: float


class Event(SQLModel, table=True):
    """Frames `first` to `stop - 1` of the class, in which a presenter has no box."""

    __table_args__ = (Index("ix_event_seconds_cause", "seconds", "cause"),)

    run_id: str = _part_of("run", primary_key=True)
    presenter: int = Field(default=1, primary_key=True)
    first: int = Field(primary_key=True)
    stop: int
    start: float
    end: float
    seconds: float
    cause: str
    """A `State` label. "damaged" is a gap in the recording, and no absence."""


class Metrics(SQLModel, table=True):
    """A run scored against truth. Without truth there is no row."""

    run_id: str = _part_of("run", primary_key=True)
    et: int
    ed: float
    td: float
    returns: int
    iou: float | None
    covered: float


class Summary(SQLModel, table=True):
    """The analytics of a video's current run, as `lectrack.analytics` defines them."""

    video_id: str = _part_of("video", primary_key=True)
    presenter: int = Field(default=1, primary_key=True)
    layout_key: str
    setup: str = ""
    """See `Placement`."""
    unit: str
    seconds: float
    in_view_seconds: float
    measured_seconds: float
    placed_seconds: float = 0.0
    panning_seconds: float
    out_of_view_seconds: float
    occluded_seconds: float
    cut_seconds: float
    absent_seconds: float
    damaged_seconds: float
    stop_seconds: float
    longest_stop_seconds: float
    transition_seconds: float
    uncertain_seconds: float
    distance: float
    entropy: float | None
    exits: int
    occlusions: int
    cuts: int
    stops: int
    transitions: int


class HeatMap(SQLModel, table=True):
    """Apart from `Summary`, to keep the rows that trends scan small."""

    __tablename__ = "heat_map"

    video_id: str = _part_of("video", primary_key=True)
    presenter: int = Field(default=1, primary_key=True)
    cells: bytes


class ZoneTime(SQLModel, table=True):
    __tablename__ = "zone_time"

    video_id: str = _part_of("video", primary_key=True)
    presenter: int = Field(default=1, primary_key=True)
    zone: str = Field(primary_key=True)
    seconds: float
    visits: int


class Placement(SQLModel, table=True):
    """Where a result's panorama lies on the picture of a camera set-up. See `storage.setups`."""

    video_id: str = _part_of("video", primary_key=True)
    run_id: str
    room: str | None = Field(index=True)
    setup: str
    pose: list[float] = Field(sa_type=JSON)
    aspect: float
    """The picture's height, in widths."""
    fixed: bool


class Room(SQLModel, table=True):
    """Read and written through `lectrack.storage.rooms`."""

    name: str = Field(primary_key=True)
    profile: dict[str, Any] = Field(sa_type=JSON)
    layout_key: str
    setup: str | None = None
    """The camera set-up on whose picture it was drawn, unless it was given as numbers."""
    imported: str | None = None
    """A digest of what the rooms file last said, so that only an edit of it undoes a drawing."""


class Correction(SQLModel, table=True):
    """What a reviewer said of a video. It guides every later run."""

    id: int | None = Field(default=None, primary_key=True)
    video_id: str = _part_of("video", index=True)
    kind: str
    """Either "sighting", with a box at `start`, or "absence", from `start` to `end`."""
    start: float
    end: float
    x: float | None = None
    y: float | None = None
    w: float | None = None
    h: float | None = None
    replace: bool = False
    """The sighting replaces lectrack's own choice, rather than adding to it."""
    presenter: int = 1
    person: list[float] | None = Field(default=None, sa_type=JSON)
    """The box of whoever was clicked."""
    fault: str | None = None
    """Why tracking had to pass it over."""
    effect: dict[str, float] | None = Field(default=None, sa_type=JSON)
    """The seconds that the run after it "added", "removed" and "moved" to another person."""
    removed: bool = False
    """It is kept so that this can be undone."""
    created_at: datetime = Field(default_factory=utc_now)


class Confirmation(SQLModel, table=True):
    """Frames whose boxes a reviewer accepted, kept as truth for every later run."""

    id: int | None = Field(default=None, primary_key=True)
    video_id: str = _part_of("video", index=True)
    first: int
    stop: int
    start: float
    end: float
    boxes: bytes
    presenter: int = 1
    choice: str = ""
    """What had been said of who the teacher is. See `Statements.choice`."""
    removed: bool = False
    created_at: datetime = Field(default_factory=utc_now)


class ReviewScore(SQLModel, table=True):
    """A track scored against what reviewers said. Queries fill it in; each new word clears it."""

    __tablename__ = "review_score"

    run_id: str = _part_of("run", primary_key=True)
    track: str = Field(primary_key=True)
    """Either "current", or "uncorrected" for the track before the first correction."""
    et: int
    ed: float
    td: float
    covered: float


class Night(SQLModel, table=True):
    """One nightly run. It is open until its search is over and the queue has emptied."""

    id: int | None = Field(default=None, primary_key=True)
    started_at: datetime = Field(default_factory=utc_now)
    finished_at: datetime | None = Field(default=None, index=True)
    searching: bool = False
    found: int = 0
    queued: int = 0
    unsettled: int = 0
    """Files left for the next night, as they were still being written."""
    excluded: int = 0
    """Lectures passed over, as they are excluded or not opted in."""
    undescribed: int = 0
    """Files that neither the path pattern nor the manifest fits."""
    undescribed_files: list[str] = Field(default_factory=list, sa_type=JSON)
    done: int = 0
    failed: int = 0
    failures: list[str] = Field(default_factory=list, sa_type=JSON)
    """The file and the cause of each job that failed."""
    flagged: list[str] = Field(default_factory=list, sa_type=JSON)
    """The lectures that were tracked, and are empty, silent, black or frozen."""
    problems: list[str] = Field(default_factory=list, sa_type=JSON)
    """What went wrong outside any job, such as a folder that could not be listed."""


class Secret(SQLModel, table=True):
    """See `storage.keys`."""

    name: str = Field(primary_key=True)
    value: bytes


class Credential(SQLModel, table=True):
    """See `storage.credentials`."""

    digest: str = Field(primary_key=True)
    kind: str
    """Either "token", or the way in which a session began."""
    name: str
    details: dict[str, Any] = Field(sa_type=JSON)
    """A token's grant, or the claims from which a session's role is worked out."""
    expires_at: datetime | None = None


class Consent(SQLModel, table=True):
    """A teacher, course or room that is excluded or, if `tracked`, opted in."""

    id: int | None = Field(default=None, primary_key=True)
    label: str
    key: str
    name: str
    tracked: bool
    created_at: datetime = Field(default_factory=utc_now)


class ExcludedFile(SQLModel, table=True):
    """A file of an excluded lecture, which may have no metadata to know it by. See `file_mark`."""

    __tablename__ = "excluded_file"

    mark: str = Field(primary_key=True)
    consent_id: int = _part_of("consent", primary_key=True)


class Leftover(SQLModel, table=True):
    """A deleted lecture whose runs Prefect has yet to forget."""

    video_id: str = Field(primary_key=True)


class AuditEntry(SQLModel, table=True):
    """See `storage.audit`."""

    __tablename__ = "audit_entry"

    id: int | None = Field(default=None, primary_key=True)
    at: datetime = Field(default_factory=utc_now, index=True)
    who: str
    action: str
    what: str | None = None
    video_id: str | None = None
    lecture: str | None = None
    teachers: str
    """The keys of their names, each between semicolons."""
