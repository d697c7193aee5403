import json
import os
import sys
from types import SimpleNamespace
from zipfile import ZipFile

import numpy as np
import pytest
from typer.testing import CliRunner

from lectrack.cli import app
from lectrack.errors import InputError
from lectrack.evaluation import runs
from lectrack.evaluation.datasets import Track, evaluation_tracks
from lectrack.video import open_video
from tests.layouts import block, write_sequence


def evaluate(*arguments):
    return CliRunner().invoke(app, ["evaluate", *map(str, arguments)], catch_exceptions=False)


@pytest.mark.parametrize("gate", [[], ["--trsm"]])
def test_the_network_alone_is_scored_and_plotted(tmp_path, gate):
    write_sequence(tmp_path / "data/a/groundtruth.txt", tmp_path / "data/a")
    result = evaluate(tmp_path / "data", "--tracker=compact", "--out", tmp_path, "--json", *gate)
    scores = json.loads(result.stdout)
    assert scores["P"] == scores["sequences"]["a"]["P"] == 1
    assert scores["AO"] > 0.5
    assert json.loads((tmp_path / "scores.json").read_text()) == scores
    assert (tmp_path / "plots.png").read_bytes().startswith(b"\x89PNG")


def test_a_test_set_gives_server_files_and_no_figures(tmp_path):
    write_sequence(tmp_path / "test/a/groundtruth.txt", tmp_path / "test/a", boxes=1)
    assert evaluate(tmp_path / "test", "--tracker=compact").exit_code == 2
    result = evaluate(tmp_path / "test", "--tracker=compact", "--out", tmp_path)
    assert "Only their server" in result.stdout
    assert json.loads((tmp_path / "scores.json").read_text()) == {"sequences": {}}
    with ZipFile(tmp_path / "got10k.zip") as got10k, ZipFile(tmp_path / "trackingnet.zip") as net:
        assert got10k.read("a/a_001.txt") == net.read("a.txt")
        boxes = np.loadtxt(net.open("a.txt"), delimiter=",")
        assert len(boxes) == len(np.loadtxt(got10k.open("a/a_time.txt"))) == 12
    assert boxes[0].tolist() == block(0)


def test_the_pipeline_gets_a_video_and_a_sighting_and_its_gaps_are_held(tmp_path, monkeypatch):
    def track(video, guidance, settings):
        info = open_video(video).info
        assert (info.width, info.height, info.times[1]) == pytest.approx((97, 65, 0.1))
        assert list(guidance.sightings[0].box) == block(0)
        return SimpleNamespace(xywh=np.array([block(0), block(1), [np.nan] * 4]))

    monkeypatch.setattr(runs.api, "track", track)
    write_sequence(tmp_path / "a/groundtruth.txt", tmp_path / "a", count=3)
    result = runs.run_sequence(evaluation_tracks(tmp_path)[0], runs.whole_pipeline(None))
    assert result.boxes.tolist() == [block(0), block(1), block(1)]


def test_boxes_that_do_not_fit_the_video_are_refused(tmp_path):
    with pytest.raises(InputError, match="2 frames but 3 boxes"):
        runs.run_sequence(Track("a", tmp_path, np.ones((3, 4))), lambda _: np.ones((2, 4)))


def test_a_trax_client_can_drive_the_tracker(tmp_path):
    import subprocess

    trax = pytest.importorskip("trax")
    from trax.client import Client

    write_sequence(tmp_path / "groundtruth.txt", tmp_path, count=5)
    frames = [{"color": trax.FileImage.create(str(p))} for p in sorted(tmp_path.glob("*.jpg"))]
    command = [sys.executable, "-c", "from lectrack.cli import main; main()", "trax"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        streams = os.dup(process.stdin.fileno()), os.dup(process.stdout.fileno())
        client = Client(streams, log=lambda _: None)
        client.initialize(frames[0], [(trax.Rectangle.create(*block(0)), {})], {})
        for frame in frames[1:]:
            objects, _ = client.frame(frame, {}, [])
        client.quit()
    x, _, w, _ = objects[0][0].bounds()
    assert x + w / 2 == pytest.approx(block(4)[0] + 8, abs=4)
