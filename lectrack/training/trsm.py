"""Trains TRSM, second: its features start from those of the tracker, which stays frozen."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn import functional

from lectrack.geometry import Box, Floats, Image, Ints, iou
from lectrack.models.batches import Array
from lectrack.models.checkpoints import load_weights
from lectrack.models.onestream_net import OneStream
from lectrack.models.tracker import SHIPPED_TRACKER
from lectrack.models.tracker_presets import COMPACT
from lectrack.models.trsm_net import Trsm
from lectrack.models.trsm_shapes import EMBEDDING, FRAMING, PARTS
from lectrack.training.casting import Cast, Setting, Subject
from lectrack.training.figures import NECK, WAIST, Person
from lectrack.training.loop import Losses, Progress, Run, fit
from lectrack.training.scenes import Camera, Layer, Scene, jittered

FIGURE_HEIGHT = 180
FILMED_SHARE = 0.3
OTHER_CAMERA_SHARE = 0.3
"""Of the places that a pair visits, which a second camera films."""
GOOD_VIEWS = 3
"""Of each person. One more view of them is spoilt: drifted or half hidden."""
REACHING_SHARE = 0.15
"""Of good boxes, which are widened to one side as by an arm that points."""
DRIFTED_IOU = 0.45
"""A box that overlaps its person by less is wrong."""
TEMPERATURE = 0.08
"""Of the contrastive loss on the embedding's cosines."""


class View(NamedTuple):
    pixels: Image
    parts: Floats
    """Each cell's share of head, torso, legs and background; all 0 if unknown."""


def train_trsm(folders: list[Path], run: Run, tracker: Path | None = None) -> Iterator[Progress]:
    """`run.batch` people a step, in pairs of look-alikes, all seen in one room."""
    cast = Cast(folders, FIGURE_HEIGHT, run.held_out)
    torch.manual_seed(run.seed)
    network = Trsm()
    if run.init:
        load_weights(network, run.init)
    else:
        frozen = OneStream(COMPACT)
        load_weights(frozen, tracker or SHIPPED_TRACKER)
        network.describer.trunk.load_state_dict(
            frozen.get_submodule("patch_embed.trunk").state_dict()
        )

    def draw(rng: Generator) -> list[Array]:
        camera = Camera.random(rng)
        views = [view for _ in range(run.batch // 2) for view in draw_pair(cast, camera, rng)]
        pixels, truth = (np.stack(part) for part in zip(*views, strict=True))
        return [pixels, truth, *draw_triples(run.batch // 2 * 2, rng)]

    def losses(pixels: Tensor, truth: Tensor, triples: Tensor, right: Tensor) -> Losses:
        features, parts = network.describer(pixels)
        embeddings = features[:, -EMBEDDING:].unflatten(0, (-1, GOOD_VIEWS + 1))[:, :GOOD_VIEWS]
        logits = network.judge(features[triples])
        return {
            "score": functional.binary_cross_entropy_with_logits(logits.float(), right),
            "parts": -2 * (truth * (parts.float() + 1e-6).log()).sum() / truth.sum().clamp(min=1),
            "identity": contrastive_loss(embeddings),
        }

    return fit(network, draw, losses, run, "TRSM")


def contrastive_loss(embeddings: Tensor) -> Tensor:
    """Each pair of one person's views should agree more than either does with anyone else."""
    people, views = embeddings.shape[:2]
    flat = embeddings.flatten(0, 1).float()
    logits = (flat[:, None] * flat).sum(-1) / TEMPERATURE
    owner = torch.arange(people, device=flat.device).repeat_interleave(views)
    same = owner[:, None] == owner
    rivals = logits.masked_fill(same, -torch.inf).logsumexp(1, keepdim=True)
    return functional.softplus(rivals - logits)[same.clone().fill_diagonal_(False)].mean()


def draw_triples(people: int, rng: Generator) -> tuple[Ints, Floats]:
    """Rows of first, latest and result among the views, and whether each result is right."""
    triples, right = [], []
    for person in range(people):
        for kind in ("right", "right", "other", rng.choice(("other", "spoilt", "spoilt"))):
            first, latest, result = rng.permutation(GOOD_VIEWS)
            latest = first if rng.random() < 0.4 else latest
            owner = person
            if kind == "other":
                owner = (
                    person ^ 1
                    if rng.random() < 0.6
                    else (person + int(rng.integers(1, people))) % people
                )
            result = GOOD_VIEWS if kind == "spoilt" else result
            triples.append(
                np.array([person, person, owner]) * (GOOD_VIEWS + 1) + [first, latest, result]
            )
            right.append(kind == "right")
    return np.array(triples), np.array(right, np.float32)


def draw_pair(cast: Cast, camera: Camera, rng: Generator) -> Iterator[View]:
    """The views of someone and of their look-alike, who visit the same places."""
    subject = cast.subject(rng, FILMED_SHARE)
    settings = [cast.setting(rng) for _ in range(GOOD_VIEWS)]
    cameras = [
        camera.another(rng) if rng.random() < OTHER_CAMERA_SHARE else camera for _ in settings
    ]
    if rng.random() < 0.5:
        settings = [replace(setting, shown=settings[0].shown) for setting in settings]
    for someone in (subject, cast.rival(subject, rng, alike=0.85)):
        for index in range(GOOD_VIEWS + 1):
            place = rng.integers(GOOD_VIEWS)
            yield _view(
                cast, someone, settings[place], cameras[place], rng, spoilt=index == GOOD_VIEWS
            )


def _view(
    cast: Cast, subject: Subject, setting: Setting, camera: Camera, rng: Generator, spoilt: bool
) -> View:
    scene = cast.scene(subject, setting, rng, crowd=int(rng.random() < 0.3))
    box = jittered(scene.box, rng, (0.06, 0.025), 0.06)
    if spoilt:
        box = _spoil(cast, scene, box, rng)
    elif rng.random() < REACHING_SHARE:
        reach = rng.uniform(0.1, 0.5) * box.w
        box = box._replace(x=box.x - reach * int(rng.integers(2)), w=box.w + reach)
    window = FRAMING.window(box)
    pixels, mask = scene.render(window, FRAMING.size, camera, rng)
    cells = cv2.resize(mask, None, fx=0.25, fy=0.25, interpolation=cv2.INTER_AREA)
    depth = window.y + (np.arange(len(cells)) + 0.5) / len(cells) * window.h
    rows = np.eye(PARTS, dtype=np.float32)[:, np.digitize(depth, (NECK, WAIST))]
    parts = np.concatenate([rows[..., None] * cells, 1 - cells[None]])
    return View(pixels, parts * (isinstance(subject, Person) and not spoilt))


def _spoil(cast: Cast, scene: Scene, box: Box, rng: Generator) -> Box:
    """Lets the box drift, or hides half or more of what is in it."""
    if rng.random() < 0.6:
        while iou(box, scene.box) > DRIFTED_IOU:
            box = jittered(scene.box, rng, (0.5, 0.25), 0.25)
    elif len(cast.wardrobe) and rng.random() < 0.4:
        passer_by = cast.wardrobe.figure(cast.wardrobe.anyone(rng), rng)
        left = box.x + rng.uniform(-0.4, 0.2) * box.w
        scene.layers.append(
            Layer(passer_by, Box(left, box.y, 1.2 * box.w, max(1.1 * box.h, 2.5 * box.w)))
        )
    else:
        clear = rng.uniform(0.2, 0.5)
        dx, dy = ((clear, 0), (-clear, 0), (0, 0.8 * clear))[rng.integers(3)]
        cast.hide(scene, box.moved(dx * box.w, dy * box.h), rng)
    return box
