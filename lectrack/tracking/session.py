"""The loop of survey, follow, search, re-identify and settle, one resumable step at a time."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from itertools import pairwise
from types import TracebackType
from typing import Self

from pydantic import TypeAdapter

from lectrack.errors import VideoError
from lectrack.guidance import Guidance
from lectrack.models.base import Models
from lectrack.settings.tracking import TrackingSettings
from lectrack.tracking.appearance import Appearance
from lectrack.tracking.attention import Focus, Memory
from lectrack.tracking.boundary import at_boundary, band_changed
from lectrack.tracking.gallery import Gallery
from lectrack.tracking.identity import Choice, Identifier
from lectrack.tracking.likeness import mean_look, weight
from lectrack.tracking.linker import Linker, Scene
from lectrack.tracking.observer import Observer
from lectrack.tracking.pieces import cut_up
from lectrack.tracking.samples import Sample, Sampler, Window, sample_at
from lectrack.tracking.settle import Settler
from lectrack.tracking.steps import Step, StepReport
from lectrack.tracking.survey import check_sighting, survey
from lectrack.tracking.templates import TemplateTracker
from lectrack.tracking.timeline import Timeline
from lectrack.tracking.tracklet import View
from lectrack.tracking.visits import visits
from lectrack.trajectory import Trajectory, frame_at
from lectrack.video.base import Video

STEP_SECONDS = 60.0
"""A step ends after this much video, so that a checkpoint can be made."""
WINDOW_SAMPLES = 16
"""People are detected after this many samples in which something moved."""
QUIET_SAMPLES = 30
"""Or this many, if nobody of interest is in view and the boundary band lies still."""
WINDOW_SECONDS = 10.0
"""And after this long in any case: rooms have doors."""


@dataclass
class _State:
    """All that a checkpoint holds."""

    step: Step = Step.SURVEY
    fine: bool = False
    started: bool = False
    second_pass: bool = False
    memory: Memory = field(default_factory=Memory)
    scene: Scene = field(default_factory=Scene)
    timeline: Timeline = field(default_factory=Timeline)


@cache
def _checkpoints() -> TypeAdapter[_State]:
    return TypeAdapter(_State)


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
        for sighting in guidance.sightings:
            check_sighting(sighting, video.info)
        self.video, self.versions = video, models.versions
        self._guidance, self._report_progress = guidance, progress
        self._observer = Observer(models.detector, Appearance(models.scorer), guidance)
        self._networks = TemplateTracker(models.tracker, models.scorer, settings)
        self._aspect = video.info.height / video.info.width
        self._state = _checkpoints().validate_json(checkpoint) if checkpoint else _State()
        self._sampler: Sampler | None = None
        self._result: Trajectory | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        self._stop_reading()
        self.video.close()

    @property
    def next_step(self) -> Step | None:
        return self._state.step if self._result is None else None

    @property
    def progress(self) -> float:
        done = self._state.timeline.last / len(self.video.info.times)
        return 0.98 * done if self._result is None else 1.0

    def checkpoint(self) -> bytes:
        """Between steps: what another session needs to go on to the very same result."""
        return _checkpoints().dump_json(self._state)

    def result(self) -> Trajectory:
        if self._result is None:
            raise RuntimeError("the session has steps left")
        return self._result

    def run_step(self) -> StepReport:
        step, start = self._state.step, self._now
        outcome = {
            Step.SURVEY: self._survey,
            Step.FOLLOW: self._scan,
            Step.SEARCH: self._scan,
            Step.REIDENTIFY: self._reidentify,
            Step.SETTLE: self._settle,
        }[step]()
        self._announce()
        return StepReport(step, start, max(self._now, start), outcome)

    def _survey(self) -> str:
        findings = survey(self.video, self._observer)
        self._state = _State(Step.SEARCH, findings.fine)
        self._state.memory = self._memory(findings.gallery, findings.portrait)
        self._state.memory.sighted = findings.sighted
        return "a likely teacher" if findings.portrait else "nobody stands out"

    def _scan(self) -> str:
        """Follow until the teacher is lost, or search until there is a candidate."""
        state, focus, until = self._state, self._focus(), self._now + STEP_SECONDS
        following, linker = state.step is Step.FOLLOW, Linker(state.scene, focus, self._aspect)
        teacher = focus.teacher
        while self._now < until:
            if not self._advance(linker, focus):
                state.step = Step.SETTLE
                return "end of the video"
            if teacher and not focus.teacher:
                state.step = Step.SEARCH
                if teacher.last.frame in dict(state.timeline.cuts[-1:]):
                    return "cut"
                return "out of view" if at_boundary(teacher.last.box, self._aspect) else "occluded"
            if not following and focus.teacher:
                state.step = Step.FOLLOW
                return "sighted"
            if not following and focus.candidates(state.timeline.last):
                state.step = Step.REIDENTIFY
                return "a candidate"
        return "in view" if following else "not in view"

    def _advance(self, linker: Linker, focus: Focus) -> bool:
        """Take in one window, unless the video has ended."""
        state, timeline = self._state, self._state.timeline
        if not state.started:
            state.started, window = True, [self._anchor()]
            timeline.first = window[0].frame.index
            linker.restart(window[0])
        else:
            watching = any(map(focus.watches, state.scene.live))
            window = self._reader().window(lambda w: self._full(w, focus, watching), watching)
            timeline.damaged = sorted({*timeline.damaged, *self.video.damaged()})
            if len(window) < 2:
                return False
            steps = [(a.frame.index, b.frame.index, b.change) for a, b in pairwise(window)]
            timeline.pans += [(a, b) for a, b, change in steps if change.panning]
            if window[-1].change.cut:
                timeline.cuts.append(steps[-1][:2])
                if len(window) > 2 and (state.scene.live or not all(s.still for s in window[1:-1])):
                    linker.cover(window[:-1])
                linker.restart(window[-1])
            else:
                linker.cover(window)
        timeline.last = window[-1].frame.index
        focus.learn(window[-1])
        self._announce()
        return True

    def _full(self, window: Window, focus: Focus, watching: bool) -> bool:
        if window[-1].frame.time - window[0].frame.time >= WINDOW_SECONDS:
            return True
        if len(window) > QUIET_SAMPLES or focus.sighting_near(window[-1]):
            return True
        return len(window) > WINDOW_SAMPLES and (
            watching or any(band_changed(sample.change.changed) for sample in window[1:])
        )

    def _reidentify(self) -> str:
        returned = self._focus().reidentify(self._anchor())
        self._state.step = Step.FOLLOW if returned else Step.SEARCH
        return f"in view since {returned.first.time:.1f} s" if returned else "somebody else"

    def _settle(self) -> str:
        self._stop_reading()
        state, choices = self._state, self._choose()
        seconds = [(c.piece.last.time - c.piece.first.time, c.piece) for c in choices]
        unwatched = sum(length * (-1 if p.tracklet.watched else 1) for length, p in seconds) > 0
        if unwatched and not state.second_pass:
            views = [choice.piece.views for choice in choices if choice.piece.views]
            gallery = Gallery()
            for group in views:
                Gallery.add(gallery.teacher, mean_look(group))
            longest = max(views, key=weight)
            portrait = max(longest, key=lambda view: view.quality)
            memory = self._memory(gallery, portrait)
            memory.sighted = state.memory.sighted
            self._state = _State(Step.SEARCH, state.fine, second_pass=True, memory=memory)
            return "the survey took somebody else for the teacher: going round again"
        found = visits(choices, self.video, state.timeline, self._networks, self._guidance)
        self._result = Settler(self.video, state.timeline).trajectory(found, self._guidance)
        return f"in view for {self._result.coverage:.0%}" if choices else "no teacher"

    def _choose(self) -> list[Choice]:
        state, times = self._state, self.video.info.times
        tracklets, sighted = state.scene.ended + state.scene.live, state.memory.sighted
        if not tracklets:
            return []
        breaks = [(a.frame + b.frame) // 2 for a, b in pairwise(sighted)]
        for absence in self._guidance.absences:
            breaks += [frame_at(times, absence.start) - 1, frame_at(times, absence.end)]
        pieces = cut_up(tracklets, breaks, state.timeline.seams, self._aspect)
        identifier = Identifier(pieces, self._guidance)
        return identifier.sighted(sighted) if sighted else identifier.most_present(times[-1])

    def _memory(self, gallery: Gallery, portrait: View | None) -> Memory:
        sample = portrait and sample_at(self.video, portrait.frame)
        if not (portrait and sample):
            return Memory(gallery)
        return Memory(gallery, self._networks.enrol(sample.rgb, portrait.box))

    def _focus(self) -> Focus:
        state, observer = self._state, self._observer.closely(self._state.fine)
        return Focus(state.memory, state.scene, observer, self._networks, self._aspect)

    def _reader(self) -> Sampler:
        self._sampler = self._sampler or Sampler(self.video, self._state.timeline.last)
        return self._sampler

    def _anchor(self) -> Sample:
        if (anchor := self._reader().anchor) is None:
            raise VideoError(f"{self.video.info.path}: its frames cannot be decoded")
        return anchor

    def _stop_reading(self) -> None:
        if self._sampler:
            self._sampler.close()
        self._sampler = None

    def _announce(self) -> None:
        if self._report_progress:
            self._report_progress(self.progress)

    @property
    def _now(self) -> float:
        return float(self.video.info.times[self._state.timeline.last])
