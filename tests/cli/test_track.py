import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from lectrack.cli import main
from lectrack.demo.lecture import make_lecture
from lectrack.evaluation.reid import score
from lectrack.formats.exports import load_track
from lectrack.formats.truth import read_truth
from lectrack.video import open_video
from tests.media import write_video

LECTRACK = Path(sys.executable).with_name("lectrack")


@pytest.fixture(scope="module")
def lecture(tmp_path_factory):
    return make_lecture(tmp_path_factory.mktemp("lecture") / "lecture.mp4", seconds=40)


def tracked(lecture, folder, *options):
    command = [LECTRACK, "track", lecture.video, *options]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    assert (done.returncode, done.stderr) == (0, "")
    track = load_track(folder / "lecture.track.csv")
    return done.stdout, score(track, read_truth(lecture.truth, track))


def test_the_default_models_keep_the_teacher(lecture, tmp_path):
    printed, metrics = tracked(lecture, tmp_path, "--overlay", "boxed.mp4")
    assert metrics.returns == 2
    assert metrics.ed < 0.5
    assert metrics.iou > 0.7
    assert "out of view" in printed
    assert "cut away" in printed
    assert len(open_video(tmp_path / "boxed.mp4").info.times) == 1000


def test_a_warm_run_imports_no_torch_and_no_telemetry(lecture):
    script = (
        "import sys; from lectrack.api import track; track(sys.argv[1]); "
        "print(*(n for n in ('torch', 'prefect', 'openvino_telemetry') if sys.modules.get(n)))"
    )
    command = [sys.executable, "-c", script, lecture.video]
    if subprocess.check_output(command, text=True).split():  # the first run exports the models
        assert subprocess.check_output(command, text=True).split() == []


def test_an_ultralytics_model_can_be_the_detector(lecture, shared, tmp_path):
    model = shutil.copy(shared / "models" / "yolov5n-person.onnx", tmp_path)
    assert tracked(lecture, tmp_path, "--detector", model)[1].ed < 1


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("missing.mp4", "missing.mp4"),
        ("page.mp4", "page.mp4"),
        ("a.mp4 --box 1,2,3", "not X,Y,W,H"),
        ("a.mp4 --box 1,2,nan,4", "not X,Y,W,H"),
        ("a.mp4 --box 500,10,20,20", "outside"),
        ("a.mp4 --box 5,10,20,20 --at 60", "no frame at 60"),
        ("a.mp4 --at 1", "needs --box"),
        ("a.mp4 --detector ./missing.pt", "no file"),
        ("a.mp4 --device tpu", "device"),
        ("a.mp4 --out nowhere/a.csv", "no folder"),
        ("a.mp4 --overlay a.mp4", "write over the recording"),
    ],
)
def test_bad_input_gets_one_line(arguments, cause, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    write_video(tmp_path / "a.mp4", 10)
    (tmp_path / "page.mp4").write_text("<html>Please sign in</html>")
    monkeypatch.setattr(sys, "argv", ["lectrack", "track", *arguments.split()])
    with pytest.raises(SystemExit) as stopped:
        main()
    (line,) = capsys.readouterr().err.splitlines()
    assert stopped.value.code == 1
    assert cause in line


def test_a_model_missing_from_the_offline_folder_is_named(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("LECTRACK_MODELS", str(tmp_path))
    video, out = write_video(tmp_path / "a.mp4", 10), tmp_path / "a.csv"
    arguments = ["track", str(video), "--detector", "nobody/nothing", "--out", str(out)]
    monkeypatch.setattr(sys, "argv", ["lectrack", *arguments])
    with pytest.raises(SystemExit):
        main()
    assert "nobody/nothing is not in" in capsys.readouterr().err


def test_help_imports_nothing_heavy():
    script = "import sys, lectrack.cli; print(*{'numpy', 'pydantic', 'av'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == []


@pytest.mark.parametrize("method", ["--trtrack", "--trsm"])
def test_the_papers_methods_follow_a_first_box(tmp_path, method):
    lecture = make_lecture(tmp_path / "lecture.mp4", seconds=4)
    truth = load_track(lecture.truth)
    frame = int(truth.visible.argmax())
    box = ",".join(map(str, truth.box(frame)))
    _, metrics = tracked(lecture, tmp_path, method, "--box", box, "--at", str(truth.time[frame]))
    assert metrics.iou > 0.6
