"""Pictures come out as a player shows them."""

from contextlib import closing
from fractions import Fraction

import av
import numpy as np
import pytest

from lectrack.video import open_video
from tests.media import number_on, numbered, write_video


def first_frame(path):
    with closing(open_video(path)) as video:
        return next(video.frames())


@pytest.mark.parametrize("degrees", [0, 90, 180, 270])
@pytest.mark.parametrize("mirrored", [False, True])
def test_turned_and_mirrored_files_come_out_upright(tmp_path, degrees, mirrored):
    upright = numbered(77)
    stored = np.rot90(upright[:, ::-1] if mirrored else upright, -degrees // 90)

    def turn(stream):
        stream.set_display_rotation(degrees, hflip=mirrored)

    frame = first_frame(write_video(tmp_path / "a.mp4", [stored] * 2, configure=turn))
    assert abs(frame.rgb().astype(int) - upright).mean() < 4
    assert abs(frame.rgb(64).astype(int) - upright[::2, ::2]).mean() < 4
    assert number_on(frame.grey(32)) == 77


@pytest.mark.parametrize("space", ["ITU601", "ITU709"])
@pytest.mark.parametrize("levels", ["MPEG", "JPEG"])
@pytest.mark.parametrize("pix_fmt", ["yuv420p", "yuv422p10le"])
def test_colours_follow_the_files_tags(tmp_path, space, levels, pix_fmt):
    colour = (210, 60, 20)
    flat = av.VideoFrame.from_ndarray(np.full((64, 64, 3), colour, np.uint8), "rgb24")
    coded = flat.reformat(format=pix_fmt, dst_colorspace=space, dst_color_range=levels)
    with av.open(str(tmp_path / "a.mkv"), "w") as out:
        stream = out.add_stream("ffv1", 25, width=64, height=64, pix_fmt=pix_fmt)
        stream.cctx.colorspace = coded.colorspace
        stream.cctx.color_range = coded.color_range
        out.mux(stream.encode(coded) + stream.encode())
    frame = first_frame(tmp_path / "a.mkv")
    for width in (None, 20):
        assert frame.rgb(width)[8, 8].tolist() == pytest.approx(colour, abs=4)
    assert int(frame.grey(20)[8, 8]) == pytest.approx(100 if space == "ITU601" else 89, abs=3)


def test_a_colour_space_that_ffmpeg_cannot_convert_is_still_shown(tmp_path):
    frame = first_frame(write_video(tmp_path / "a.ts", [numbered(5)], options={"colorspace": "8"}))
    assert number_on(frame.rgb()) == number_on(frame.rgb(64)) == 5


def test_fine_stripes_do_not_alias(tmp_path):
    stripes = np.zeros((360, 1920, 3), np.uint8)
    stripes[:, ::2] = 255
    frame = first_frame(write_video(tmp_path / "a.mkv", [stripes], codec="ffv1"))
    for width in (640, 320, 213):
        assert np.ptp(frame.grey(width)) < 4


def test_interlaced_frames_have_no_combs(tmp_path):
    woven = numbered(1)
    woven[1::2] = numbered(254)[1::2]
    options = {"flags": "+ildct+ilme", "x264-params": "tff=1", "crf": "5"}
    frame = first_frame(write_video(tmp_path / "a.ts", [woven] * 3, options=options))
    assert frame.rgb().shape == woven.shape
    assert np.ptp(frame.grey()[40:, 8]) < 20
    assert number_on(frame.rgb(64)) == 1


def test_odd_sizes_are_kept(tmp_path):
    frame = first_frame(write_video(tmp_path / "a.webm", [numbered(9, (127, 71))], codec="libvpx"))
    assert (frame.rgb().shape, frame.rgb(50).shape) == ((71, 127, 3), (28, 50, 3))
    assert number_on(frame.rgb()) == 9


def test_dv_is_shown_at_its_own_aspect(tmp_path):
    def widescreen(stream):
        stream.cctx.sample_aspect_ratio = Fraction(64, 45)

    pictures = [numbered(n, (720, 576)) for n in range(4)]
    path = write_video(tmp_path / "a.dv", pictures, codec="dvvideo", configure=widescreen)
    with closing(open_video(path)) as video:
        assert (video.info.width, video.info.height) == (1024, 576)
        assert [number_on(frame.grey(64)) for frame in video.frames(2)] == [2, 3]
