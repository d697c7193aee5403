import json
import subprocess
import sys

import numpy as np
import pytest
from typer.testing import CliRunner

from lectrack.cli import app
from lectrack.errors import InputError
from lectrack.formats.exports import EXPORTS, load_track
from lectrack.formats.truth import read_truth
from lectrack.video import open_video
from tests.queries.lectures import LEFT, WALKER

pytestmark = pytest.mark.usefixtures("library")


def run(line):
    return CliRunner().invoke(app, line, catch_exceptions=False).stdout


def rows(line):
    return json.loads(run(f"{line} --format json"))


def test_query():
    assert run("query a.mp4 --from 25.9 --to 26.1 --format csv").splitlines() == [
        "frame,time,state,x,y,w,h,score",
        "259,25.9,observed,240.0,54.0,32.0,90.0,0.9",
        "260,26.0,out_of_view,,,,,",
    ]
    assert [row["feet_x"] for row in rows("query a --every 20 --positions")] == [0.2, 0.8, 0.3]
    assert "feet_x   0.3\n" in run("query a --at 11")


def test_the_whole_query_is_a_track_file(tmp_path):
    run(f"query a --out {tmp_path}/a.csv")
    np.testing.assert_allclose(load_track(tmp_path / "a.csv").xywh, WALKER.xywh, atol=0.051)


def test_reports(library):
    library.save_room("Hall", LEFT)
    assert [row["video"] for row in rows("report videos --state failed")] == ["d"]
    assert rows("report summary a")[0]["exits"] == 1
    assert [row["group"] for row in rows("report trends --by teacher")] == ["Ada", "Bo"]
    assert [row["start"] for row in rows("report absences --longer-than 10")] == [26]
    assert rows("report zones --by course --until 2024-03-05")[0]["visits"] == 2
    assert [len(rows(f"report {what} a")) for what in ("moves", "heat", "accuracy")] == [5, 576, 0]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("query nothing.mp4", "no video nothing.mp4"),
        ("query a --at 1 --every 1", "cannot be combined"),
        ("report moves", "name the video"),
        ("report videos --by room", "goes with"),
        ("export a --format gif", "choose from"),
        ("export a --out a.gif", "must end in"),
        ("serve --host 0.0.0.0", "LECTRACK_WEB_PASSWORD"),
    ],
)
def test_refusals(line, cause):
    with pytest.raises(InputError, match=cause):
        run(line)


def test_every_export_and_what_can_be_read_back(tmp_path):
    for name, export in EXPORTS.items():
        run(f"export a --format {name} --out {tmp_path}")
        path = tmp_path / f"a{export.suffix}"
        assert path.stat().st_size
        if name in ("csv", "mot", "cvat"):
            np.testing.assert_allclose(read_truth(path, WALKER).xywh, WALKER.xywh, atol=0.051)
    np.testing.assert_array_equal(load_track(tmp_path / "a.parquet").xywh, WALKER.xywh)


def test_an_mp4_is_the_reframed_video_and_never_replaces_the_recording(tmp_path, walker_video):
    run(f"export a --out {tmp_path}/close.mp4")
    video = open_video(tmp_path / "close.mp4")
    np.testing.assert_allclose(video.info.times, WALKER.time, atol=1e-3)
    video.close()
    with pytest.raises(InputError, match="the recording itself"):
        run(f"export a --format csv --out {walker_video}")


def test_query_imports_nothing_heavy():
    code = (
        "import sys; from lectrack.cli import app;"
        "app(['query', 'a', '--at', '1'], standalone_mode=False);"
        "sys.exit(' '.join({'torch', 'prefect', 'pandas', 'cv2', 'av'} & set(sys.modules)) or 0)"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert (done.stderr, "observed" in done.stdout) == ("", True)
