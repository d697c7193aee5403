from contextlib import closing
from fractions import Fraction

import av
import cv2
import numpy as np
import pytest

from lectrack.errors import InputError
from lectrack.rendering.preview import needs_preview, write_preview
from lectrack.rendering.stills import still
from lectrack.rendering.videos import write_overlay, write_reframed
from lectrack.trajectory import State
from lectrack.video import open_video
from lectrack.video.footage import Part, View
from tests.media import beep_time, number_on, numbered, packet_spans, write_video
from tests.scripts import Script

SIZE = (320, 180)
UNEVEN = np.cumsum([0] + [0.04, 0.04, 0.2, 0.08] * 10)


def played(path):
    """Each frame's time and picture, as a player that knows nothing of us gets them."""
    with av.open(str(path)) as container:
        return [(f.time, f.to_ndarray(format="rgb24")) for f in container.decode(video=0)]


def stretch(stream):
    stream.cctx.sample_aspect_ratio = Fraction(4, 3)


@pytest.fixture
def lecture(tmp_path):
    """A white figure on grey, who stands, walks and is cut away from; and the track of it."""
    track = Script(size=SIZE).stand(2).walk(3, 0.8).away(2, State.CUT).done()
    pictures = np.full((len(track), *SIZE[::-1], 3), 90, np.uint8)
    for frame in np.flatnonzero(track.visible):
        x, y, w, h = track.xywh[frame].round().astype(int)
        pictures[frame, y : y + h, x : x + w] = 255
    return write_video(tmp_path / "lecture.mp4", pictures, rate=10, beep_at=3), track


def test_the_overlay_has_the_box_on_the_teacher(lecture, tmp_path):
    (video, track), told = lecture, []
    write_overlay(video, track, tmp_path / "out.mp4", told.append)
    frames = played(tmp_path / "out.mp4")
    for frame in (0, 35):
        x, y, w, h = track.xywh[frame].round().astype(int)
        edge = frames[frame][1][y + h // 2 : y + h, x + w].mean(axis=0)
        assert edge[1] > max(edge[0], edge[2]) + 10
    assert np.ptp(frames[60][1][30:]) < 10
    assert told == sorted(told) and told[-1] == 1


def test_the_reframed_video_keeps_the_teacher_large_and_keeps_time_and_sound(lecture, tmp_path):
    video, track = lecture
    write_reframed(video, track, tmp_path / "out.mp4")
    frames = played(tmp_path / "out.mp4")
    assert [time for time, _ in frames] == pytest.approx(track.time)
    areas = [(picture[..., 1] > 200).sum() / (32 * 90) for _, picture in frames[:50]]
    assert areas == pytest.approx([1] * 50, rel=0.08)
    assert frames[0][1].shape == (122, 216, 3)
    assert beep_time(tmp_path / "out.mp4") == pytest.approx(3, abs=0.03)


def tagged(space=2, full=False):
    def configure(stream):
        stream.cctx.colorspace, stream.cctx.color_range = space, 1 + full

    return {"configure": configure}


@pytest.mark.parametrize(
    "recipes",
    [
        [tagged()],
        [tagged(1)],
        [tagged(6, full=True)],
        [tagged(9) | {"pix_fmt": "yuv420p10le"}],
        [{"codec": "libx264rgb", "pix_fmt": "rgb24"}],
        [tagged(1), tagged()],
        [tagged(), tagged(1, full=True)],
    ],
)
def test_the_reframed_video_has_the_colours_that_a_player_shows(tmp_path, recipes):
    red = np.full((5, *SIZE[::-1], 3), (200, 60, 40), np.uint8)
    parts = [write_video(tmp_path / f"{n}.mp4", red, rate=10, **it) for n, it in enumerate(recipes)]
    footage = (View(tuple(map(Part, parts))),)
    write_reframed(footage, Script(size=SIZE).stand(len(parts) / 2).done(), tmp_path / "out.mp4")
    shown = [picture.mean(axis=(0, 1)) for part in parts for _, picture in played(part)]
    made = [picture.mean(axis=(0, 1)) for _, picture in played(tmp_path / "out.mp4")]
    assert np.abs(np.subtract(made, shown)).max() <= 3


def test_the_recording_is_never_overwritten_or_mistaken(lecture, tmp_path):
    video, track = lecture
    with pytest.raises(InputError, match="the recording itself"):
        write_overlay(video, track, video)
    with pytest.raises(InputError, match="not the recording"):
        write_reframed(video, Script(size=SIZE).stand(1).done(), tmp_path / "out.mp4")


@pytest.mark.parametrize(
    ("name", "recipe", "needed"),
    [
        ("a.mp4", {"beep_at": 1}, False),
        ("a.mp4", {"times": UNEVEN}, False),
        ("a.webm", {"codec": "libvpx"}, False),
        ("a.webm", {"codec": "libvpx", "container_options": {"live": "1"}}, True),
        ("a.mp4", {"times": 5 + UNEVEN, "beep_at": 1}, True),
        ("a.ts", {"times": 600 + UNEVEN, "beep_at": 1}, True),
        ("a.mkv", {}, True),
        ("a.mp4", {"codec": "mpeg4"}, True),
        ("a.mp4", {"pix_fmt": "yuv444p"}, True),
        ("a.mp4", {"configure": stretch}, True),
        ("a.mp4", {"options": {"flags": "+ildct"}}, True),
    ],
)
@pytest.mark.parametrize("intact", [False, True])
def test_a_browser_gets_the_tracks_clock_and_shape(tmp_path, name, recipe, needed, intact):
    video = shown = write_video(tmp_path / name, len(UNEVEN), **recipe)
    assert needs_preview(video) == needed
    if needed:
        write_preview(video, shown := tmp_path / "preview.mp4", intact=intact)
        assert not needs_preview(shown)
    with closing(open_video(video)) as source:
        info = source.info
    times, pictures = zip(*played(shown), strict=True)
    assert times == pytest.approx(info.times, abs=1e-3)
    assert [number_on(picture) for picture in pictures] == list(range(len(UNEVEN)))
    assert pictures[0].shape[1] == pytest.approx(info.width, abs=1)
    if "beep_at" in recipe:
        assert beep_time(shown) == pytest.approx(1, abs=0.03)


def test_intact_pictures_are_copied_unless_their_size_changes(tmp_path):
    first, out = write_video(tmp_path / "1.ts", 24), tmp_path / "preview.mp4"
    write_preview(first, out, intact=True)
    assert all((a == b).all() for (_, a), (_, b) in zip(played(first), played(out), strict=True))
    later = write_video(tmp_path / "2.ts", [numbered(1, SIZE)] * 9, times=1.2 + np.arange(9) / 25)
    first.write_bytes(first.read_bytes() + later.read_bytes())
    write_preview(first, out, intact=True)
    assert {picture.shape for _, picture in played(out)} == {(72, 128, 3)}


def test_sound_stays_in_step_across_a_restart_of_the_clock(tmp_path):
    parts = [write_video(tmp_path / f"{at}.ts", 50, beep_at=at).read_bytes() for at in (9, 1)]
    (tmp_path / "a.ts").write_bytes(b"".join(parts))
    write_preview(tmp_path / "a.ts", tmp_path / "preview.mp4")
    assert beep_time(tmp_path / "preview.mp4") == pytest.approx(3, abs=0.06)


def test_damage_keeps_its_length_in_a_preview(tmp_path):
    path = write_video(tmp_path / "a.mp4")
    data, (start, size) = bytearray(path.read_bytes()), packet_spans(path)[24]
    data[start : start + size] = bytes(size)
    path.write_bytes(data)
    write_preview(path, tmp_path / "preview.mp4")
    numbers = [number_on(picture) for _, picture in played(tmp_path / "preview.mp4")]
    assert numbers[:20] + numbers[24:] == [*range(20), *[0] * 12, *range(36, 60)]


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.ts"])
def test_a_still_is_the_frame_on_show(tmp_path, name):
    times = np.append(UNEVEN, UNEVEN[-1] + [5, 5.04])
    video = write_video(tmp_path / name, [numbered(n) for n in range(43)], times=7 + times)
    for seconds, number in [(0, 0), (times[13], 13), (times[23] - 0.01, 22), (6, 40), (99, 42)]:
        picture = cv2.imdecode(np.frombuffer(still(video, seconds, 64), np.uint8), cv2.IMREAD_COLOR)
        assert (number_on(picture), picture.shape) == (number, (36, 64, 3))
        assert picture[4, 4, 2] > 200
