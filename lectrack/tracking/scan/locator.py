"""The learned tracker stands in for the detector where all that moves is people who are known.

A search costs about a tenth of a detection. Wherever the tracker is unsure it gives no answer, and
the detector is asked.
"""

from dataclasses import dataclass, replace

import numpy as np

from lectrack.geometry import Box, Floats, Image, iou
from lectrack.models.base import Tracker
from lectrack.tracking.scan import doubts
from lectrack.tracking.scan.boundary import LEAVING_SHARE, cut_off, share_in_pane
from lectrack.tracking.scan.flow import stirring, within_reach
from lectrack.tracking.scan.observer import SAME_IOU, Found, Observer, is_tiny
from lectrack.tracking.scan.tracklet import Tracklet
from lectrack.tracking.scan.window_match import NEAR_MATCH, SIZE_RATIO, SURE_MATCH, WindowMatch
from lectrack.tracking.shots.samples import Sample
from lectrack.video.changes import part_of

PRESENT, LIKELY, ABSENT = 0.8, 0.55, 0.3
"""The tracker's scores for somebody who is there, is there if flow says so too, and is not."""
TEMPLATE_SHARE = 0.8
"""How much of a box must be in the pane for a template to be taken of it."""
MOST_ZOOM = 1.1
"""In a greater zoom the tracker misplaces the feet, which then seem to walk to and fro."""
MOST_LOCATED = 3
"""With more people than this on the move, one detection is safer and costs little more."""


@dataclass(frozen=True)
class _Person:
    box: Box
    """Where they are expected, or were found."""
    score: float
    """The detector's, when it last saw them."""
    template: Floats | None = None
    may_be_gone: bool = False
    last_seen: tuple[Sample, Box] | None = None
    """Where they were last, if that is a whole view and newer than the template."""


class Locator:
    def __init__(self, tracker: Tracker, observer: Observer) -> None:
        self._tracker, self._observer = tracker, observer
        self._templates: dict[tuple[int, Box], Floats] = {}
        """For a box on a frame: its own, or the one with which it was found."""

    def forget(self) -> None:
        """Call it between windows, so that a scan that is resumed has the same templates."""
        self._templates.clear()

    def at_end(
        self, window: list[Sample], live: list[Tracklet], forwards: Floats, pane: Box
    ) -> Found | None:
        """The `live` people on a window's last sample, near the ends of their `forwards` paths."""
        if _zooms(window):
            return None
        followed = np.array([tracklet.followed for tracklet in live], bool)
        seen = np.array([tracklet.last.frame == window[0].frame.index for tracklet in live], bool)
        # One detection may be a mistake, or a glimpse in a dissolve.
        confirmed = seen & np.array([bool(tracklet.motions) for tracklet in live], bool)
        panning = any(sample.change.panning for sample in window[1:])
        moving = stirring(window, forwards).any(axis=1) & followed | panning
        if moving.sum() > MOST_LOCATED or ((followed | moving) & ~(followed & confirmed)).any():
            return None
        ends = list(map(Box.of, forwards[:, -1]))
        leaving = share_in_pane(forwards[:, -1], pane) < LEAVING_SHARE
        wanted = [
            self._wanted(live[row], window[0], ends[row], leaving[row])
            for row in np.flatnonzero(moving)
        ]
        held = [_Person(ends[row], live[row].last.score) for row in np.flatnonzero(seen & ~moving)]
        return self._located(window[-1], pane, wanted, held)

    def between(self, match: WindowMatch, split: int) -> Found | None:
        """On a sample within a window: the people who were seen at either end of it."""
        window, found, arrivals = match.window, match.found, doubts.arrivals(match)
        moving = match.moving & np.array([tracklet.followed for tracklet in match.tracklets], bool)
        resized = _zooms(window) or doubts.somebody_changed_size(match)
        if resized or moving.sum() + len(arrivals) > MOST_LOCATED:
            return None
        wanted, held = [], []
        for row, tracklet in enumerate(match.tracklets):
            paired = row in match.pairs
            expected = Box.of((match.path(row) if paired else match.forwards[row])[split])
            if moving[row]:
                if paired and tracklet.template is None:
                    box = found.detections.box(match.pairs[row])
                    tracklet.template = self._template(window[-1], box, found.pane)
                wanted.append(self._wanted(tracklet, window[0], expected, not paired))
            elif paired:
                held.append(_Person(expected, tracklet.last.score))
        for column in arrivals:
            box = found.detections.box(column)
            # An arm at the edge is no template with which to say when somebody came in.
            partial = cut_off(box, found.pane) and not found.located
            template = None if partial else self._template(window[-1], box, found.pane)
            expected, score = Box.of(match.backwards[column, split]), found.detections.score[column]
            wanted.append(_Person(expected, float(score), template, may_be_gone=True))
        return self._located(window[split], found.pane, wanted, held)

    def _located(
        self, sample: Sample, pane: Box, wanted: list[_Person], held: list[_Person]
    ) -> Found | None:
        """Those who are `held` have not moved. Somebody is gone only if no motion is left over."""
        if any(person.template is None for person in wanted):
            return None
        present, leaving, missing = list[_Person](), list[_Person](), False
        for person in wanted:
            box, score = self._find(sample, person)
            if box:
                # Flow may have lost somebody, who is then wanted as an arrival too.
                if not (person.may_be_gone and (iou(box, _boxes(present)) > SAME_IOU).any()):
                    present.append(replace(person, box=box))
            elif person.may_be_gone and share_in_pane(person.box, pane) < LEAVING_SHARE:
                leaving.append(person)
            elif person.may_be_gone and score < ABSENT and not sample.change.panning:
                missing = True
            else:
                return None
        crossing = np.triu(doubts.crosses(_boxes(present)[:, None], _boxes(present)), 1).any()
        if crossing or ((missing or leaving) and _motion_is_left(sample, present + held + leaving)):
            return None
        scores = np.array([person.score for person in present + held])
        found = self._observer.tidied(sample, pane, _boxes(present + held), scores)
        found.located, found.zoomed = True, any(is_tiny(it.box, sample) for it in present)
        for person in present:
            assert person.template is not None
            tidied = found.detections.box(int(iou(person.box, found.detections.xywh).argmax()))
            self._templates[sample.frame.index, tidied] = person.template
        return found

    def _find(self, sample: Sample, person: _Person) -> tuple[Box | None, float]:
        """Somebody who has turned since their template is looked for again, as last seen."""
        assert person.template is not None
        box, score = self._search(sample, person.box, person.template, person.template)
        if person.last_seen and score > ABSENT / 2 and not _convincing(box, score, person.box):
            latest = self._encoded(*person.last_seen)
            box, score = self._search(sample, person.box, person.template, latest)
        return box if _convincing(box, score, person.box) else None, score

    def _search(
        self, sample: Sample, expected: Box, first: Floats, latest: Floats
    ) -> tuple[Box, float]:
        """A box of another size, or one of two that fit, is neither present nor absent."""
        image = _picture(sample, expected)
        height, width = image.shape[:2]
        around = expected.scaled(width)
        found = self._tracker.propose(image, around, first, latest)
        best = int(np.argmax(found.score * self._tracker.nearness(found, around)))
        box, score = found.box(best).clipped(width, height), float(found.score[best])
        if not box.area:
            score = 0.0
        elif np.delete(found.score, best).max(initial=0) > PRESENT:
            score = ABSENT
        elif abs(np.log(box.h / around.h)) > np.log(SIZE_RATIO) / 2:
            score = min(score, ABSENT)
        return box.scaled(1 / width), score

    def _wanted(
        self, tracklet: Tracklet, start: Sample, expected: Box, may_be_gone: bool
    ) -> _Person:
        """The template is of the detector's latest whole box, so that boxes cannot drift."""
        last = tracklet.last
        seen = last.frame == start.frame.index
        whole = seen and not cut_off(last.box, tracklet.pane)
        if (whole and last.detected) or (seen and tracklet.template is None):
            tracklet.template = self._template(start, last.box, tracklet.pane)
        last_seen = (start, last.box) if whole and not last.detected else None
        return _Person(expected, last.score, tracklet.template, may_be_gone, last_seen)

    def _template(self, sample: Sample, box: Box, pane: Box) -> Floats | None:
        """None of somebody who is well outside the pane: it would match the background."""
        key = sample.frame.index, box
        if key not in self._templates and share_in_pane(box, pane) > TEMPLATE_SHARE:
            self._templates[key] = self._encoded(sample, box)
        return self._templates.get(key)

    def _encoded(self, sample: Sample, box: Box) -> Floats:
        image = _picture(sample, box)
        return self._tracker.template(image, box.scaled(image.shape[1]))


def _zooms(window: list[Sample]) -> bool:
    scales = np.cumprod([1, *(sample.change.zoom for sample in window[1:])])
    return bool(scales.max() > MOST_ZOOM * scales.min())


def _convincing(box: Box, score: float, expected: Box) -> bool:
    overlap = iou(box, expected)
    return bool(overlap > NEAR_MATCH and score >= (LIKELY if overlap > SURE_MATCH else PRESENT))


def _boxes(people: list[_Person]) -> Floats:
    return np.reshape([person.box for person in people], (-1, 4))


def _motion_is_left(sample: Sample, people: list[_Person]) -> bool:
    changed = sample.change.changed.copy()
    for box in within_reach(_boxes(people)):
        part_of(changed, Box.of(box))[:] = False
    return bool(changed.sum() > doubts.least_pixels(sample))


def _picture(sample: Sample, box: Box) -> Image:
    return sample.high_resolution if is_tiny(box, sample) else sample.rgb
