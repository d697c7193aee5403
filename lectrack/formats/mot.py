"""MOTChallenge text: `frame,id,x,y,w,h,confidence,...`, with frames numbered from 1."""

from typing import BinaryIO, NamedTuple

import numpy as np

from lectrack.errors import InputError
from lectrack.formats import frame_rows
from lectrack.formats.labels import Truth
from lectrack.formats.tables import Table
from lectrack.geometry import Flags, Floats, Ints
from lectrack.trajectory import Trajectory


class MotRows(NamedTuple):
    frames: Ints
    """Numbered from 0."""
    ids: Floats
    xywh: Floats
    counted: Flags
    """A confidence of 0 means that the row is to be ignored."""


def write_mot(trajectory: Trajectory, stream: BinaryIO) -> None:
    for number, track in enumerate(trajectory.presenters, 1):
        frames = np.flatnonzero(track.visible)
        frame_rows.write_lines(
            stream,
            f"%d,{number},%.1f,%.1f,%.1f,%.1f,%.3f,-1,-1,-1\n",
            frames + 1,
            *track.xywh[frames].T,
            track.score[frames].clip(min=0.001),  # 0 would mean "ignore this row"
        )


def read_mot_rows(table: Table, count: int, identity: int | None = None) -> MotRows:
    """Everybody's boxes on `count` frames. Given an `identity`, the others' may repeat."""
    columns = table.columns(list("1234567"))
    frames, ids = frame_rows.frame_numbers(table, columns, "1"), columns.numbers["2"]
    frame_rows.refuse(table, columns, frames == 0, "MOT frames are numbered from 1, not 0")
    frame_rows.refuse(table, columns, frames > count, f"the video has only {count} frames")
    frame_rows.refuse(table, columns, np.isnan(ids), "the id is empty")
    pairs = np.column_stack([frames, ids])
    _, pair, times = np.unique(pairs, axis=0, return_inverse=True, return_counts=True)
    repeated = (times[pair.ravel()] > 1) & (identity is None or ids == identity)
    frame_rows.refuse(table, columns, repeated, "this id has a second box on this frame")
    xywh = frame_rows.boxes(table, columns, "3456")
    return MotRows(frames - 1, ids, xywh, columns.numbers["7"] != 0)


def read_mot(table: Table, count: int, identity: int | None) -> Truth:
    """Truth for `count` frames. The person is absent from frames without a row."""
    frames, ids, boxes, counted = read_mot_rows(table, count, identity)
    people = np.unique(ids)
    if len(people) > 1 if identity is None else identity not in people:
        listed = ", ".join(f"{each:g}" for each in people[:10]) + ", ..." * (len(people) > 10)
        raise InputError(f"{table.path}: holds the ids {listed}; choose the teacher's with --id")
    own = ids == (people[0] if identity is None else identity)
    xywh, labelled = np.full((count, 4), np.nan), np.ones(count, bool)
    xywh[frames[own]], labelled[frames[own]] = boxes[own], counted[own]
    return Truth(xywh, labelled)
