"""The one judgement of identity: how much likelier a segment is one person than somebody else.

It is a logistic regression over the cues here. Each distance enters as a logarithm, taken relative
to a typical value so that the fitted weights are easy to read.
"""

from collections.abc import Sequence

import numpy as np

from lectrack.geometry import Flags, Floats, Ints
from lectrack.tracking.identity.profiles import Profiles
from lectrack.tracking.identity.segments import Segment
from lectrack.tracking.identity.whitening import distances
from lectrack.tracking.logistic import Cues, chance
from lectrack.tracking.scan.window_match import OTHER_PERSON

FLOOR = 0.004
"""Whitened distances below this are all alike."""
CLEAR_VIEWS = 1.5
"""A segment with this many effective views carries half the weight that it could."""
GALLERY_SIZE = 256
"""At most this many segments, those with the most views, stand for a person."""


class Likelihood:
    """`role` is each segment's log odds of holding the front."""

    def __init__(self, segments: Sequence[Segment], role: Floats) -> None:
        self.profiles = profiles = Profiles.of(segments)
        # Beyond these odds one holds the front no more than another.
        self._segments, self._role = segments, role.clip(max=3)
        self._well_seen = profiles.views >= CLEAR_VIEWS
        # The segments of a run are one piece of evidence, and share its weight.
        in_run = np.bincount(profiles.run, profiles.views)[profiles.run]
        self._weight = profiles.views / (in_run + CLEAR_VIEWS)

    def cues(self, gallery: Flags, on_path: Flags, order: Ints | None = None) -> Cues:
        """Of every segment against the person whose segments are the `gallery`.

        Gallery entries from a segment's own tracklet are left out, so that it cannot confirm
        itself, unless they come earlier in the `order` of joining.
        """
        rows, members = self.profiles, self._best_seen(gallery & (self.profiles.views > 0))
        left_out = rows.tracklet[:, None] == rows.tracklet[members]
        if order is not None:
            left_out &= order[members] >= order[:, None]
        nearest = self._nearest(members, left_out)
        upper, shades, setting, light = (
            _least(vectors, members, left_out)
            for vectors in (rows.upper_body, rows.shades, rows.setting, rows.light)
        )
        # A run is one person throughout, so its best match speaks for all of it.
        nearest, upper, shades, setting = map(self._least_in_run, (nearest, upper, shades, setting))
        relit = 1 - np.exp(-4 * light**2)
        new_setup = (1 - np.exp(-2 * setting)) * (1 - relit)
        familiar, role = (
            1 - relit - new_setup,
            np.average(self._role[members], weights=rows.views[members]),
        )

        # Whoever is seen beside the person is somebody else, and so is a stranger in the same view.
        others = ~gallery & ~on_path & (rows.views >= 1)
        beside = others & self._seen_with(members) & (nearest > 5 * FLOOR)
        stranger = ((nearest + upper) / OTHER_PERSON - 1).clip(0, 1) * (4 * familiar - 2.6).clip(
            0, 1
        )
        linked = np.isin(rows.tracklet, rows.tracklet[members])
        stranger *= others & ~linked
        # Where others take the front too, a segment may be a return of one of them.
        rival = np.maximum(beside, stranger**2) * (self._role > role - 2)
        rivals, contested = rival > 0.5, 1 - np.exp(-rows.views @ rival / 5)
        usual = self._usual_distance(members)
        # What follows on from the gallery, as when the lights go down, is no look-alike.
        twin = self._nearest_of(~gallery & self._well_seen & ~(on_path & linked), rows.tracklet)
        # Looking as its own tracklet did beside the person speaks against a segment.
        companion = self._nearest_of(beside, rows.run)

        distance, upper_body = np.log(nearest / 0.1), np.log((upper + 0.04) / 0.3)
        # Under another camera or light everybody looks different: what tells is who is nearest.
        known = self._best_seen(rivals & self._well_seen)
        own = rows.tracklet[:, None] == rows.tracklet[known]
        nearer_rival = sum(
            share**2
            * np.log(
                (mine + FLOOR) / (self._least_in_run(_least(vectors, known, own)) + FLOOR)
            ).clip(-1, 1)
            for share, mine, vectors in (
                (new_setup, upper, rows.upper_body),
                (relit, shades, rows.shades),
            )
        )
        cues = {
            "prior": np.ones(len(nearest)),
            "distance": familiar * distance,
            "upper body": (1 - relit) * upper_body.clip(-0.5),
            "other light": relit,
            "other light, shades": relit * np.log((shades + FLOOR) / 0.05),
            "new set-up": new_setup,
            "new set-up, upper body": new_setup * upper_body,
            "new set-up, at the front": new_setup * (chance(self._role) - 1),
            "lesser role": (role - self._role).clip(0, 12),
            "contested": np.full(len(nearest), contested),
            "contested, distance": contested * familiar * distance.clip(0),
            "nearer to somebody beside": (1 - relit) * _excess(nearest, companion),
            "nearer to somebody else": contested * familiar * _excess(nearest, twin.clip(usual)),
            "changed, nearer to a rival": contested * ~own.all(axis=1) * nearer_rival,
            "further than usual": contested * familiar * _excess(nearest, usual),
            "backtracking": self._backtracked(set(rows.tracklet[members].tolist())),
        }
        support = rows.views[members] @ ~left_out.T
        weight = self._weight * support / (support + 0.5)
        return {name: weight * values for name, values in cues.items()}

    def _nearest(self, others: Ints, left_out: Flags) -> Floats:
        """The least whitened distance to some segments, less what the noise of few views adds."""
        rows = self.profiles
        raw = distances(rows.whitened, rows.whitened[others])
        corrected = np.maximum(raw - (rows.noise[:, None] + rows.noise[others]) / 2, raw / 2)
        return np.asarray(np.where(left_out, 1, corrected + FLOOR).min(axis=1, initial=1))

    def _nearest_of(self, among: Flags, group: Ints) -> Floats:
        """The least distance to some segments, leaving out those of each one's own group."""
        others = self._best_seen(among)
        return self._least_in_run(self._nearest(others, group[:, None] == group[others]))

    def _best_seen(self, among: Flags) -> Ints:
        indices = np.flatnonzero(among)
        return indices[np.argsort(-self.profiles.views[indices], kind="stable")[:GALLERY_SIZE]]

    def _seen_with(self, members: Ints) -> Flags:
        start, end = self.profiles.start, self.profiles.end
        shared = np.minimum(end[:, None], end[members]) - np.maximum(start[:, None], start[members])
        return np.asarray((shared > 0.5).any(axis=1))

    def _usual_distance(self, members: Ints) -> float:
        """How near the person's tracklets come to one another in this video."""
        clear, tracklet = (
            members[self._well_seen[members]],
            self.profiles.tracklet,
        )
        nearest = self._nearest(clear, tracklet[:, None] == tracklet[clear])[clear]
        each = [nearest[tracklet[clear] == number].min() for number in np.unique(tracklet[clear])]
        return float(np.median(each or 1))

    def _least_in_run(self, values: Floats) -> Floats:
        """For each segment, the least value among the well-seen segments of its run, if any."""
        least, run = np.full(len(values), np.inf), self.profiles.run
        np.minimum.at(least, run[self._well_seen], values[self._well_seen])
        return np.where(np.isfinite(least[run]), least[run], values)

    def _backtracked(self, known: set[int]) -> Floats:
        """TRTrack's S less λ, wherever the scan compared a segment with this person."""
        asked = (
            [margin for earlier, margin in segment.tracklet.backtracked if earlier in known]
            for segment in self._segments
        )
        return np.array([sum(margins) / max(len(margins), 1) for margins in asked])


def _least(vectors: Floats, others: Ints, left_out: Flags) -> Floats:
    """Each row's distance from the nearest of some others, and 1 at most."""
    return np.asarray(
        np.where(left_out, 1, distances(vectors, vectors[others])).min(axis=1, initial=1)
    )


def _excess(distance: Floats, reference: Floats | float) -> Floats:
    return np.asarray(np.log(distance / reference).clip(0, 2.5))
