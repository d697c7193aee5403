"""The five stages on one video, one resumable step at a time."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache, cached_property, partial
from types import TracebackType
from typing import Self

from pydantic import TypeAdapter

from lectrack.guidance import Guidance, Sighting
from lectrack.models.base import Models
from lectrack.settings.tracking import TrackingSettings
from lectrack.tracking.identity.people import People
from lectrack.tracking.identity.segments import split
from lectrack.tracking.logistic import log_odds, shipped
from lectrack.tracking.presenters.choice import Choice, choose
from lectrack.tracking.presenters.corrections import corrected
from lectrack.tracking.presenters.roles import role_cues
from lectrack.tracking.presenters.sightings import check_guidance, look_at
from lectrack.tracking.refine.frames import trajectory
from lectrack.tracking.refine.visits import visits
from lectrack.tracking.scan.observer import Observer
from lectrack.tracking.scan.scanner import Scan, Scanner
from lectrack.tracking.scan.tracklet import Tracklet
from lectrack.tracking.steps import Step, StepReport
from lectrack.tracking.templates import TemplateTracker
from lectrack.trajectory import Trajectory
from lectrack.video.base import Video


@cache
def _checkpoints() -> TypeAdapter[Scan]:
    return TypeAdapter(Scan)


class Session:
    """Tracks one video, which it closes on exit. Call `run_step` until `next_step` is None."""

    def __init__(
        self,
        video: Video,
        models: Models,
        settings: TrackingSettings,
        guidance: Guidance,
        checkpoint: bytes | None = None,
        progress: Callable[[float], None] | None = None,
    ) -> None:
        check_guidance(guidance, video.info)
        self.video, self.versions = video, models.versions
        self._settings, self._guidance, self._report_progress = settings, guidance, progress
        self._observer = Observer(models.detector, models.scorer)
        self._networks = TemplateTracker(models.tracker, models.scorer, settings)
        self.scan = _checkpoints().validate_json(checkpoint) if checkpoint else Scan()
        self._people: People | None = None
        self._choice: Choice | None = None
        self._result: Trajectory | None = None
        self._refined = 0.0

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        self._stop_scanning()
        self.video.close()

    @property
    def next_step(self) -> Step | None:
        if self.scan.finished:
            left = zip(
                (Step.IDENTIFY, Step.CHOOSE, Step.REFINE),
                (self._people, self._choice, self._result),
                strict=True,
            )
            return next((step for step, made in left if made is None), None)
        if self.scan.lead_in_view:
            return Step.FOLLOW
        return Step.REIDENTIFY if self.scan.candidates else Step.SEARCH

    @property
    def progress(self) -> float:
        """Each stage counts for about its share of the time."""
        if self._result is not None:
            return 1.0
        scanning = 0.3 if self._settings.every_frame else 0.9
        scanned = self.scan.timeline.last / len(self.video.info.times)
        decided = (self._people is not None) + (self._choice is not None)
        return scanning * scanned + 0.01 * decided + (0.97 - scanning) * self._refined

    def checkpoint(self) -> bytes:
        """Between steps: what another session needs to go on to the very same result.

        It holds the scan. The later stages are quick, and are run again.
        """
        return _checkpoints().dump_json(self.scan)

    def result(self) -> Trajectory:
        if self._result is None:
            raise RuntimeError("the session has steps left")
        return self._result

    def run_step(self) -> StepReport:
        step, start = self.next_step, self._now
        sighted = self._sighted  # Before the scan, so that a click on nobody is refused at once.
        match step:
            case Step.FOLLOW:
                outcome = self._scanner.follow()
            case Step.SEARCH:
                outcome = self._scanner.search()
            case Step.REIDENTIFY:
                outcome = self._scanner.reidentify()
            case Step.IDENTIFY:
                outcome = self._identify()
            case Step.CHOOSE:
                outcome = self._choose(sighted)
            case Step.REFINE:
                outcome = self._refine()
            case None:
                raise RuntimeError("the session has no steps left")
        self._announce()
        return StepReport(step, start, self._now, outcome)

    def _identify(self) -> str:
        self._stop_scanning()
        scan = self.scan
        segments = split(scan.tracklets, scan.timeline)
        cues = role_cues(segments, scan.timeline, self.video.info.times)
        self._people = People(segments, log_odds(cues, shipped("role")), shipped("identity"))
        return f"{len(scan.tracklets)} tracklets in {len(segments)} segments"

    def _choose(self, sighted: list[tuple[Sighting, Tracklet]]) -> str:
        assert self._people is not None
        timeline, times = self.scan.timeline, self.video.info.times
        own = choose(self._people, timeline, times, self._guidance, self._settings.presenters)
        self._choice = corrected(own, self._people, sighted, timeline)
        found = sum(map(bool, self._choice.presenters))
        return f"{found} found" if found else "no teacher"

    def _refine(self) -> str:
        assert self._choice is not None
        choice, scan, tracks = self._choice, self.scan, []
        for number, presenter in enumerate(choice.presenters, 1):
            sightings = [it for it in self._guidance.sightings if it.presenter == number]
            absences = [it for it in self._guidance.absences if it.presenter == number]
            reached = partial(self._reached, number)
            found = visits(presenter, self.video, scan, self._networks, sightings, reached)
            track = trajectory(self.video, scan.timeline, found, absences)
            tracks.append(
                replace(
                    track,
                    confidence=round(float(choice.confidence), 3),
                    other_seconds=round(choice.other_seconds, 1),
                    possible_misses=choice.possible_misses,
                )
            )
        self._result = replace(tracks[0], co_presenters=tuple(tracks[1:]))
        return f"in view for {self._result.coverage:.0%}"

    @cached_property
    def _sighted(self) -> list[tuple[Sighting, Tracklet]]:
        sightings = [
            s for s in self._guidance.sightings if s.presenter <= self._settings.presenters
        ]
        return [(it, look_at(it, self.video, self._observer)) for it in sightings]

    @cached_property
    def _scanner(self) -> Scanner:
        return Scanner(self.video, self.scan, self._observer, self._networks, self._announce)

    def _stop_scanning(self) -> None:
        if scanner := vars(self).pop("_scanner", None):
            scanner.close()

    def _reached(self, presenter: int, frame: int) -> None:
        done = (presenter - 1 + frame / len(self.video.info.times)) / self._settings.presenters
        self._refined = max(self._refined, done)
        self._announce()

    def _announce(self) -> None:
        if self._report_progress:
            self._report_progress(self.progress)

    @property
    def _now(self) -> float:
        return float(self.video.info.times[self.scan.timeline.last])
