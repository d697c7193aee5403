"""Tracking from Python, with no catalog and no server."""

from collections.abc import Callable
from contextlib import ExitStack, closing
from os import PathLike
from pathlib import Path

from lectrack.errors import InputError
from lectrack.footage.class_time import survey
from lectrack.footage.registration import register
from lectrack.footage.views import open_best
from lectrack.geometry import Box
from lectrack.guidance import Guidance, Sighting
from lectrack.models.loading import is_hub_name, load_models, on_known_picture
from lectrack.settings import load_settings
from lectrack.settings.tracking import MAX_PRESENTERS, TrackingSettings
from lectrack.tracking.online.methods import Method, starter, track_online
from lectrack.tracking.presenters.sightings import look_at
from lectrack.tracking.scan.observer import Observer
from lectrack.tracking.session import Session
from lectrack.trajectory import Trajectory
from lectrack.video.base import Video, VideoInfo
from lectrack.video.footage import Footage, as_footage

__all__ = [
    "check_models",
    "hub_models",
    "lay_out",
    "open_session",
    "person_at",
    "register",
    "survey",
    "track",
]


def track(
    video: str | PathLike[str],
    *,
    presenters: int | None = None,
    guidance: Guidance | None = None,
    settings: TrackingSettings | None = None,
    progress: Callable[[float], None] | None = None,
    online: Method | None = None,
) -> Trajectory:
    """The teacher's trajectory. `progress` is told the share done, from 0 to 1.

    With several `presenters`, the result's attribute of that name has a track for each. `online`
    names one of the papers' methods to use instead, which follows the box in the `guidance`.
    """
    settings, guidance = settings or load_settings(), guidance or Guidance()
    if presenters is not None:
        if not 1 <= presenters <= MAX_PRESENTERS:
            raise InputError(f"the number of presenters must be from 1 to {MAX_PRESENTERS}")
        settings = settings.model_copy(update={"presenters": presenters})
    if online:
        if settings.presenters > 1:
            raise InputError("an online method follows one person")
        with closing(_open(as_footage(Path(video)), settings)) as reader:
            start = starter(online, load_models(settings), settings)
            return track_online(reader, start, guidance, progress or (lambda _: None))
    with open_session(Path(video), settings, guidance, progress=progress) as session:
        while session.next_step:
            session.run_step()
        return session.result()


def open_session(
    video: Path | Footage,
    settings: TrackingSettings,
    guidance: Guidance,
    checkpoint: bytes | None = None,
    progress: Callable[[float], None] | None = None,
) -> Session:
    """The same work, to be run step by step. Use it in a `with` statement."""
    with ExitStack() as on_failure:
        reader = _open(as_footage(video), settings)
        on_failure.callback(reader.close)
        session = Session(reader, load_models(settings), settings, guidance, checkpoint, progress)
        on_failure.pop_all()
        return session


def lay_out(footage: Footage, settings: TrackingSettings) -> VideoInfo:
    """The frames that a session would track."""
    with closing(_open(footage, settings)) as reader:
        return reader.info


def person_at(footage: Footage, settings: TrackingSettings, sighting: Sighting) -> Box:
    """The box, in pixels, of whoever a sighting points at. It is refused if that is nobody."""
    with closing(_open(footage, settings)) as reader:
        models = load_models(settings)
        seen = look_at(sighting, reader, Observer(models.detector, models.scorer))
        return seen.box.scaled(reader.info.width)


def check_models(settings: TrackingSettings) -> dict[str, str]:
    """Run the models on a known picture, and give their versions."""
    models = load_models(settings)
    on_known_picture(models)
    return models.versions


def _open(footage: Footage, settings: TrackingSettings) -> Video:
    return open_best(footage, settings.decoder, lambda: load_models(settings).detector)


def hub_models(settings: TrackingSettings) -> list[str]:
    """The models that these settings download from huggingface.co."""
    return [settings.detector] if is_hub_name(settings.detector) else []
