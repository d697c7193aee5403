"""Exports for players: on the file's clock, trimmed, and reframed as asked."""

import json
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lectrack.errors import InputError
from lectrack.formats.exports import load_track
from lectrack.ingest.recordings import examine
from lectrack.rendering.export import Exporter
from lectrack.rendering.stills import still
from lectrack.rendering.videos import reframing
from lectrack.settings import load_settings
from lectrack.trajectory import ClassTime, Origin, State
from lectrack.video.footage import Part, View, as_footage
from tests.media import beep_time, number_on, write_video
from tests.rendering.test_rendering import played
from tests.scripts import Script

TRACK = Script(size=(128, 72)).away(3, State.ABSENT).stand(3).done()


@pytest.fixture
def export(tmp_path):
    """Of a recording whose picture starts 2 s after its sound, which is loud from 1 s on."""
    video = write_video(
        tmp_path / "a.mkv", 60, rate=10, times=2 + TRACK.time, sound_from=0, beep_at=1
    )

    def write(format, track=TRACK, start=None, end=None, **settings):
        exporter = Exporter(
            track, "a.mkv", lambda: as_footage(video), load_settings(**settings), start, end
        )
        exporter.write(format, out := tmp_path / f"out.{format}")
        return out

    return write


def test_players_get_the_files_clock_and_all_of_its_sound(export):
    assert "00:00:05.0" in export("vtt").read_text()
    crops = json.loads(export("trackhd").read_text())["positions"]
    assert all(it["frame"] == pytest.approx(max(it["time"] - 2, 0) * 10, abs=1) for it in crops)
    for format in ("overlay", "reframed"):
        assert beep_time(out := export(format)) == pytest.approx(1, abs=0.06)
        assert [time for time, _ in played(out)] == pytest.approx([0, *(2 + TRACK.time)], abs=0.03)
        assert examine(str(out), load_settings())[1]


def test_trimmed_exports_agree_with_one_another(export):
    track = replace(TRACK, origin=Origin(offset=2), class_time=ClassTime(2, 5))
    assert json.loads(export("cutmarks", track).read_text()) == [{"begin": 4000, "duration": 3000}]
    assert json.loads(export("cutmarks", track, 3).read_text()) == [
        {"begin": 5000, "duration": 2000}
    ]
    frames = played(export("overlay", track, export_trim=True))
    assert (frames[0][0], number_on(frames[0][1]), len(frames)) == (0, 20, 30)
    assert (
        "00:00:01.000 --> 00:00:03.000\nTeacher in view"
        in export("vtt", track, export_trim=True).read_text()
    )
    assert load_track(export("csv", track, 2.5, 4)).visible.tolist() == [False] * 5 + [True] * 10
    with pytest.raises(InputError, match="from 0 to 6 s"):
        export("csv", track, 7)


def test_parts_are_exported_and_shown_as_one(tmp_path):
    parts = [write_video(tmp_path / f"{at}.mp4", 20, rate=10, beep_at=at) for at in (9, 1)]
    footage = (View((Part(parts[0]), Part(parts[1], 5))),)
    track = replace(Script(size=(128, 72)).stand(4.1).done(), origin=Origin(starts=(0, 5)))
    Exporter(track, "a", lambda: footage, load_settings()).write(
        "overlay", out := tmp_path / "out.mp4"
    )
    assert (beep_time(out), played(out)[21][0]) == pytest.approx((6, 5), abs=0.06)
    assert still(footage, 5.5, 64, track.origin) == still(parts[1], 0.5, 64)


@pytest.mark.parametrize(
    ("source", "wanted", "size", "smallest"),
    [
        ((3840, 2160), {}, (1920, 1080), 1080),
        ((1920, 1080), {}, (960, 540), 540),
        ((1920, 1080), {"reframe_size": "720p"}, (1280, 720), 720),
        ((1920, 1080), {"reframe_zoom": 2.5}, (768, 432), 432),
        ((1920, 1080), {"reframe_size": "1920x1080", "reframe_zoom": 2}, (1920, 1080), 540),
        ((3840, 2160), {"reframe_size": "720p", "reframe_aspect": "9:16"}, (720, 1280), 1280),
    ],
)
def test_the_reframed_video_enlarges_nothing_unless_asked(source, wanted, size, smallest):
    track = Script(size=source).stand(5).done()
    track.xywh[:, 2:] /= 4
    found, views = reframing(track, load_settings(**wanted))
    assert (found, views[:, 3].min()) == (size, pytest.approx(smallest))
    assert views[:, 2] / views[:, 3] == pytest.approx(np.divide(*size), rel=0.01)


@given(st.text("0123456789x:p ", max_size=9), st.sampled_from(["reframe_size", "reframe_aspect"]))
def test_any_size_or_aspect_is_used_or_refused_in_a_line(text, name):
    try:
        size, _ = reframing(TRACK, load_settings(**{name: text}))
    except InputError as error:
        assert "should be like" in str(error)
    else:
        assert min(size) >= 2
