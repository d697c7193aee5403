"""Joins a presenter's segments into visits: stretches within which boxes may be interpolated."""

from collections.abc import Callable
from dataclasses import dataclass

from lectrack.guidance import Sighting
from lectrack.tracking.identity.segments import jump
from lectrack.tracking.presenters.choice import Track
from lectrack.tracking.refine.every_frame import follow_every_frame
from lectrack.tracking.refine.tighten import Tightener, is_hard
from lectrack.tracking.refine.trace import trace
from lectrack.tracking.scan.boundary import cut_off
from lectrack.tracking.scan.scanner import Scan
from lectrack.tracking.scan.tracklet import Point
from lectrack.tracking.scan.window_match import COAST_SECONDS
from lectrack.tracking.shots.timeline import Timeline
from lectrack.tracking.templates import TemplateTracker
from lectrack.trajectory import frame_at
from lectrack.video.base import Video, VideoInfo


@dataclass
class Visit:
    points: list[Point]
    """Each score is the chance that the box is on the presenter."""
    shot: int

    def leads_to(self, other: Visit, timeline: Timeline) -> bool:
        """Whether the presenter can be taken to have stayed in view from this to the other."""
        last, first = self.points[-1], other.points[0]
        leaving = cut_off(last.box, timeline.pane_of(last.frame, last.box))
        soon = first.time - last.time <= COAST_SECONDS / (3 if leaving else 1)
        return soon and self.shot == other.shot and jump(last, first) is not None


def visits(
    track: Track,
    video: Video,
    scan: Scan,
    networks: TemplateTracker,
    sightings: list[Sighting],
    reached: Callable[[int], None],
) -> list[Visit]:
    """Each is lengthened as far as its shot and its neighbours allow."""
    timeline, done = scan.timeline, list[Visit]()
    found, tightener = _joined(track, timeline), Tightener(video, networks, reached)
    for visit, later in zip(found, [*found[1:], None], strict=False):
        before = done[-1].points[-1].frame if done else -1
        if not (points := [point for point in visit.points if point.frame > before]):
            continue
        first, last = timeline.shot_around(points[0].frame)
        limit = min(later.points[0].frame, last + 1) if later else last + 1
        pane = timeline.pane_of(points[-1].frame, points[-1].box)
        if networks.settings.every_frame:
            # An unbroken track outweighs a later likeness, but not a later sighting.
            told = any(sighting.time > points[-1].time for sighting in sightings)
            points, limit = _as_drawn(points, sightings, video.info), limit if told else last + 1
            points = follow_every_frame(video, networks, points, limit, pane, reached)
        else:
            if is_hard(points):
                drawn = _as_drawn(points, sightings, video.info)
                points = tightener.tightened(drawn, visit.shot, pane)
            points += trace(video, scan, networks, points, limit, reached)
        earlier = trace(video, scan, networks, points, max(first - 1, before), reached)
        visit.points = earlier[::-1] + points
        if done and done[-1].leads_to(visit, timeline):
            visit.points = done.pop().points + visit.points
        done.append(visit)
        reached(visit.points[-1].frame)
    return done


def _joined(track: Track, timeline: Timeline) -> list[Visit]:
    found, previous = list[Visit](), None
    for segment, chance in track.items():
        visit = Visit([p._replace(score=p.score * chance) for p in segment.points], segment.shot)
        if found and (segment.previous is previous or found[-1].leads_to(visit, timeline)):
            found[-1].points += visit.points
        else:
            found.append(visit)
        previous = segment
    return found


def _as_drawn(points: list[Point], sightings: list[Sighting], info: VideoInfo) -> list[Point]:
    """The points, with the user's own box on each frame that they drew one on."""
    drawn = {
        frame_at(info.times, sighting.time): sighting.box.scaled(1 / info.width)
        for sighting in sightings
        if sighting.box.area
    }
    return [point._replace(box=drawn.get(point.frame, point.box)) for point in points]
