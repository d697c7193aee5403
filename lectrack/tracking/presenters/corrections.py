"""Applies a user's sightings to the finished choice, so that nothing else about it changes."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from lectrack.geometry import iou
from lectrack.guidance import Sighting
from lectrack.tracking.identity.people import People
from lectrack.tracking.identity.segments import Segment, split
from lectrack.tracking.presenters.choice import Choice, Track, track_of
from lectrack.tracking.scan.tracklet import Tracklet, box_at
from lectrack.tracking.scan.window_match import NEAR_MATCH
from lectrack.tracking.shots.samples import SAMPLE_SECONDS
from lectrack.tracking.shots.timeline import Timeline


def corrected(
    choice: Choice, people: People, sighted: Sequence[tuple[Sighting, Tracklet]], timeline: Timeline
) -> Choice:
    """Each sighting comes with the tracklet of one point that `sightings.look_at` made of it."""
    if not sighted:
        return choice
    replaced = {sighting.presenter - 1 for sighting, _ in sighted if sighting.replaces}
    tracks = [{} if own in replaced else track for own, track in enumerate(choice.presenters)]
    seeds: list[Track] = [{} for _ in tracks]
    for sighting, seen in sighted:
        own, (known, seed) = sighting.presenter - 1, _seed(people, seen, timeline)
        segment, person = known.segments[seed], track_of(known.segments, known.person(seed).chances)
        seeds[own][segment] = 1.0
        holder = next((n for n, track in enumerate(tracks) if segment in track), None)
        if holder == own:  # The choice was right, and is now as sure as the identity behind it.
            tracks[own] = {it: max(chance, person.get(it, 0)) for it, chance in tracks[own].items()}
        elif holder is not None and sighting.replaces and not tracks[own]:
            tracks[own], tracks[holder] = tracks[holder], choice.presenters[own]
        else:  # Of another presenter's track, only the segment that was pointed at moves.
            free = {
                it: person[it]
                for it in person
                if not any(it in track for track in tracks if track is not tracks[own])
            }
            tracks[own] = _joined(tracks[own], free, segment)
        tracks = [{it: track[it] for it in track if it is not segment} for track in tracks]
        tracks[own] = _beside(tracks[own], seeds[own]) | seeds[own]
    tracks = [dict(sorted(track.items(), key=lambda it: it[0].first.frame)) for track in tracks]
    seconds = [segment.seconds + SAMPLE_SECONDS for track in tracks for segment in track]
    confidence = np.average([it for track in tracks for it in track.values()], weights=seconds)
    if [*map(set, tracks)] != [*map(set, choice.presenters)]:
        choice = replace(choice, other_seconds=0.0, possible_misses=())
    return replace(choice, presenters=tracks, confidence=float(confidence))


def _joined(track: Track, person: Track, seed: Segment) -> Track:
    """Both, unless they are mostly seen together: then the track was on somebody else."""
    apart = _beside(track, person) | {it: track[it] for it in person if it in track}
    if 2 * sum(it.seconds for it in apart) < sum(it.seconds for it in track):
        return person
    track = _beside(track, {seed: 1.0})
    return _beside(person, track) | track


def _beside(track: Track, other: Track) -> Track:
    """The part of a track that shares no frame with another."""
    firsts, lasts = np.reshape([(it.first.frame, it.last.frame) for it in other], (-1, 2)).T
    return {
        segment: chance
        for segment, chance in track.items()
        if not ((firsts <= segment.last.frame) & (segment.first.frame <= lasts)).any()
    }


def _seed(people: People, seen: Tracklet, timeline: Timeline) -> tuple[People, int]:
    """The segment that was pointed at. If the scan missed the person, it is the sighting alone."""
    time, shot = seen.first.time, timeline.shot_of(seen.first.frame)
    fits = {
        index: iou(box_at(segment.points, time), seen.box).item() - late / SAMPLE_SECONDS / 4
        for index, segment in enumerate(people.segments)
        if (late := max(segment.first.time - time, time - segment.last.time, 0))
        < 2 * SAMPLE_SECONDS
        and segment.shot == shot
    }
    if max(fits.values(), default=0) > NEAR_MATCH:
        return people, max(fits, key=fits.__getitem__)
    return people.with_segment(*split([seen], timeline)), len(people.segments)
