"""When the class ran, and what is odd about a recording."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lectrack.analytics import Layout, summarise
from lectrack.footage.class_time import class_time, survey
from lectrack.trajectory import ClassTime, State
from lectrack.video.footage import Part, View, as_footage
from tests.media import numbered, write_video
from tests.scripts import Script

CLASS = Script().away(60, State.ABSENT).stand(30).away(10).stand(20).away(80).done()
TIMES = np.arange(2000) / 10
NO_SOUND = np.zeros(0), np.zeros(0)


def sound(*spans):
    """A room's noise, with speech at some level from one time to another."""
    levels = np.random.default_rng(0).normal(-55, 1, len(TIMES))
    for start, end, level in spans:
        levels[(start <= TIMES) & (end > TIMES) & (np.arange(len(TIMES)) % 4 > 0)] = level
    return TIMES, levels


@pytest.mark.parametrize(
    ("heard", "expected"),
    [
        (NO_SOUND, (55, 125)),
        (sound((60, 120, -20)), (55, 125)),
        (sound((40, 150, -20)), (35, 155)),
        (sound((10, 10.4, -10), (60, 120, -15), (130, 190, -45)), (55, 125)),
    ],
    ids=["no sound", "speech", "speech out of view", "a door and a murmur"],
)
def test_dead_time_is_cut_with_a_margin(heard, expected):
    assert class_time(CLASS, *heard)[:2] == pytest.approx(expected, abs=0.2)


@given(st.floats(0, 195), st.floats(2, 100), st.floats(-40, -10))
def test_speech_is_never_cut(start, seconds, level):
    ran = class_time(CLASS, *sound((start, start + seconds, level), (60, 120, -20)))
    assert ran.start <= start + 0.1 and ran.end >= min(start + seconds, 200) - 0.1


def test_without_sound_slides_and_a_frozen_camera_may_be_the_class():
    track = Script().away(20, State.CUT).stand(10).away(30, State.DAMAGED).done()
    assert class_time(track, *NO_SOUND) == (0, 60, ("frozen",))


def test_figures_are_over_the_class_and_leaving_at_its_end_is_no_exit():
    summary = summarise(CLASS.with_each(class_time=ClassTime(55, 125)), Layout())
    assert (summary.seconds, summary.in_view_seconds, summary.exits) == pytest.approx((70, 50, 1))


@pytest.mark.parametrize(
    ("pictures", "beep_at", "flags"),
    [
        (30, 0, ("empty",)),
        (30, 99, ("empty", "silent")),
        ([np.zeros((72, 128, 3), np.uint8)] * 30, None, ("empty", "black")),
        ([numbered(5)] * 30, None, ("empty", "frozen")),
    ],
)
def test_what_is_odd_is_flagged_and_all_is_kept(tmp_path, pictures, beep_at, flags):
    video = write_video(tmp_path / "a.mp4", pictures, rate=10, beep_at=beep_at)
    ran = survey(as_footage(video), Script().away(3, State.ABSENT).done()).class_time
    assert (ran.flags, ran[:2]) == (flags, pytest.approx((0, 3), abs=0.15))


def test_the_sound_may_be_in_another_view(tmp_path):
    camera, slides = write_video(tmp_path / "a.mp4", 300, rate=10), tmp_path / "b.mp4"
    write_video(slides, 100, rate=10, beep_at=7)
    footage = View((Part(camera),), "a"), View((Part(slides, 12),), "b")
    track = Script().stand(2).away(28).done()
    assert survey(footage, track).class_time[:2] == pytest.approx((0, 27), abs=0.2)
