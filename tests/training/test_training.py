from itertools import islice

import numpy as np
import pytest
import torch
from safetensors.torch import load_file
from typer.testing import CliRunner

from lectrack.cli import app
from lectrack.errors import InputError
from lectrack.models.losses import siou_loss
from lectrack.models.onestream_net import Maps
from lectrack.models.tracker import SHIPPED_TRACKER
from lectrack.models.tracker_nets import tracker_network
from lectrack.models.tracker_presets import STARK_ST50
from lectrack.training import loop, tracker, trsm
from lectrack.training.casting import Cast
from lectrack.training.figures import Person
from lectrack.training.scenes import Camera
from lectrack.training.sources import Sources
from tests.layouts import write_cutouts, write_sequence, write_text, write_yolo
from tests.media import number_on, write_video


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    root = tmp_path_factory.mktemp("data")
    write_cutouts(root)
    write_yolo(root / "photos")
    write_sequence(root / "lasot/a-1/groundtruth.txt", root / "lasot/a-1/img")
    return root


def test_a_stopped_run_resumes_to_the_same_weights(data, tmp_path, monkeypatch):
    monkeypatch.setattr(loop, "CHECKPOINT_STEPS", 2)

    def train(name, seed=0):
        run = loop.Run(tmp_path / name, steps=3, batch=2, seed=seed, init=SHIPPED_TRACKER)
        return tracker.train_tracker([data], run)

    list(train("whole"))
    list(islice(train("stopped"), 2))
    with pytest.raises(InputError, match="another run"):
        next(train("stopped", seed=1))
    assert [progress.step for progress in train("stopped")] == [3]
    assert (tmp_path / "stopped").read_bytes() == (tmp_path / "whole").read_bytes()
    assert (tmp_path / "whole").read_bytes() != SHIPPED_TRACKER.read_bytes()
    assert sorted(path.name for path in tmp_path.iterdir()) == ["stopped", "whole"]


@pytest.mark.slow
def test_a_short_run_lowers_the_loss_of_stark(data, tmp_path, monkeypatch):
    """On one batch, since so few steps on changing ones would show only their noise."""
    sample = tracker.draw_sample(Cast([data], 64), np.random.default_rng(1), STARK_ST50)
    monkeypatch.setattr(tracker, "draw_sample", lambda *_: sample)
    monkeypatch.setattr(loop, "WARM_UP_STEPS", 2)
    run = loop.Run(tmp_path / "stark.safetensors", steps=8, batch=1)
    first, *_, last = (it.losses for it in tracker.train_tracker([data], run, preset=STARK_ST50))
    assert last["box"] < 0.8 * first["box"] and last["score"] < first["score"]
    assert tracker_network(STARK_ST50, run.out)


def test_trsm_starts_from_the_features_of_the_tracker(data, tmp_path):
    out = tmp_path / "trsm.safetensors"
    arguments = ["train", "trsm", str(data), "--steps=1", "--batch=2", f"--out={out}"]
    assert "step 1: score" in CliRunner().invoke(app, arguments, catch_exceptions=False).stdout
    stem = load_file(SHIPPED_TRACKER)["patch_embed.trunk.conv1.weight"]
    assert torch.equal(load_file(out)["describer.trunk.conv1.weight"], stem)


def test_a_scene_s_box_is_tight_round_what_shows_of_the_target(data):
    cast, rng = Cast([data], 64), np.random.default_rng(0)
    for _ in range(30):
        scene = cast.scene(Person(0), cast.setting(rng), rng)
        scene.layers = scene.layers[:1]
        _, mask = scene.render(scene.box, (20, 40), Camera.random(rng), rng)
        assert mask.any(0).mean() > 0.85
        assert mask.any(1).mean() > 0.7


def test_samples_show_the_target_absent_and_blanked_too(data):
    cast, rng = Cast([data], 64), np.random.default_rng(0)
    samples = [tracker.draw_sample(cast, rng) for _ in range(150)]
    absent = np.array([sample.boxes[0, 0] > 2 for sample in samples])
    blanked = np.array([sample.search.any(-1).mean() < 0.17 for sample in samples])
    assert 0.1 < absent.mean() < 0.4
    assert (absent & blanked).any()
    assert (~absent & blanked).any()


def test_only_the_target_should_score_but_everyone_gets_a_box():
    boxes = torch.tensor([[[1.5 / 8, 4.5 / 8, 0.2, 0.5], [6.5 / 8, 4.5 / 8, 0.2, 0.5]]])
    columns, rows = torch.arange(8.0).expand(8, 8), torch.arange(8.0)[:, None].expand(8, 8)
    offset = torch.stack([torch.where(columns < 4, 1.5, 6.5) - columns, 4.5 - rows])[None]
    size = torch.tensor([0.2, 0.5]).reshape(1, 2, 1, 1).expand(1, 2, 8, 8)

    def losses(column):
        logit = torch.where((rows == 4) & (columns == column), 20.0, -20.0)[None, None]
        return tracker.dense_losses(Maps(logit, size, offset), boxes, siou_loss)

    assert sum(losses(1).values()) == pytest.approx(0, abs=1e-4)
    assert losses(6)["score"] > 5


def test_triples_are_right_only_for_a_good_view_of_the_same_person():
    triples, right = trsm.draw_triples(6, np.random.default_rng(0))
    person, view = np.divmod(triples, trsm.GOOD_VIEWS + 1)
    assert (person[:, 0] == person[:, 1]).all()
    assert (right == (person[:, 2] == person[:, 0]) & (view[:, 2] < trsm.GOOD_VIEWS)).all()
    assert right.mean() == 0.5


def test_videos_are_trained_on_unless_they_are_held_out(tmp_path):
    for name, left in (("a", 10), ("b", 50)):
        write_video(tmp_path / f"{name}.mp4", 12)
        write_text(tmp_path / f"{name}.txt", "".join(f"{left},{n},20,40\n" for n in range(12)))
    sources, rng = Sources([tmp_path], ["a"]), np.random.default_rng(0)
    (track,) = {it.name: it for it in (sources.track(rng) for _ in range(20))}.values()
    assert (track.name, track.boxes[11].tolist()) == ("b", [50, 11, 20, 40])
    assert number_on(sources.read(track.picture(11))[0]) == 11
    with pytest.raises(InputError, match="no sequence named c"):
        Sources([tmp_path], ["c"])


def test_a_rival_is_somebody_else(data):
    cast, rng = Cast([data], 64), np.random.default_rng(0)
    for subject in (cast.subject(rng, filmed_share=1) for _ in range(30)):
        assert cast.rival(subject, rng, alike=0.5).track is not subject.track


def test_batches_drawn_ahead_come_in_the_order_of_their_steps():
    batches = loop._batches(lambda rng: [rng.random(2)], range(3, 12), seed=7)
    expected = (np.random.default_rng([7, step]).random(2) for step in range(3, 12))
    assert [it.tolist() for (it,) in batches] == [it.tolist() for it in expected]


def test_unusable_data_is_named(tmp_path):
    with pytest.raises(InputError, match="no boxes"):
        Cast([tmp_path], 64)
    write_yolo(tmp_path)
    (tmp_path / "cutouts").mkdir()
    (tmp_path / "images/val/0.png").rename(tmp_path / "cutouts/0.png")
    with pytest.raises(InputError, match="alpha channel"):
        Cast([tmp_path], 64)
