"""`lectrack train`."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from lectrack.cli.options import Config
from lectrack.extras import require

if TYPE_CHECKING:
    from lectrack.models.runtime import Runtime
    from lectrack.training.loop import Progress

app = typer.Typer(
    description="Train a network. A stopped run resumes when its command is repeated.",
    no_args_is_help=True,
)


@app.callback()
def _needs_torch(context: typer.Context) -> None:
    require("yolo" if context.invoked_subcommand == "detector" else "train", "training")


Data = Annotated[
    list[Path],
    typer.Argument(
        exists=True,
        file_okay=False,
        help="Folders of LaSOT, GOT-10k, TrackingNet, COCO or YOLO data, videos, or cutouts/.",
    ),
]
Out = Annotated[Path, typer.Option(dir_okay=False, help="Where the weights go.")]
Steps = Annotated[int, typer.Option(min=1, help="How many batches to learn from.")]
Batch = Annotated[int, typer.Option(min=2, help="Samples in a batch.")]
Seed = Annotated[int, typer.Option(min=0, max=2**31, help="Decides every random choice.")]
Init = Annotated[
    Path | None, typer.Option(exists=True, dir_okay=False, help="Weights to fine-tune.")
]
HoldOut = Annotated[
    list[str] | None, typer.Option(help="A sequence to keep for validation. It can be repeated.")
]
Loss = Annotated[
    Literal["iou", "giou", "diou", "ciou", "siou", "alpha-iou"],
    typer.Option(help="The overlap loss."),
]
LOG_STEPS = 100
USABLE_MAP = 0.5
"""The mAP50 below which a new detector is not recommended."""


@app.command()
def tracker(
    data: Data,
    out: Out = Path("tracker.safetensors"),
    preset: Annotated[
        Literal["compact", "stark-st50"], typer.Option("--tracker", help="Which network.")
    ] = "compact",
    steps: Steps = 4000,
    batch: Batch = 32,
    loss: Loss = "siou",
    seed: Seed = 0,
    init: Init = None,
    hold_out: HoldOut = None,
    config: Config = None,
) -> None:
    """Train the compact one-stream tracker, or STARK."""
    from lectrack.models.tracker_presets import PRESETS
    from lectrack.training.loop import Run
    from lectrack.training.tracker import train_tracker

    runtime = _runtime(config)
    run = Run(out, steps, batch, seed, runtime.device, init, tuple(hold_out or ()))
    _show(train_tracker(data, run, loss, runtime.offline, PRESETS[preset]), steps, out)


@app.command()
def trsm(
    data: Data,
    out: Out = Path("trsm.safetensors"),
    steps: Steps = 4000,
    batch: Batch = 16,
    seed: Seed = 0,
    init: Init = None,
    hold_out: HoldOut = None,
    tracker: Annotated[
        Path | None, typer.Option(help="The tracker whose features it starts from.")
    ] = None,
    config: Config = None,
) -> None:
    """Train the tracking result scoring module."""
    from lectrack.training.loop import Run
    from lectrack.training.trsm import train_trsm

    run = Run(out, steps, batch, seed, _runtime(config).device, init, tuple(hold_out or ()))
    _show(train_trsm(data, run, tracker), steps, out)


@app.command()
def detector(
    sources: Annotated[
        list[Path],
        typer.Argument(exists=True, help="One YOLO data set, or videos for the detector to label."),
    ],
    out: Out = Path("detector.pt"),
    model: Annotated[
        str,
        typer.Option(help="An Ultralytics architecture (.yaml), or weights to fine-tune (.pt)."),
    ] = "yolov5n.yaml",
    loss: Loss = "alpha-iou",
    epochs: Annotated[int, typer.Option(min=1, help="Passes over the pictures.")] = 40,
    batch: Batch = 8,
    size: Annotated[int, typer.Option(min=64, help="The longer side of a picture.")] = 320,
    frames: Annotated[int, typer.Option(min=2, help="How many frames of video to label.")] = 200,
    labels: Annotated[
        Path | None,
        typer.Option(file_okay=False, help="Keep the labelled frames in this new folder."),
    ] = None,
    seed: Seed = 0,
    config: Config = None,
) -> None:
    """Train a YOLO for `--detector`."""
    import shutil

    from lectrack.cli.console import progress_bar
    from lectrack.models.detr import DetrDetector
    from lectrack.settings.tracking import TrackingSettings
    from lectrack.training.detector import DetectorRun, train_detector
    from lectrack.training.labelling import label_videos

    if out.suffix != ".pt":
        raise typer.BadParameter("Ultralytics needs the name to end in .pt", param_hint="--out")
    if len(sources) > 1 and any(map(Path.is_dir, sources)):
        raise typer.BadParameter("give one data set's folder, or else only videos")
    runtime, run = _runtime(config), DetectorRun(out, model, loss, epochs, batch, size, seed)
    data = sources[0]
    if not data.is_dir():
        if labels and any(labels.glob("*")):
            raise typer.BadParameter(
                f"{labels} is not empty; to train on it, give it as the source"
            )
        shutil.rmtree(run.workshop / "frames", ignore_errors=True)
        data = labels or run.workshop / "frames"
        with progress_bar("Labelling") as progress:
            labeller = DetrDetector(TrackingSettings.model_fields["detector"].default, runtime)
            label_videos(sources, labeller, frames, data, progress)
    with progress_bar("Training") as progress:
        figures = train_detector(data, run, runtime, progress)
    print(", ".join(f"{name} {value:.3f}" for name, value in figures.items()), "in validation")
    if figures["mAP50"] < USABLE_MAP:
        print(f"{out} misses too many people to track with: train it on more frames, for longer.")
    else:
        print(f"Use it with --detector {out}")


def _runtime(config: Path | None) -> Runtime:
    from lectrack.models.runtime import Runtime, choose_device
    from lectrack.settings import load_settings

    settings = load_settings(config)
    return Runtime(choose_device(settings.device), settings.cache, settings.models)


def _show(training: Iterator[Progress], steps: int, out: Path) -> None:
    """A bar, and the mean of each loss over every `LOG_STEPS`."""
    from statistics import fmean

    from lectrack.cli.console import progress_bar

    recent = []
    with progress_bar("Training") as progress:
        for report in training:
            recent.append(report.losses)
            progress(report.step / steps)
            if report.step % LOG_STEPS == 0 or report.step == steps:
                means = (f"{name} {fmean(r[name] for r in recent):.3f}" for name in report.losses)
                print(f"step {report.step}:", ", ".join(means), flush=True)
                recent.clear()
    print(f"Wrote {out}")
