"""The track CSV: `frame,time,state,x,y,w,h,score`, with a row for every frame."""

from pathlib import Path
from typing import BinaryIO

import numpy as np

from lectrack.formats import frame_rows
from lectrack.formats.tables import Table
from lectrack.trajectory import State, Trajectory

LABELS = [state.label for state in State]
WORDS = (*LABELS, "visible", "unscored", "")
"""Truth's states come after ours, so that either kind of file can be read as the other."""


def write_track(trajectory: Trajectory, stream: BinaryIO) -> None:
    stream.write(b"frame,time,state,x,y,w,h,score\n")
    frame_rows.write_lines(
        stream,
        "%d,%.3f,%s,%.1f,%.1f,%.1f,%.1f,%.3f\n",
        np.arange(len(trajectory)),
        trajectory.time,
        np.array(LABELS, object)[trajectory.state],
        *trajectory.xywh.T,
        trajectory.score,
    )


def read_track(path: Path, width: int = 0, height: int = 0) -> Trajectory:
    """The file holds no frame size, shots or pans. Where box and state disagree, the box holds."""
    table = Table(path, (*frame_rows.REQUIRED, "time"), aliases=frame_rows.ALIASES)
    columns = table.columns((*frame_rows.REQUIRED, "time", "score"), {"state": WORDS})
    columns = frame_rows.in_frame_order(table, columns)
    xywh, said = frame_rows.boxes(table, columns), columns.choices["state"]
    boxed = ~np.isnan(xywh[:, 0])
    agrees = (said < len(State)) & ((said <= State.INTERPOLATED) == boxed)
    state = np.where(agrees, said, np.where(boxed, State.OBSERVED, State.ABSENT))
    cuts = np.diff(state == State.CUT, prepend=state[0] == State.CUT)
    return Trajectory(
        width,
        height,
        frame_rows.times(table, columns),
        state.astype(np.int8),
        xywh,
        np.where(boxed, np.nan_to_num(columns.numbers["score"], nan=1.0), np.nan),
        shot=np.cumsum(cuts),
        panning=np.zeros(len(state), bool),
    )
