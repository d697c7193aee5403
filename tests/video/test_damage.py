"""Files that were joined, trimmed, cut short or damaged."""

import random
from contextlib import closing

import av
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lectrack.errors import VideoError
from lectrack.geometry import runs
from lectrack.video import clock, open_video
from tests.media import number_on, numbered, packet_spans, write_video

RECIPES = {
    "a.mp4": {"container_options": {"movflags": "faststart"}},
    "a.mkv": {},
    "a.ts": {},
    "a.flv": {},
    "a.avi": {"codec": "mpeg4", "options": {"b": "4M"}},
    "a.wmv": {"codec": "wmv2", "options": {"b": "4M"}},
}


@pytest.fixture(scope="module", params=RECIPES)
def whole(request, tmp_path_factory):
    """Six seconds, with noise so that packets have some size."""
    noise = np.random.default_rng(0).integers(0, 30, (150, 72, 128, 1), np.uint8)
    path = tmp_path_factory.mktemp("whole") / request.param
    return write_video(path, [numbered(n) + noise[n] for n in range(150)], **RECIPES[path.name])


def shown(video):
    """For each frame that decodes: the number that its time gives, and the one that it bears."""
    return [(round(frame.time * 25), number_on(frame.grey())) for frame in video.frames()]


def test_a_file_cut_short_is_partial_and_keeps_what_is_there(whole, tmp_path):
    path = tmp_path / whole.name
    path.write_bytes(whole.read_bytes()[: packet_spans(whole)[80][0] + 50])
    with closing(open_video(path)) as video:
        assert video.info.partial
        assert video.info.times[-1] == pytest.approx(80 / 25, abs=0.3)
        assert shown(video)[:70] == [(n, n) for n in range(70)]


@pytest.mark.parametrize("reading", ["frames", "skim"])
def test_damage_is_skipped_and_reported_and_later_times_hold(whole, tmp_path, reading):
    data, spans = bytearray(whole.read_bytes()), packet_spans(whole)
    start, stop = spans[52][0] + 30, spans[76][0]
    data[start:stop] = bytes(stop - start)
    (tmp_path / whole.name).write_bytes(data)
    with closing(open_video(tmp_path / whole.name)) as video:
        frames = list(video.frames() if reading == "frames" else video.skim(0, 150, 0.2))
        assert [number_on(f.grey()) for f in frames] == [round(f.time * 25) for f in frames]
        assert frames[-1].time > 5.7
        gaps = [(video.info.times[[a, b]] * 25).round() for a, b in video.damaged()]
        assert any(a <= 57 and b >= 74 for a, b in gaps)
        assert gaps[0][0] >= 44 and gaps[-1][1] <= 97
        assert not video.info.partial


def test_a_damaged_start_does_not_shift_the_times(tmp_path):
    path = write_video(tmp_path / "a.mp4")
    data, (start, size) = bytearray(path.read_bytes()), packet_spans(path)[0]
    data[start : start + size] = bytes(size)
    path.write_bytes(data)
    with closing(open_video(path)) as video:
        assert shown(video) == [(n, n) for n in range(12, 60)]
        assert video.damaged() == [(0, 12)]


def test_no_corruption_gives_anything_but_frames_or_a_refusal(whole, tmp_path):
    chance, path = random.Random(2), tmp_path / whole.name
    for _ in range(8):
        data = bytearray(whole.read_bytes())
        for _ in range(chance.choice([3, 40])):
            at = int(len(data) * chance.random() ** 3)
            data[at : at + 4] = chance.randbytes(4)
        path.write_bytes(data)
        try:
            video = open_video(path)
        except VideoError as error:
            assert "\n" not in str(error)
            continue
        with closing(video):
            missing = np.ones(len(video.info.times), bool)
            missing[[frame.index for frame in video.frames()]] = False
            for start, stop in runs(missing):
                assert any(a <= start and stop <= b for a, b in video.damaged())
            assert (np.diff(video.info.times) > 0).all()


@pytest.mark.parametrize("restart_at", [0, 1.2, 5000])
def test_time_runs_on_across_a_join_and_the_first_size_holds(tmp_path, restart_at):
    later = [numbered(n, (256, 144)) for n in range(30, 60)]
    first = write_video(tmp_path / "1.ts", 30, times=1 + np.arange(30) / 25)
    second = write_video(tmp_path / "2.ts", later, times=restart_at + np.arange(30) / 25)
    (tmp_path / "a.ts").write_bytes(first.read_bytes() + second.read_bytes())
    with closing(open_video(tmp_path / "a.ts")) as video:
        assert shown(video) == [(n, n) for n in range(60)]
        for index in (55, 3, 31):
            picture = next(video.frames(index, index + 1)).rgb()
            assert (number_on(picture), picture.shape) == (index, (72, 128, 3))


def test_a_capture_that_starts_between_key_frames_starts_at_the_first(tmp_path):
    path = write_video(tmp_path / "a.ts")
    path.write_bytes(path.read_bytes()[packet_spans(path)[5][0] :])
    with closing(open_video(path)) as video:
        assert shown(video) == [(n, n + 12) for n in range(48)]


def test_what_an_edit_list_trims_is_not_counted(tmp_path):
    path = write_video(tmp_path / "a.mp4", times=(np.arange(60) - 17) / 25)
    with av.open(str(path)) as container:
        assert next(container.demux()).is_discard
    with closing(open_video(path)) as video:
        assert shown(video) == [(n, n + 17) for n in range(43)]
        assert not video.info.partial


def test_a_screen_recorders_pause_is_no_damage(tmp_path):
    times = np.arange(90) / 25 + 8 * (np.arange(90) > 40)
    with closing(open_video(write_video(tmp_path / "a.mkv", 90, times=times, beep_at=1))) as video:
        assert (len(list(video.frames())), video.damaged()) == (90, [])


@given(st.lists(st.tuples(st.floats(-1e5, 1e5), st.integers(1, 30)), min_size=1, max_size=6))
def test_recordings_joined_in_any_order_never_overlap(parts):
    stamps = np.concatenate([start + np.arange(count) / 25 for start, count in parts])
    keys = np.concatenate([np.arange(count) % 12 == 0 for _, count in parts])
    joined = clock.joined(stamps, keys, 1 / 25, broadcast=True)
    assert (np.diff(joined) >= 0).all() and np.diff(joined).max(initial=0) <= clock.JOIN_S
    assert (np.diff(clock.increasing(joined)) > 0.99 * clock.TICK_S).all()
