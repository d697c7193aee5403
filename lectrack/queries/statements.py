"""What reviewers have said of one presenter's track, and the truth that it adds up to."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lectrack.evaluation.reid import MIN_IOU, agreement
from lectrack.formats.labels import Truth
from lectrack.geometry import Box, Floats, iou
from lectrack.storage.corrections import in_force
from lectrack.storage.tables import Confirmation, Correction
from lectrack.trajectory import State, Trajectory


@dataclass(frozen=True)
class Statements:
    track: Trajectory
    corrections: list[Correction]
    confirmations: list[Confirmation]
    box: list[float] | None
    """The job's `--at` and `--box`."""

    @cached_property
    def in_force(self) -> list[Correction]:
        return in_force(self.corrections)

    @property
    def choice(self) -> str:
        """Changes when somebody says who the teacher is."""
        clicks = [[it.start, it.x, it.y] for it in self.in_force if it.kind == "sighting"]
        return repr([self.box, *clicks]) if self.box or clicks else ""

    def contradiction(self, said: Confirmation) -> str | None:
        """Why a confirmation is left out of the truth, if it is."""
        boxes = boxes_of(said)[: max(len(self.track) - said.first, 0)]
        for seen in (it for it in self.in_force if it.kind == "sighting"):
            at = self.track.frame_at(seen.start) - said.first
            if 0 <= at < len(boxes) and not points_at(seen, boxes[at]):
                return f"somebody else was pointed out at {seen.start:.1f} s"
        ours = self.track.xywh[said.first : said.stop]
        if said.choice != self.choice and len(boxes) and agreement(boxes, ours).mean() < 0.5:
            return "the teacher has been changed since"
        return None

    def marked_absent(self, said: Confirmation) -> Correction | None:
        """An absence in which the confirmation has a box."""
        boxed = said.first + np.flatnonzero(~np.isnan(boxes_of(said)[:, 0]))
        for gone in (it for it in self.in_force if it.kind == "absence"):
            frames = self.track.frames_between(gone.start, gone.end)
            if ((frames.start <= boxed) & (boxed < frames.stop)).any():
                return gone
        return None

    def truth(self) -> Truth:
        """Of two confirmations the later holds, and an absence holds over both."""
        track = self.track
        xywh, labelled = np.full((len(track), 4), np.nan), np.zeros(len(track), bool)
        for said in sorted(self.confirmations, key=lambda it: it.created_at):
            if not self.contradiction(said):
                frames = slice(said.first, said.stop)
                xywh[frames], labelled[frames] = boxes_of(said)[: len(xywh[frames])], True
        for gone in (it for it in self.in_force if it.kind == "absence"):
            frames = track.frames_between(gone.start, gone.end)
            xywh[frames], labelled[frames] = np.nan, True
        return Truth(xywh, labelled & (track.state != State.DAMAGED), track.time)


def boxes_of(said: Confirmation) -> Floats:
    return np.frombuffer(said.boxes, "<f4").reshape(-1, 4)


def points_at(seen: Correction, xywh: Floats) -> bool:
    if seen.person:
        return bool(iou(seen.person, xywh) >= MIN_IOU)
    return Box.of(xywh).contains(seen.x or 0, seen.y or 0)
