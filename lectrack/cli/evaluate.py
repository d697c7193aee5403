"""`lectrack evaluate`, and the tracker's side of the VOT toolkit."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from lectrack.cli.options import Config, Detector, EveryFrame, Json, Trsm, TrTrack, online_method

app = typer.Typer()

Weights = Annotated[
    Path | None, typer.Option(help="The network's weights, or its authors' checkpoint.")
]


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
        Literal["pipeline", "compact", "ostrack-384", "stark-st50"],
        typer.Option(help="The whole method, or one network alone."),
    ] = "pipeline",
    weights: Weights = None,
    trsm: Trsm = False,
    trtrack: TrTrack = False,
    every_frame: EveryFrame = None,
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
    from lectrack.models.loading import load_models
    from lectrack.settings import load_settings
    from lectrack.tracking.online.methods import starter

    online = online_method(trsm, trtrack)
    preset = None if tracker == "pipeline" else tracker
    settings = load_settings(
        config, detector=detector, tracker=preset, tracker_weights=weights, every_frame=every_frame
    )
    tracks = evaluation_tracks(data)
    if out:
        out.mkdir(parents=True, exist_ok=True)
    elif all(len(track.boxes) == 1 for track in tracks):
        raise typer.BadParameter("only its server can score a test set: give --out for its files")
    if tracker == "pipeline" and not online:
        follow = runs.whole_pipeline(settings)
    else:
        follow = runs.online(starter(online or "network", load_models(settings), settings))
    results = []
    with progress_bar("Evaluating") as progress:
        for track in tracks:
            results.append(runs.run_sequence(track, follow))
            progress(len(results) / len(tracks))
    if out:
        report.write_report(results, online or tracker, out)
    print(json.dumps(report.scores(results)) if as_json else report.table(results))


@app.command()
def trax(
    tracker: Annotated[Literal["compact", "ostrack-384", "stark-st50"], typer.Option()] = "compact",
    weights: Weights = None,
    trsm: Trsm = False,
    config: Config = None,
) -> None:
    """Be a tracker for the VOT toolkit, which starts this command itself."""
    from lectrack.evaluation.vot import serve
    from lectrack.models.loading import load_models
    from lectrack.settings import load_settings
    from lectrack.tracking.online.methods import starter

    settings = load_settings(config, tracker=tracker, tracker_weights=weights)
    serve(starter(online_method(trsm) or "network", load_models(settings), settings))
