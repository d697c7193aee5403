"""Who is taken for the teacher as the video goes by, and who else is worth a close look."""

from dataclasses import dataclass, field

import numpy as np

from lectrack.geometry import Box, iou
from lectrack.tracking.boundary import cut_off
from lectrack.tracking.deepsort import rejoin
from lectrack.tracking.gallery import Gallery
from lectrack.tracking.likeness import mean_look, weight
from lectrack.tracking.linker import Scene
from lectrack.tracking.observer import Observer, People
from lectrack.tracking.samples import SAMPLE_SECONDS, Sample
from lectrack.tracking.templates import Templates, TemplateTracker
from lectrack.tracking.tracklet import Tracklet, View

SUSPECT_MARGIN = -0.4
"""Anybody with a greater margin is followed as closely as the teacher."""
CLEAR_VIEW = 0.6
"""The least quality of a view that is learned from."""
RECENT_VIEWS = 6
BACKTRACK_WEIGHT = 0.4
"""What the tracker's confidence, less λ, adds to the margin of a look."""
TAKEN_IOU = 0.3
"""A box that overlaps a detection by more has found nobody new."""


@dataclass
class Memory:
    gallery: Gallery = field(default_factory=Gallery)
    templates: Templates | None = None
    sighted: list[View] = field(default_factory=list)
    teacher: int | None = None
    """The id of the tracklet last taken for the teacher."""


@dataclass
class Focus:
    memory: Memory
    scene: Scene
    observer: Observer
    networks: TemplateTracker
    aspect: float

    @property
    def teacher(self) -> Tracklet | None:
        return next((t for t in self.scene.live if t.id == self.memory.teacher), None)

    def sighting_near(self, sample: Sample) -> View | None:
        near = 0.75 * SAMPLE_SECONDS
        return next(
            (v for v in self.memory.sighted if abs(v.time - sample.frame.time) < near), None
        )

    def people(self, sample: Sample) -> People:
        people = self.observer.people(sample)
        sighting = self.sighting_near(sample)
        return people.including(sighting.box)[0] if sighting else people

    def watches(self, tracklet: Tracklet) -> bool:
        watched = tracklet.id == self.memory.teacher or (
            self._stands_out(tracklet.views[-1].stature)
            and self._resembles((tracklet.own_views or tracklet.views)[-RECENT_VIEWS:])
        )
        tracklet.watched |= watched
        return watched

    def suspects(self, people: People, index: int) -> bool:
        if not self._stands_out(people.stature(index)):
            return False
        # One box can hold two people, so while the teacher is away no newcomer is taken on trust.
        clear = people.quality(index) >= CLEAR_VIEW
        return self.teacher is None or (clear and self._resembles([people.view(index)]))

    def recover(self, people: People, tracklet: Tracklet, around: Box) -> People | None:
        templates = self.memory.templates
        if tracklet.id != self.memory.teacher or not templates or cut_off(around, self.aspect):
            return None
        found = self.networks.find(templates, people.sample.rgb, around)
        if found and iou(found[0], people.found.xywh).max(initial=0) < TAKEN_IOU:
            return people.with_box(*found)
        return None

    def learn(self, sample: Sample) -> None:
        """Take in what the end of a window shows of the teacher and of those beside them."""
        memory, now = self.memory, sample.frame.index
        if (sighting := self.sighting_near(sample)) and self.scene.live:
            memory.teacher = max(self.scene.live, key=lambda t: iou(t.box, sighting.box).item()).id
        teacher = self.teacher
        if not (teacher and memory.templates and self._clear(teacher, now)):
            return
        if self.networks.update(memory.templates, sample.rgb, teacher.box):
            Gallery.add(memory.gallery.teacher, mean_look(teacher.views[-2:]))
            for other in self.scene.live:
                if other is not teacher and self._clear(other, now):
                    Gallery.add(memory.gallery.others, other.views[-1].look)

    def candidates(self, now: int) -> list[Tracklet]:
        """Those due for re-identification. Each refusal doubles the wait for the next try."""
        return [
            tracklet
            for tracklet in self.scene.live
            if self.memory.templates
            and tracklet.last.frame == now
            and tracklet.seconds >= 2 ** len(tracklet.backtracked) - 1
            and not cut_off(tracklet.box, self.aspect)
            and self.watches(tracklet)
        ]

    def reidentify(self, sample: Sample) -> Tracklet | None:
        """Weigh each candidate over their whole tracklet, and take the best if it passes."""
        best, best_margin = None, 0.0
        for tracklet in self.candidates(sample.frame.index):
            assert self.memory.templates
            recent = self.scene.ended[-32:]
            if not tracklet.backtracked:
                rejoin(tracklet, recent)
            confidence = self.networks.backtrack(self.memory.templates, sample.rgb, tracklet.box)
            tracklet.backtracked.append(confidence - self.networks.settings.return_threshold)
            views = [v for t in recent if t.id == tracklet.continues for v in t.views]
            margin = self.memory.gallery.margin(views + tracklet.views) + backtracked(tracklet)
            if margin > best_margin:
                best, best_margin = tracklet, margin
        if best:
            self.memory.teacher = best.id
        return best

    def remembers(self, tracklet: Tracklet) -> bool:
        stood_out = any(self._stands_out(view.stature) for view in tracklet.views)
        return stood_out or self.memory.gallery.margin(tracklet.views) > 0

    def _stands_out(self, stature: float) -> bool:
        return bool(self.memory.sighted) or stature > 0

    def _resembles(self, views: list[View]) -> bool:
        gallery = self.memory.gallery
        unknown = not gallery.teacher or (weight(views) < CLEAR_VIEW and self.teacher is None)
        return unknown or gallery.margin(views) > SUSPECT_MARGIN

    @staticmethod
    def _clear(tracklet: Tracklet, now: int) -> bool:
        return tracklet.views[-1].frame == now and tracklet.views[-1].quality >= CLEAR_VIEW


def backtracked(tracklet: Tracklet) -> float:
    """What backtracking identification adds to the margin of a tracklet."""
    return BACKTRACK_WEIGHT * float(np.mean(tracklet.backtracked or 0))
