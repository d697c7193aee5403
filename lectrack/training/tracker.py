"""Trains the compact tracker, or STARK."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from numpy.random import Generator
from safetensors.torch import load_file
from torch import Tensor
from torch.nn import functional

from lectrack.geometry import Box, Floats, Image
from lectrack.models.batches import Array
from lectrack.models.crops import Framing, to_window
from lectrack.models.detr import DEFAULT_DETR
from lectrack.models.detr_net import Detr
from lectrack.models.hub import hub_folder
from lectrack.models.losses import BOX_LOSSES, BoxLoss, tracker_loss
from lectrack.models.onestream_net import Maps, OneStream, TrunkPatches
from lectrack.models.stark_net import Stark, box_between
from lectrack.models.tracker_nets import tracker_network
from lectrack.models.tracker_presets import COMPACT, Preset
from lectrack.training.casting import Cast, Setting, Subject
from lectrack.training.loop import Losses, Progress, Run, fit
from lectrack.training.scenes import EVERYWHERE, Camera, Scene, jittered, overlap

FIGURE_HEIGHT = 104
"""In pixels: a little more than a person takes up in a search crop."""
FILMED_SHARE = 0.5
ABSENT_SHARE = 0.18
BLANKED_SHARE = 0.1
"""Of searches that show one candidate on black, as backtracking identification does."""
PASSING_SHARE = 0.08
"""Of searches in which the person passes behind something, and keeps their whole box."""
HABIT_SCALE = 0.1
"""All of a sample's boxes are drawn alike, tight or loose, so the template's way is kept."""
PEOPLE = 4
"""The most boxes in a sample. The first is the target's."""
HIT_CELLS, NEAR_CELLS = 0.75, 1.2
"""From a person's centre: within the first a cell should fire, and within the second give a box."""
STARK_RATE = 0.1
"""Of the usual learning rate: its transformer starts from trained weights."""
NOWHERE = (9.0, 9.0, 1.0, 1.0)


class Sample(NamedTuple):
    templates: Image
    search: Image
    boxes: Floats


def train_tracker(
    folders: list[Path],
    run: Run,
    loss: str = "siou",
    offline: Path | None = None,
    preset: Preset = COMPACT,
) -> Iterator[Progress]:
    cast = Cast(folders, FIGURE_HEIGHT, run.held_out)
    torch.manual_seed(run.seed)
    network = tracker_network(preset, run.init)
    if not run.init:
        _start_from_the_hub(network, offline)

    def draw(rng: Generator) -> list[Array]:
        samples = [draw_sample(cast, rng, preset) for _ in range(run.batch)]
        return [np.stack(part) for part in zip(*samples, strict=True)]

    def losses(templates: Tensor, search: Tensor, boxes: Tensor) -> Losses:
        known = network.encode(templates.flatten(0, 1)).reshape(run.batch, -1, preset.width)
        if isinstance(network, Stark):
            logit, corners = network.relate(known, network.encode(search))
            return corner_losses(logit, corners, boxes[:, 0], BOX_LOSSES[loss])
        return dense_losses(network.relate(known, network.encode(search)), boxes, BOX_LOSSES[loss])

    rate = STARK_RATE if isinstance(network, Stark) else 1.0
    return fit(network, draw, losses, run, f"{preset.name}, {loss}", rate)


def _start_from_the_hub(network: OneStream | Stark, offline: Path | None) -> None:
    if isinstance(network, Stark):
        weights = load_file(hub_folder(DEFAULT_DETR, offline) / "model.safetensors")
        network.start_from(Detr().with_weights(weights))
    else:
        assert isinstance(network.patch_embed, TrunkPatches)
        network.patch_embed.trunk.load_backbone(offline)


def draw_sample(cast: Cast, rng: Generator, preset: Preset = COMPACT) -> Sample:
    subject, setting = cast.subject(rng, FILMED_SHARE), cast.setting(rng)
    camera = Camera.random(rng)
    habit = jittered(Box(0, 0, 1, 1), rng, (0.02, 0.025), HABIT_SCALE)

    def staged(someone: Subject, where: Setting, crowd: int) -> Scene:
        scene = cast.scene(someone, where, rng, crowd)
        x, y, w, h = scene.box
        drawn = Box(x + habit.x * w, y + habit.y * h, habit.w * w, habit.h * h)
        return replace(scene, box=overlap(drawn, scene.frame))

    def shot(scene: Scene, framing: Framing, window: Box, frame: Box, by: Camera) -> Image:
        picture, _ = scene.render(window, framing.size, by, rng)
        return framing.marked(picture, window, frame)

    def template(change: float, error: float) -> Image:
        scene = staged(subject, _some_time_later(cast, setting, rng, change), rng.random() < 0.15)
        window = preset.template.window(jittered(scene.box, rng, (error, error / 2), error))
        by = camera.another(rng) if rng.random() < change / 2 else camera
        return shot(scene, preset.template, window, scene.frame, by)

    first = template(change=0.5, error=0.02)
    latest = template(change=0.2, error=0.08) if rng.random() < 0.8 else first
    blanked = rng.random() < BLANKED_SHARE
    absent = rng.random() < (0.5 if blanked else ABSENT_SHARE)
    shown = cast.rival(subject, rng, alike=0.3) if absent else subject
    scene = staged(shown, setting, int(rng.choice((0, 0, 1, 1, 2, 2, 3))))
    people = [scene.box, *scene.others]
    if not blanked and rng.random() < PASSING_SHARE:
        x, y, w, h = scene.box
        cast.hide(
            scene, Box(x - rng.uniform(0, 2) * w, y + rng.uniform(0.4, 0.75) * h, 3 * w, h), rng
        )
    if absent and not blanked and scene.layers and rng.random() < 0.4:
        scene.layers = [layer for layer in scene.layers if not layer.is_target]
        people = scene.others
    if blanked:
        scene.frame = overlap(jittered(scene.box, rng, (0.03, 0.02), 0.04), scene.frame)
        people = people[:1]
    spread = 0.2 if blanked else rng.choice((0.4, 1.0))
    window = preset.search.window(
        jittered(scene.box, rng, (0.7 * spread, 0.2 * spread), 0.1 + 0.1 * spread)
    )
    search = shot(scene, preset.search, window, EVERYWHERE if blanked else scene.frame, camera)
    boxes = np.tile(np.array(NOWHERE, np.float32), (PEOPLE, 1))
    for row, box in enumerate(people[: PEOPLE - absent], start=int(absent)):
        if box.area:
            boxes[row] = to_window(np.array(box), window)
    return Sample(np.stack([first, latest]), search, boxes)


def dense_losses(maps: Maps, boxes: Tensor, overlap_loss: BoxLoss) -> Losses:
    """Each cell near a person gives that person's box, and only the target's cells score."""
    rows, columns = maps.logit.shape[2:]
    y, x = torch.meshgrid(torch.arange(rows), torch.arange(columns), indexing="ij")
    cells = torch.stack([x, y], -1).flatten(0, 1).to(boxes) + 0.5
    centres = boxes[..., :2] * boxes.new_tensor([columns, rows])
    gaps = (centres[:, None] - cells[None, :, None]).abs()
    owner = gaps.square().sum(-1).argmin(-1)
    distance = gaps.amax(-1).gather(2, owner[..., None])[..., 0]
    near, targets = distance < NEAR_CELLS, owner == 0
    hit = targets & (distance < HIT_CELLS)
    judged = hit | ~(targets & near)
    score = functional.binary_cross_entropy_with_logits(
        maps.logit.flatten(1).float(), hit.float(), judged.float(), reduction="sum"
    )
    truth = boxes.gather(1, owner[..., None].expand(-1, -1, 4))
    weight = torch.where(hit, 1.0, 0.2)[near]
    box = tracker_loss(maps.boxes()[near], truth[near], overlap_loss)
    return {
        "box": (box * weight).sum() / weight.sum().clamp(min=1),
        "score": score / (4 * len(boxes)),
    }


def corner_losses(logit: Tensor, corners: Tensor, truth: Tensor, overlap_loss: BoxLoss) -> Losses:
    """STARK's one box is judged where the target is in the search region, and its score always."""
    present = ((truth[:, :2] - 0.5).abs() < 0.5).all(1)
    box = box_between(corners)[present]
    box = torch.cat([box[:, :2], box[:, 2:].abs() + 1e-3], 1)  # Untrained corners can cross.
    return {
        "box": tracker_loss(box, truth[present], overlap_loss).sum() / present.sum().clamp(min=1),
        "score": functional.binary_cross_entropy_with_logits(logit.flatten(), present.float()),
    }


def _some_time_later(cast: Cast, setting: Setting, rng: Generator, change: float) -> Setting:
    """With chance `change`, the person is elsewhere, and perhaps more or less of them shows."""
    if rng.random() >= change:
        return setting
    other = cast.setting(rng)
    return other if rng.random() < 0.5 else replace(other, shown=setting.shown)
