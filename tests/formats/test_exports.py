import json
import subprocess
import sys
from dataclasses import fields, replace

import numpy as np
import pyarrow.parquet as pq
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from lectrack.errors import InputError
from lectrack.formats import parquet
from lectrack.formats.camera import camera_path
from lectrack.formats.exports import EXPORTS, load_track, replacing, save_track
from lectrack.formats.truth import read_truth
from lectrack.geometry import intersection
from lectrack.trajectory import ClassTime, State
from tests.scripts import Script

with_files = settings(max_examples=20, suppress_health_check=[HealthCheck.function_scoped_fixture])


@st.composite
def tracks(draw):
    script = Script().stand(0.1)
    for seconds in draw(st.lists(st.sampled_from([0.1, 0.5, 3, 8]), max_size=6)):
        state = draw(st.sampled_from(State))
        if state <= State.INTERPOLATED:
            script.walk(seconds, draw(st.floats(0.06, 0.94)), score=draw(st.floats(0, 1)))
        else:
            script.away(seconds, state)
    return script.done()


def lecture():
    script = Script().stand(6).walk(4, 0.8).stand(6).away(5, State.CUT).stand(3).away(0.4)
    return script.stand(5).away(6).stand(9).done(jitter=0.002)


@given(tracks(), st.booleans())
def test_parquet_keeps_everything(track, partial):
    track = replace(track, partial=partial, panning=track.visible)
    back = parquet.from_parquet(parquet.to_parquet(track))
    for field in fields(track):
        np.testing.assert_array_equal(getattr(back, field.name), getattr(track, field.name))


def test_parquet_is_plain_to_other_tools_and_needs_no_pandas(tmp_path):
    save_track(lecture(), tmp_path / "a.parquet")
    row = pq.read_table(tmp_path / "a.parquet").to_pylist()[170]
    assert (row["frame"], row["time"], row["state"], row["x"]) == (170, 17, "cut", None)
    code = (
        "import sys; from lectrack.formats.exports import *; p = Path(sys.argv[1]);"
        "save_track(load_track(p), p); assert not {'pandas', 'av', 'cv2'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code, tmp_path / "a.parquet"], check=True)


def test_parquet_that_is_damaged_or_newer_is_refused(monkeypatch):
    data = parquet.to_parquet(lecture())
    for broken in (b"", data[:-20], data[:2000] + bytes(30) + data[2030:]):
        with pytest.raises(InputError, match="damaged"):
            parquet.from_parquet(broken)
    monkeypatch.setattr(parquet, "VERSION", 0)
    with pytest.raises(InputError, match="newer"):
        parquet.from_parquet(data)


@with_files
@given(tracks())
def test_text_formats_survive_a_round_trip(tmp_path, track):
    save_track(track, tmp_path / "a.csv")
    back = load_track(tmp_path / "a.csv")
    assert back.state.tolist() == track.state.tolist()
    np.testing.assert_allclose(back.time, track.time, atol=1e-3)
    np.testing.assert_allclose(back.score, track.score, atol=1e-3)
    np.testing.assert_allclose(back.xywh, track.xywh, atol=0.1)
    for name in ("a.csv", "a.txt", "a.xml"):
        save_track(track, tmp_path / name)
        np.testing.assert_allclose(read_truth(tmp_path / name, track).xywh, track.xywh, atol=0.11)


@pytest.mark.parametrize("name", EXPORTS)
def test_every_format_takes_a_video_with_no_teacher(tmp_path, name):
    nobody = replace(Script().away(0.1, State.ABSENT).done(), class_time=ClassTime(0, 0.1))
    save_track(nobody, tmp_path / "out", format=name)
    assert bool((tmp_path / "out").stat().st_size) == (name != "mot")


def test_chapters_cover_the_video_and_skip_flickers(tmp_path):
    save_track(lecture(), tmp_path / "a.vtt")
    head, *cues = (tmp_path / "a.vtt").read_text().strip().split("\n\n")
    assert head == "WEBVTT"
    assert [cue.split("\n")[1:] for cue in cues] == [
        ["00:00:00.000 --> 00:00:16.000", "Teacher in view"],
        ["00:00:16.000 --> 00:00:21.000", "Slides or another picture"],
        ["00:00:21.000 --> 00:00:29.400", "Teacher in view"],
        ["00:00:29.400 --> 00:00:35.400", "Teacher out of view"],
        ["00:00:35.400 --> 00:00:44.400", "Teacher in view"],
    ]


def test_the_crop_file_samples_the_cameras_path(tmp_path):
    track = lecture()
    save_track(track, tmp_path / "trackhd.json", 'a "b".mp4')
    crops = json.loads((tmp_path / "trackhd.json").read_text())
    assert (crops["inputFile"], crops["originalWidth"]) == ('a "b".mp4', 1000)
    assert (crops["processedFrames"], crops["width"], crops["height"]) == (len(track), 675, 337)
    seconds = [position["time"] for position in crops["positions"]]
    assert seconds[0] == 0 and seconds == sorted(set(seconds))
    for position in crops["positions"]:
        assert position["frame"] == position["time"] * 10
        assert position["rect"] == pytest.approx(camera_path(track)[position["frame"]], abs=1)


def test_the_camera_starts_on_the_teacher_keeps_calm_and_goes_wide():
    track = lecture()
    views, whole = camera_path(track), [0, 0, 1000, 500]
    assert views[0, 2] < 700 and intersection(views[0], track.xywh[0]) == pytest.approx(25_000)
    assert np.ptp(views[:40], axis=0).max() < 1  # the box jitters, the camera does not
    assert abs(np.diff(views[:160], 2, axis=0)).max() < 3
    assert (views[160:210] == whole).all() and (views[294:354] == whole).all()
    assert views[159, 2] < 700 and views[210, 2] < 700  # a cut needs no zoom
    assert views[240:244, 2].max() < 700  # nor does a moment's absence


@given(tracks())
def test_the_view_stays_in_the_frame_and_keeps_its_shape(track):
    views = camera_path(track)
    assert (views[:, :2] > -1e-6).all() and (views[:, :2] + views[:, 2:] < [1000.01, 500.01]).all()
    assert views[:, 2] == pytest.approx(2 * views[:, 3])


def test_a_failed_write_leaves_the_old_file(tmp_path):
    (tmp_path / "a.csv").write_text("old")
    with pytest.raises(OSError, match="full"), replacing(tmp_path / "a.csv") as draft:
        draft.write_text("half")
        raise OSError("disk full")
    assert [path.read_text() for path in tmp_path.glob("*a*")] == ["old"]
    with pytest.raises(InputError, match="must end in"):
        save_track(lecture(), tmp_path / "a.xlsx")
