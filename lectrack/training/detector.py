"""Trains an Ultralytics YOLO to find people, with alpha-IoU in place of its CIoU."""

import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from lectrack.errors import InputError, ModelError
from lectrack.evaluation.datasets import person_class, yolo_split
from lectrack.formats.exports import replacing
from lectrack.models.losses import BOX_LOSSES, BoxLoss
from lectrack.models.runtime import Runtime
from lectrack.models.yolo import import_ultralytics

RATE = 2e-3
PLAIN_SHARE = 0.2
"""The last part of training, in which pictures are shown whole and not as mosaics."""


@dataclass(frozen=True)
class DetectorRun:
    out: Path
    model: str
    """An architecture's `.yaml`, or the `.pt` weights to fine-tune."""
    loss: str
    epochs: int
    batch: int
    size: int
    seed: int

    @property
    def workshop(self) -> Path:
        """What a stopped run resumes from. It is deleted when the run ends."""
        return self.out.resolve().with_name(f"{self.out.name}.resume")


class OverlapTerm(torch.nn.Module):
    """Ultralytics' box criterion with another overlap loss. Its distribution term is kept."""

    def __init__(self, original: torch.nn.Module, loss: BoxLoss) -> None:
        super().__init__()
        self.original, self.loss = original, loss

    def forward(self, *args: Tensor) -> tuple[Tensor, Tensor]:
        _, boxes, _, truth, scores, total, matched, *_ = args
        pair = [b[matched].float().unflatten(-1, (2, 2)) for b in (boxes, truth)]
        box, true = (torch.cat([p.mean(-2), p[:, 1] - p[:, 0]], -1) for p in pair)
        overlap = (self.loss(box, true) * scores[matched].sum(-1)).sum() / total
        return overlap, self.original(*args)[1]


def train_detector(
    data: Path, run: DetectorRun, runtime: Runtime, progress: Callable[[float], None]
) -> dict[str, float]:
    """Writes `run.out`, and gives its mean average precisions on the validation pictures."""
    train, val = yolo_split(data, "train"), yolo_split(data, "val", "valid")
    if train is None or val is None:
        raise InputError(f"{data} is no YOLO data set: it needs images/train and images/val")
    splits = {"train": str(train.resolve()), "val": str(val.resolve())}
    last, recipe = run.workshop / "weights" / "last.pt", run.workshop / "recipe.txt"
    wanted = repr((run.model, run.loss, run.epochs, run.batch, run.size, run.seed, splits))
    if last.exists() and recipe.read_text() != wanted:
        raise InputError(f"{run.workshop} is of another run; delete it or change --out")
    run.workshop.mkdir(parents=True, exist_ok=True)
    recipe.write_text(wanted)
    options = {
        "model": run.model,
        "data": data.name,
        "classes": [person_class(data)],
        "single_cls": True,
        "epochs": run.epochs,
        "close_mosaic": round(PLAIN_SHARE * run.epochs),
        "batch": run.batch,
        "nbs": run.batch,
        "imgsz": run.size,
        "seed": run.seed,
        "optimizer": "AdamW",
        "lr0": RATE,
        "warmup_bias_lr": 0.0,
        "device": runtime.device,
        "amp": False,  # Its check of mixed precision downloads another model.
        "val": False,
        "plots": False,
        "save_dir": str(run.workshop),
        "resume": last.exists() and str(last),
    }
    import_ultralytics(runtime.cache)
    try:
        trainer = _trainer(splits, BOX_LOSSES[run.loss], progress)(overrides=options)
        trainer.train()
    except (OSError, ValueError, RuntimeError, TypeError, AssertionError) as error:
        cause = str(error).strip().partition("\n")[0]
        raise ModelError(f"cannot train {run.model} on {data}: {cause}") from error
    with replacing(run.out) as draft:
        shutil.copyfile(last, draft)
    shutil.rmtree(run.workshop)
    return {name: float(trainer.metrics[f"metrics/{name}(B)"]) for name in ("mAP50", "mAP50-95")}


def _trainer(splits: dict[str, str], loss: BoxLoss, progress: Callable[[float], None]) -> Any:
    from ultralytics.models.yolo.detect import DetectionTrainer
    from ultralytics.utils.torch_utils import strip_optimizer

    class Trainer(DetectionTrainer):  # type: ignore[misc]
        def get_dataset(self) -> dict[str, object]:
            """Not from `data.yaml`, whose `download` key Ultralytics would run as a script."""
            return {**splits, "nc": 1, "names": {0: "person"}, "channels": 3}

        def run_callbacks(self, event: str) -> None:
            """Ours alone: Ultralytics' own would upload frames to any experiment logger set up."""
            if event == "on_train_start":
                criterion = self.model.criterion = self.model.init_criterion()
                heads = [getattr(criterion, name, None) for name in ("one2many", "one2one")]
                for head in filter(None, heads) if any(heads) else [criterion]:
                    head.bbox_loss = OverlapTerm(head.bbox_loss, loss)
            elif event == "on_model_save":
                progress((self.epoch + 1) / self.epochs)

        def final_eval(self) -> None:
            strip_optimizer(self.last)

    return Trainer
