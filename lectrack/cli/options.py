"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

Config = Annotated[
    Path | None, typer.Option(help="A TOML file of settings.", envvar="LECTRACK_CONFIG")
]
Detector = Annotated[
    str | None, typer.Option(help="A DETR model on the hub, or an Ultralytics name or path.")
]
TargetBox = Annotated[
    str | None, typer.Option("--box", metavar="X,Y,W,H", help="The teacher's box, in pixels.")
]
TargetTime = Annotated[
    float | None, typer.Option("--at", metavar="SECONDS", help="When --box holds; 0 if not given.")
]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
