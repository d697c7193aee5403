"""When the class ran: scheduled recordings have dead time at both ends."""

from contextlib import closing

import numpy as np

from lectrack.footage.views import glances
from lectrack.geometry import Flags, Floats
from lectrack.tracking.shots.panes import FLAT_LEVELS
from lectrack.trajectory import ClassTime, Origin, State, Trajectory
from lectrack.video import open_view
from lectrack.video.changes import NOISE_LEVELS, thumbnail
from lectrack.video.footage import Footage, view_named
from lectrack.video.sound import LEVEL_S, loudness, sound_files

MARGIN_SECONDS = 5.0
"""Kept before the first sign of the class, and after the last."""
SILENT_DB = -60.0
ABOVE_NOISE_DB = 8.0
BELOW_TEACHING_DB = 25.0
"""Speech is that far above the room's noise, and at most this far below the teaching's level."""
SPEECH_SECONDS = 1.0
"""Less sound than this, within the margin of it, is a door or a chair."""
FROZEN_SHARE = 0.25


def survey(footage: Footage, trajectory: Trajectory) -> Trajectory:
    """The track with its class time, and with its origin if that was not recorded."""
    origin = trajectory.origin
    flags: tuple[str, ...] = ()
    nobody = not any(track.visible.any() for track in trajectory.presenters)
    if origin is None or nobody:
        known = origin or Origin()
        with closing(open_view(view_named(footage, known.view), stream=known.stream)) as video:
            origin = video.info.origin
            pictures = np.array([thumbnail(it.grey(480)) for it in glances(video) if nobody])
        flags = _picture_flags(pictures) if nobody else ()
    ran = class_time(trajectory, *loudness(sound_files(footage, origin)))
    start = max(ran.start, -origin.offset)
    flags = tuple(dict.fromkeys((*ran.flags, *flags)))
    return trajectory.with_each(origin=origin, class_time=ClassTime(start, ran.end, flags))


def class_time(trajectory: Trajectory, times: Floats, levels: Floats) -> ClassTime:
    """From the first sign of the class to the last: a presenter, or speech.

    Without speech to go by, slides and damage may be the class too. With no sign, all is kept.
    """
    present = np.any([track.visible for track in trajectory.presenters], axis=0)
    ends = trajectory.time + trajectory.durations
    teaching = present[(np.searchsorted(trajectory.time, times, "right") - 1).clip(0)]
    speech = times[_speech(times, levels, teaching)]
    shown = present | (np.isin(trajectory.state, (State.CUT, State.DAMAGED)) & (not len(speech)))
    signs = np.concatenate([trajectory.time[shown], ends[shown], speech, speech + LEVEL_S])
    first, last = times.min(initial=0), (times + LEVEL_S).max(initial=ends[-1])
    unknown = trajectory.durations[trajectory.state == State.DAMAGED].sum()
    flags = {
        "empty": not present.any(),
        "silent": len(levels) and np.percentile(levels, 99.5) <= SILENT_DB,
        "frozen": unknown > FROZEN_SHARE * trajectory.duration,
    }
    if len(signs):
        first, last = (
            max(first, signs.min() - MARGIN_SECONDS),
            min(last, signs.max() + MARGIN_SECONDS),
        )
    return ClassTime(round(float(first), 3), round(float(last), 3), tuple(filter(flags.get, flags)))


def _speech(times: Floats, levels: Floats, teaching: Flags) -> Flags:
    """By loudness alone. Any other sound that lasts counts too, which keeps more and cuts none."""
    if not len(levels):
        return np.zeros(0, bool)
    voice = np.percentile(levels[teaching], 90) if teaching.any() else SILENT_DB
    noise = np.percentile(levels, 10)
    loud = levels > max(SILENT_DB, noise + ABOVE_NOISE_DB, voice - BELOW_TEACHING_DB)
    before, after = (
        np.searchsorted(times[loud], times + it) for it in (-MARGIN_SECONDS, MARGIN_SECONDS)
    )
    return np.asarray(loud & ((after - before) * LEVEL_S >= SPEECH_SECONDS))


def _picture_flags(pictures: Floats) -> tuple[str, ...]:
    if not len(pictures) or np.percentile(pictures, 99) < 2 * NOISE_LEVELS:
        return ("black",)
    return ("frozen",) if np.abs(pictures - pictures[0]).max() <= FLAT_LEVELS else ()
