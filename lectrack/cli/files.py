"""Commands that work on files alone: scoring a track, and the demo."""

from pathlib import Path
from typing import Annotated

import typer

from lectrack.cli.options import Json

app = typer.Typer()


@app.command()
def score(
    track: Annotated[Path, typer.Argument(help="A track, as CSV or Parquet.")],
    truth: Annotated[Path, typer.Argument(help="Our CSV, MOT, CVAT for video, LaSOT or GOT-10k.")],
    identity: Annotated[
        int | None, typer.Option("--id", help="The teacher's id, if the truth has several people.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Score a track against the truth: ET, ED and TD."""
    import json

    from lectrack.evaluation import reid
    from lectrack.formats.exports import load_track
    from lectrack.formats.truth import read_truth

    trajectory = load_track(track)
    metrics = reid.score(trajectory, read_truth(truth, trajectory, identity))
    print(json.dumps(metrics.as_json()) if as_json else "\n".join(metrics.lines()))
