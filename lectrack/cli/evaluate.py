"""`lectrack evaluate`, and the tracker's side of the VOT toolkit."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from lectrack.cli.options import Config, Detector, Json

if TYPE_CHECKING:
    from lectrack.evaluation.online import Start
    from lectrack.settings import Settings

app = typer.Typer()

Weights = Annotated[
    Path | None, typer.Option(help="The network's weights; for ostrack-384, its checkpoint.")
]
Gate = Annotated[bool, typer.Option("--trsm", help="Let TRSM gate the network's template updates.")]


@app.command()
def evaluate(
    data: Annotated[
        Path,
        typer.Argument(
            exists=True,
            file_okay=False,
            help="OTB, LaSOT, GOT-10k or TrackingNet, or a folder of NAME.mp4 and NAME.txt.",
        ),
    ],
    tracker: Annotated[
        Literal["pipeline", "compact", "ostrack-384"],
        typer.Option(help="The whole method, or one network alone."),
    ] = "pipeline",
    weights: Weights = None,
    trsm: Gate = False,
    detector: Detector = None,
    out: Annotated[
        Path | None,
        typer.Option(file_okay=False, help="A folder for plots, boxes and server files."),
    ] = None,
    as_json: Json = False,
    config: Config = None,
) -> None:
    """Measure AUC, precision, AO and SR on a single-object tracking benchmark."""
    import json

    from lectrack.cli.console import progress_bar
    from lectrack.evaluation import report, runs
    from lectrack.evaluation.datasets import evaluation_tracks
    from lectrack.settings import load_settings

    if tracker == "pipeline" and (weights or trsm):
        raise typer.BadParameter("--weights and --trsm need --tracker compact or ostrack-384")
    settings, tracks = load_settings(config, detector=detector), evaluation_tracks(data)
    if out:
        out.mkdir(parents=True, exist_ok=True)
    elif all(len(track.boxes) == 1 for track in tracks):
        raise typer.BadParameter("only its server can score a test set: give --out for its files")
    if tracker == "pipeline":
        follow = runs.whole_pipeline(settings)
    else:
        follow = runs.network_alone(_starter(settings, tracker, weights, trsm))
    results = []
    with progress_bar("Evaluating") as progress:
        for track in tracks:
            results.append(runs.run_sequence(track, follow))
            progress(len(results) / len(tracks))
    if out:
        report.write_report(results, tracker, out)
    print(json.dumps(report.scores(results)) if as_json else report.table(results))


@app.command()
def trax(
    tracker: Annotated[Literal["compact", "ostrack-384"], typer.Option()] = "compact",
    weights: Weights = None,
    trsm: Gate = False,
    config: Config = None,
) -> None:
    """Be a tracker for the VOT toolkit, which starts this command itself."""
    from lectrack.evaluation.vot import serve
    from lectrack.settings import load_settings

    serve(_starter(load_settings(config), tracker, weights, trsm))


def _starter(settings: "Settings", preset: str, weights: Path | None, gated: bool) -> "Start":
    from lectrack.evaluation.online import starter
    from lectrack.models.runtime import Runtime, choose_device

    return starter(Runtime(choose_device(settings.device), settings.cache), preset, weights, gated)
