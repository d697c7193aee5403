"""Options that several commands share."""

from pathlib import Path
from typing import Annotated, Literal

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
Presenters = Annotated[
    int | None, typer.Option(metavar="N", help="How many presenters to track; 1 unless set.")
]
Presenter = Annotated[
    int | None, typer.Option(metavar="N", min=1, help="Only this one of several presenters.")
]
EveryFrame = Annotated[
    bool | None,
    typer.Option("--every-frame", help="Closer boxes on every frame, at several times the cost."),
]
Trsm = Annotated[
    bool,
    typer.Option("--trsm", help="Track online, with templates gated by TRSM, as its paper does."),
]
TrTrack = Annotated[
    bool, typer.Option("--trtrack", help="Track online with TRTrack, as its paper does.")
]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]


def online_method(trsm: bool, trtrack: bool = False) -> Literal["trsm", "trtrack"] | None:
    if trsm and trtrack:
        raise typer.BadParameter("give --trsm or --trtrack, not both")
    return "trsm" if trsm else "trtrack" if trtrack else None
