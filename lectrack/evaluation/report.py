"""Writes an evaluation's scores and plots, and the files that benchmark servers take."""

import json
from collections.abc import Sequence
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

from lectrack.evaluation.overlap import IOU_STEPS, PIXEL_STEPS, SIZE_STEPS, Curves, combine
from lectrack.evaluation.runs import Result


def scores(results: Sequence[Result]) -> dict[str, object]:
    """The overall figures and each sequence's. Without truth there are none."""
    measured = {result.name: result.curves for result in results if result.curves}
    overall = combine(list(measured.values())).figures() if measured else {}
    return {**overall, "sequences": {name: curves.figures() for name, curves in measured.items()}}


def table(results: Sequence[Result]) -> str:
    rows = [(result.name, result.curves) for result in results if result.curves]
    if not rows:
        return f"Tracked {len(results)} sequences. Only their server has the truth to score them."
    rows.append(("all", combine([curves for _, curves in rows])))
    width = max(len(name) for name, _ in rows)
    lines = [" " * width + "".join(f"{key:>7}" for key in rows[0][1].figures())]
    for name, curves in rows:
        lines.append(name.ljust(width) + "".join(f"{x:7.3f}" for x in curves.figures().values()))
    return "\n".join(lines)


def write_report(results: Sequence[Result], tracker: str, folder: Path) -> None:
    (folder / "boxes").mkdir(parents=True, exist_ok=True)
    with (
        ZipFile(folder / "got10k.zip", "w", ZIP_DEFLATED) as got10k,
        ZipFile(folder / "trackingnet.zip", "w", ZIP_DEFLATED) as trackingnet,
    ):
        for result in results:
            name, frames = result.name, len(result.boxes)
            text = "".join(f"{x:.2f},{y:.2f},{w:.2f},{h:.2f}\n" for x, y, w, h in result.boxes)
            (folder / "boxes" / f"{name}.txt").write_text(text)
            trackingnet.writestr(f"{name}.txt", text)
            got10k.writestr(f"{name}/{name}_001.txt", text)
            got10k.writestr(f"{name}/{name}_time.txt", f"{result.seconds / frames:.6f}\n" * frames)
    (folder / "scores.json").write_text(json.dumps(scores(results), indent=2) + "\n")
    if measured := [result.curves for result in results if result.curves]:
        _plot(combine(measured), tracker, folder / "plots.png")
    else:
        (folder / "plots.png").unlink(missing_ok=True)


def _plot(curves: Curves, tracker: str, path: Path) -> None:
    from matplotlib.figure import Figure

    panels = (
        ("Success", "IoU above", IOU_STEPS, curves.success, "AUC"),
        ("Precision", "Centre error within, in pixels", PIXEL_STEPS, curves.precision, "P"),
        (
            "Normalised precision",
            "Centre error within, in true sizes",
            SIZE_STEPS,
            curves.normalised_precision,
            "Pnorm",
        ),
    )
    figure = Figure(figsize=(12, 3.8), layout="constrained")
    for axes, (title, label, steps, shares, key) in zip(figure.subplots(1, 3), panels, strict=True):
        axes.plot(steps, shares, label=f"{tracker}: {key} {curves.figures()[key]:.3f}")
        axes.set(title=title, xlabel=label, xlim=(0, steps[-1]), ylim=(0, 1.01))
        axes.grid(alpha=0.3)
        axes.legend(loc="lower center")
    figure.axes[0].set_ylabel("Share of frames")
    figure.savefig(path, dpi=110)
