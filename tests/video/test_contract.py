"""What every decoder promises, on every kind of file that it can read."""

import random
from contextlib import closing
from fractions import Fraction
from importlib.util import find_spec
from itertools import pairwise

import numpy as np
import pytest

from lectrack.errors import VideoError
from lectrack.video import open_video
from tests.media import number_on, write_video
from tests.video.fields import write_fields

COUNT = 90
REORDERED = {"bf": "3", "x264-params": "b-adapt=0:scenecut=0"}
OPEN_GOP = {"bf": "3", "g": "14", "x264-params": "b-adapt=0:scenecut=0:open-gop=1"}
HEVC = {"codec": "libx265", "options": {"preset": "ultrafast", "x265-params": "log-level=none"}}
EVERYWHERE = {
    "plain.mp4": {"options": REORDERED},
    "open-gop.mp4": {"options": OPEN_GOP},
    "sound.mkv": {"options": REORDERED, "beep_at": 1},
    "hevc-10bit.mp4": {**HEVC, "pix_fmt": "yuv420p10le"},
    "vp9.webm": {"codec": "libvpx-vp9", "options": {"cpu-used": "8", "deadline": "realtime"}},
    "mjpeg.avi": {"codec": "mjpeg", "pix_fmt": "yuvj422p"},
}
PYAV_ONLY = {
    "late-start.ts": {"options": REORDERED, "times": 600 + np.arange(COUNT) / 25},
    "open-gop.ts": {"options": OPEN_GOP},
    "clock-wraps.ts": {"times": 2**33 / 90_000 - 2 + np.arange(COUNT) / 25},
    "fragments.mp4": {"container_options": {"movflags": "frag_keyframe+empty_moov"}},
    "no-duration.webm": {"codec": "libvpx", "container_options": {"live": "1"}},
    "h264.flv": {"options": REORDERED},
    "spark.flv": {"codec": "flv"},
    "h264.avi": {"options": REORDERED},
    "mpeg4.avi": {"codec": "mpeg4", "options": {"bf": "2"}},
    "rgb.avi": {"codec": "rawvideo", "pix_fmt": "bgr24"},
    "wmv2.wmv": {"codec": "wmv2"},
    "mpeg2.mpg": {"codec": "mpeg2video", "options": {"bf": "2"}},
    "h264.vob": {"options": REORDERED},
    "bare.h264": {"options": REORDERED},
    "bare-open-gop.h264": {"options": OPEN_GOP},
    "bare.hevc": HEVC,
    "gradual-refresh.ts": {"options": {"bf": "0", "x264-params": "intra-refresh=1:scenecut=0"}},
    "prores.mov": {"codec": "prores", "pix_fmt": "yuv422p10le"},
    "fields.ts": None,
    "fields.h264": None,
}
NO_DECORD = pytest.mark.skipif(not find_spec("decord"), reason="decord is not installed")
CASES = [pytest.param((name, "pyav"), id=name) for name in EVERYWHERE | PYAV_ONLY] + [
    pytest.param((name, "decord"), id=f"decord-{name}", marks=NO_DECORD) for name in EVERYWHERE
]


@pytest.fixture(scope="module", params=CASES)
def video(request, tmp_path_factory):
    name, decoder = request.param
    path, recipe = tmp_path_factory.mktemp("video") / name, (EVERYWHERE | PYAV_ONLY)[name]
    write_video(path, COUNT, **recipe) if recipe else write_fields(path, COUNT)
    with closing(open_video(path, decoder)) as opened:
        yield opened
        assert opened.damaged() == []


def seen(frames):
    return [(frame.index, number_on(frame.grey(64))) for frame in frames]


def test_the_table_has_every_frame_at_its_time(video):
    assert video.info.times == pytest.approx(np.arange(COUNT) / 25, abs=1e-3)
    assert (video.info.width, video.info.keyframes[0], video.info.partial) == (128, 0, False)


def test_reading_through_gives_every_frame_once(video):
    frames = list(video.frames())
    assert seen(frames) == [(n, n) for n in range(COUNT)]
    assert [frame.time for frame in frames] == video.info.times.tolist()


def test_any_seek_lands_on_the_very_frame(video):
    chance = random.Random(1)
    spans = [(a, a + chance.choice([1, 2, 15])) for a in chance.sample(range(COUNT), 25)]
    for start, stop in spans + [(k, k + 1) for k in video.info.keyframes[::-1].tolist()]:
        assert seen(video.frames(start, stop)) == [(n, n) for n in range(start, min(stop, COUNT))]
    assert not list(video.frames(COUNT, COUNT + 1)) + list(video.frames(5, 5))


@pytest.mark.parametrize("interval", [0.01, 0.2, 0.7])
def test_a_skim_is_evenly_spaced_and_the_same_in_pieces(video, interval):
    whole = seen(video.skim(0, COUNT, interval))
    assert all(index == number for index, number in whole)
    gaps = np.diff(video.info.times[[*(index for index, _ in whole), -1]])
    assert gaps.max() <= max(1.25 * interval, 0.04) + 1e-6
    assert len(whole) <= 2 * COUNT / 25 / interval
    pieces = list(pairwise([0, 7, 8, 30, 61, COUNT]))
    for order in (pieces, pieces[::-1]):
        assert sorted(f for a, b in order for f in seen(video.skim(a, b, interval))) == whole


def test_exact_reads_can_run_behind_a_skim(video):
    for frame in video.skim(20, COUNT, 0.4):
        behind = range(frame.index - 3, frame.index)
        assert seen(video.frames(behind.start, behind.stop)) == [(n, n) for n in behind]
        assert number_on(frame.rgb()) == frame.index


def test_pictures_are_the_callers_own(video):
    frame = next(video.frames(3, 4))
    for picture in (frame.rgb, frame.grey):
        picture()[:] = 0
        assert number_on(picture()) == 3


@pytest.mark.parametrize("decoder", ["pyav", "nvdec", pytest.param("decord", marks=NO_DECORD)])
def test_variable_rate_and_stretched_pixels(tmp_path, decoder):
    def stretch(stream):
        stream.cctx.sample_aspect_ratio = Fraction(3, 2)

    times = np.cumsum([0] + [0.04] * 10 + [0.5, 3, 0.04, 0.12, 0.04])
    path = write_video(tmp_path / "a.mp4", len(times), times=times, configure=stretch)
    with closing(open_video(path, decoder)) as video:
        assert video.info.times == pytest.approx(times)
        assert next(video.frames()).rgb().shape == (72, 192, 3)
        assert {11, 12} <= {frame.index for frame in video.skim(0, 99, 0.2)}
        assert video.damaged() == []


@NO_DECORD
@pytest.mark.parametrize("name", ["a.avi", "a.ts"])
def test_decord_refuses_what_it_would_misread(tmp_path, name):
    with pytest.raises(VideoError, match="set the decoder to pyav"):
        open_video(write_video(tmp_path / name, options=REORDERED), "decord")
