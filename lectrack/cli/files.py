"""Commands that work on files alone: scoring a track, and the demo."""

from pathlib import Path
from typing import Annotated

import typer

from lectrack.cli.options import Config, Detector, Json, Presenter

app = typer.Typer()


@app.command()
def score(
    track: Annotated[Path, typer.Argument(help="A track, as CSV or Parquet.")],
    truth: Annotated[Path, typer.Argument(help="Our CSV, MOT, CVAT for video, LaSOT or GOT-10k.")],
    identity: Annotated[
        int | None, typer.Option("--id", help="The teacher's id, if the truth has several people.")
    ] = None,
    presenter: Presenter = None,
    as_json: Json = False,
) -> None:
    """Score a track against the truth: ET, ED and TD."""
    import json

    from lectrack.evaluation import reid
    from lectrack.formats.exports import load_track
    from lectrack.formats.truth import read_truth

    trajectory = load_track(track)
    if presenter:
        trajectory = trajectory.presenter(presenter)
    metrics = reid.score_closest(trajectory, read_truth(truth, trajectory, identity))
    print(json.dumps(metrics.as_json()) if as_json else "\n".join(metrics.lines()))


@app.command()
def demo(
    video: Annotated[
        Path | None, typer.Argument(help="Your own recording; by default one is generated.")
    ] = None,
    detector: Detector = None,
    config: Config = None,
) -> None:
    """Process a short generated lecture with known truth, or your own recording."""
    from lectrack.cli.operations import process
    from lectrack.settings import load_settings
    from lectrack.settings.shell import shell_command
    from lectrack.storage.home import private_home

    settings = load_settings(config, detector=detector)
    if video is None:
        from lectrack.demo.lecture import make_lecture

        print("Generating a lecture: the teacher leaves, and a student takes the board.")
        lecture = make_lecture(private_home(settings) / "demo" / "demo-lecture.mp4")
        print(f"Video: {lecture.video}\nTruth: {lecture.truth}\n", flush=True)
    sources = [str(video or lecture.video)]
    process(sources, detector=detector, again=video is None, config=config)
    print(f"To see the result in the dashboard, run:\n\n    {shell_command(settings, 'serve')}")
