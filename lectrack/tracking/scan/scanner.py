"""The scan's loop: follow whoever holds the front, search when they leave, re-identify newcomers.

It records evidence of who is who. The identity stage weighs it, with the whole video in hand.
"""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from lectrack.tracking.scan.boundary import at_boundary, cut_off
from lectrack.tracking.scan.deepsort import rejoin
from lectrack.tracking.scan.lighting import Lighting
from lectrack.tracking.scan.linker import IDLE_SECONDS, Linker, Scene
from lectrack.tracking.scan.locator import Locator
from lectrack.tracking.scan.observer import Found, Observer
from lectrack.tracking.scan.prominence import UPRIGHT
from lectrack.tracking.scan.tracklet import Tracklet
from lectrack.tracking.shots.reader import Memory, Window, WindowReader
from lectrack.tracking.shots.samples import Sample
from lectrack.tracking.shots.timeline import Timeline
from lectrack.tracking.templates import Templates, TemplateTracker
from lectrack.video.base import Video

STEP_SECONDS = 60.0
"""A step ends after this much video, so that a checkpoint can be made."""


@dataclass
class Scan:
    """All that has been found so far."""

    timeline: Timeline = field(default_factory=Timeline)
    scene: Scene = field(default_factory=Scene)
    memory: Memory | None = None
    lighting: Lighting | None = None
    lead: int | None = None
    """The tracklet of whoever last held the front."""
    templates: Templates | None = None
    """Theirs."""
    judged: int = -1
    """The sample on which candidates were last compared with them."""
    finished: bool = False

    @property
    def tracklets(self) -> list[Tracklet]:
        return self.scene.ended + self.scene.live

    @property
    def lead_in_view(self) -> Tracklet | None:
        return next((t for t in self.scene.live if t.id == self.lead), None)

    @property
    def candidates(self) -> list[Tracklet]:
        """Those due for re-identification. Each refusal doubles the wait for the next try."""
        return [
            tracklet
            for tracklet in self.scene.live
            if tracklet.followed
            and tracklet.motions
            and tracklet.last.frame == self.timeline.last
            and tracklet.seconds >= 2 ** len(tracklet.backtracked) - 1
            and self.judged < self.timeline.last
            and not cut_off(tracklet.box, tracklet.pane)
        ]


class Scanner:
    """Each method takes the scan one step on, and says in a few words what came of it."""

    def __init__(
        self,
        video: Video,
        scan: Scan,
        observer: Observer,
        networks: TemplateTracker,
        progress: Callable[[], None],
    ) -> None:
        self._video, self._scan, self._progress = video, scan, progress
        self._observer, self._networks = observer, networks
        self._linker = Linker(scan.scene, observer, Locator(networks.tracker, observer))
        self._reader = WindowReader(video, scan.timeline.last, scan.memory)
        self._latest = self._reader.last
        self._ready: deque[tuple[Window, dict[int, Found]]] = deque()

    def close(self) -> None:
        self._reader.close()

    def follow(self) -> str:
        """Until whoever holds the front is lost."""
        scan, lead, until = self._scan, self._scan.lead_in_view, self._now + STEP_SECONDS
        assert lead and scan.templates
        while self._now < until and self._advance(lead):
            if not scan.lead_in_view:
                if scan.timeline.shot_of(lead.last.frame) < len(scan.timeline.cuts):
                    return "cut"
                return "out of view" if at_boundary(lead.last.box, lead.pane) else "occluded"
            if lead.lifeless and not lead.followed:
                scan.lead = None
                return "a picture"
            seen = lead.observations[-1]
            if seen.frame == scan.timeline.last and lead.last.detected and seen.quality > 0.5:
                self._networks.update(scan.templates, self._latest.rgb, lead.box)
        return "end of the video" if scan.finished else "in view"

    def search(self) -> str:
        """Until somebody who stands out is wholly in view."""
        until = self._now + STEP_SECONDS
        while self._now < until and self._advance(None):
            if self._scan.candidates:
                return "a candidate"
        return "end of the video" if self._scan.finished else "not in view"

    def reidentify(self) -> str:
        """Compare the candidates with the one who left. Whoever stays long takes their place."""
        scan, image = self._scan, self._latest.rgb
        returned, newcomers = [], []
        candidates, scan.judged = scan.candidates, scan.timeline.last
        for tracklet in candidates:
            if not tracklet.backtracked:
                rejoin(tracklet, scan.scene.ended[-32:])
            if scan.lead is not None and scan.templates:
                margin = self._networks.backtrack(scan.templates, image, tracklet.box)
                tracklet.backtracked.append((scan.lead, margin))
                if margin > 0 or tracklet.continues == scan.lead:
                    returned.append((margin, tracklet))
            if scan.lead is None or tracklet.seconds >= IDLE_SECONDS:
                newcomers.append((tracklet.box.h, tracklet))
        if not (returned or newcomers):
            return "somebody else"
        _, lead = max(returned or newcomers, key=lambda pair: pair[0])
        if not returned:
            scan.templates = self._networks.enrol(image, lead.box)
        scan.lead = lead.id
        return f"{'back' if returned else 'in view'} since {lead.first.time:.1f} s"

    def _advance(self, lead: Tracklet | None) -> bool:
        """Take in one window, unless the video has ended. With no lead in view, it searches."""
        scan = self._scan
        if not self._ready:
            self._read_batch()
        scan.timeline.damaged = sorted({*scan.timeline.damaged, *self._video.damaged()})
        if not self._ready:
            scan.finished = True
            return False
        window, found = self._ready.popleft()
        samples = window.samples
        linked = samples[:-1] if window.opens_a_shot else samples
        pane, at_end = window.layouts[0].pane, found.get(len(linked) - 1)
        # Those who are known are followed on graphics too.
        busy = not all(it.still for it in linked[1:]) if scan.scene.live else _filmed_motion(linked)
        for people in found.values():
            people.lighting = scan.lighting
        # Somebody seated may be a listener, so now and then look for a presenter far behind.
        searching = lead is None or (at_end is not None and lead.box.h < UPRIGHT * lead.box.w)
        if len(linked) > 1 and (busy or at_end):
            self._linker.cover(linked, at_end, pane, scan.lighting, searching)
        elif len(linked) > 1:
            self._linker.hold(linked, pane)
        if window.opens_a_shot:
            self._linker.restart(found[len(samples) - 1])
        window.add_to(scan.timeline)
        if not (
            window.layouts[-1].graphics or (scan.lighting and scan.lighting.shows(samples[-1]))
        ):
            scan.lighting = Lighting.of(samples[-1])
        scan.memory, self._latest = window.memory, samples[-1]
        self._progress()
        return True

    def _read_batch(self) -> None:
        """Read as many windows as may be held, and detect at all of their ends at once."""
        held, wanted = 0, []
        while 2 * held < self._reader.capacity and (window := self._reader.read()):
            samples, found = window.samples, dict[int, Found]()
            self._ready.append((window, found))
            held += len(samples)
            end = len(samples) - 1 - window.opens_a_shot
            if end > 0 and _detection_is_due(samples[: end + 1]):
                wanted.append((found, end, samples[end], window.layouts[0].pane))
            if window.opens_a_shot:
                wanted.append((found, end + 1, samples[-1], window.layouts[-1].pane))
        detections = self._observer.detect([it[2] for it in wanted], [it[3] for it in wanted])
        for (found, index, *_), result in zip(wanted, detections, strict=True):
            found[index] = result

    @property
    def _now(self) -> float:
        return float(self._video.info.times[self._scan.timeline.last])


def _detection_is_due(samples: list[Sample]) -> bool:
    """It is every `IDLE_SECONDS`, unless nothing moves."""
    first, last = (it.frame.time // IDLE_SECONDS for it in (samples[0], samples[-1]))
    return first != last and not all(sample.still for sample in samples[1:])


def _filmed_motion(samples: list[Sample]) -> bool:
    """Whether anything moved but graphics, and the photographs that scroll with them."""
    if not (moved := [sample.change.changed for sample in samples[1:] if not sample.still]):
        return False
    filmed = samples[-1].filmed
    scrolled = any(sample.change.panning for sample in samples[1:])
    return bool(filmed.all() or (not scrolled and (np.any(moved, axis=0) & filmed).any()))
