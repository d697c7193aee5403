"""Finding and reading a video's truth in any format, and checking that it is of that video."""

import re
import zipfile
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import BinaryIO

import numpy as np

from lectrack.errors import InputError
from lectrack.formats import frame_rows
from lectrack.formats.box_list import read_box_list
from lectrack.formats.cvat import read_cvat
from lectrack.formats.labels import Truth
from lectrack.formats.mot import read_mot
from lectrack.formats.tables import TITLE_LINES, Table, check_file, lines_of
from lectrack.formats.track_csv import WORDS
from lectrack.geometry import Flags, intersection, iou
from lectrack.trajectory import Trajectory

__all__ = [
    "Truth",
    "find_truth",
    "is_track",
    "is_truth",
    "read_truth",
    "truth_names",
    "write_truth",
]

SUFFIXES = (
    ".truth.csv",
    ".truth.xml",
    ".truth.txt",
    ".truth.zip",
    ".gt.txt",
    ".csv",
    ".xml",
    ".txt",
)
TIME_TOLERANCE_S = 0.1
RATE_TOLERANCE = 0.002
"""Enough for times worked out at 30 frames a second in place of 29.97."""
MIN_INSIDE = 0.5
MAX_OUTSIDE = 0.1
"""No more than this share of the boxes may lie with less than `MIN_INSIDE` in the frame."""
OTHER_SCALE = 1.15
SAME_IOU = 0.7
"""Truth that matches the track this well only once scaled was drawn on a copy of another size."""


def read_truth(path: Path, track: Trajectory, identity: int | None = None) -> Truth:
    """The truth for the video of this track. `identity` picks one person of several."""
    check_file(path)
    if zipfile.is_zipfile(path) or _is_xml(path):
        truth = read_cvat(path, track, identity)
    elif "frame" in (table := _table(path)).names:
        truth = _read_csv(table)
    elif len(table.names) == 4:
        truth = read_box_list(table)
    else:
        truth = read_mot(table, len(track), identity)
    if problem := _misfit(truth, track) or _other_scale(truth, track):
        raise InputError(f"{path}: does not fit the video: {problem}")
    return truth


def write_truth(truth: Truth, stream: BinaryIO) -> None:
    """Our truth CSV: `frame,time,state,x,y,w,h`."""
    state = np.array(["unscored", "absent", "visible"], object)[truth.labelled * 1 + truth.visible]
    time = np.full(len(truth), np.nan) if truth.time is None else truth.time
    stream.write(b"frame,time,state,x,y,w,h\n")
    template = "%d,%.3f,%s,%.1f,%.1f,%.1f,%.1f\n"
    frame_rows.write_lines(stream, template, np.arange(len(truth)), time, state, *truth.xywh.T)


def truth_names(video_name: str) -> list[str]:
    """What the truth beside a video may be called, the likeliest first."""
    return [Path(video_name).stem + suffix for suffix in SUFFIXES]


def find_truth(video: Path) -> Path | None:
    names = truth_names(video.name)
    if video.stem == video.absolute().parent.name:
        names += ["groundtruth.txt", "gt/gt.txt"]
    return next(filter(is_truth, (video.parent / name for name in names)), None)


def is_truth(path: Path) -> bool:
    """False for what else may bear a video's name: a transcript, metadata, or our own track."""
    with suppress(InputError, OSError):
        check_file(path)
        if ".truth." in path.name:
            return True
        if _is_xml(path):
            with path.open("rb") as file:
                return b"<annotations" in file.read(4096)
        table = _table(path)
        if "frame" in table.names:
            return "score" not in table.names
        return not re.search("[a-z]{4}", "".join(next(table.rows()).cells.values()), re.IGNORECASE)
    return False


def is_track(path: Path) -> bool:
    """Whether it is a CSV with a tracker's states and scores."""
    if zipfile.is_zipfile(path) or _is_xml(path) or "score" not in (table := _table(path)).names:
        return False
    states = {row.cells.get("state") for row in table.rows()}
    return not states.isdisjoint({"observed", "interpolated"})


def _is_xml(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(1024).lstrip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n").startswith(b"<")


def _table(path: Path) -> Table:
    try:
        table = Table(path, frame_rows.REQUIRED, aliases=frame_rows.ALIASES)
        if table.names[:2] != ["frame", "id"] or "state" in table.names:  # else MOT, with a header
            return table
    except InputError:
        head = "".join(islice(lines_of(path), TITLE_LINES)).casefold()
        if any(word in head for word in ("state", "visible", "absent", "time")):
            raise
    table = Table(path)
    if len(table.names) == 5:
        raise InputError(f"{path}: has 5 columns and no header; a box list has 4, MOT 6 or more")
    return table


def _read_csv(table: Table) -> Truth:
    columns = table.columns((*frame_rows.REQUIRED, "time"), {"state": WORDS})
    columns = frame_rows.in_frame_order(table, columns)
    xywh = frame_rows.boxes(table, columns)

    def said(*words: str) -> Flags:
        return np.isin(columns.choices["state"], [WORDS.index(word) for word in words])

    boxed, unscored = ~np.isnan(xywh[:, 0]), said("unscored", "damaged")
    visible = said("visible", "observed", "interpolated")
    frame_rows.refuse(table, columns, visible & ~boxed, "the teacher is visible but has no box")
    absent = ~(visible | unscored | said(""))
    frame_rows.refuse(table, columns, absent & boxed, "the teacher is absent but has a box")
    timed = not np.isnan(columns.numbers["time"]).all()
    return Truth(xywh, ~unscored, frame_rows.times(table, columns) if timed else None)


def _misfit(truth: Truth, track: Trajectory) -> str | None:
    if len(truth) != len(track):
        return f"it has {len(truth)} frames and the video {len(track)}"
    if not truth.labelled.any():
        return "it labels no frame"
    if truth.time is not None:
        ours, theirs = track.time - track.time[0], truth.time - truth.time[0]
        for at in np.flatnonzero(abs(ours - theirs) > TIME_TOLERANCE_S + RATE_TOLERANCE * ours)[:1]:
            return f"it has frame {at} at {theirs[at]:.3f} s and the video at {ours[at]:.3f} s"
    boxes = truth.xywh[truth.visible]
    if len(boxes) and boxes[:, 2:].max() <= 1:
        return "its boxes are fractions of the frame, not pixels"
    if len(boxes) and track.width:
        inside = intersection(boxes, (0, 0, track.width, track.height))
        if (inside < MIN_INSIDE * boxes[:, 2:].prod(1)).mean() > MAX_OUTSIDE:
            return f"its boxes lie outside the {track.width}x{track.height} frame"
    return None


def _other_scale(truth: Truth, track: Trajectory) -> str | None:
    both = truth.visible & track.visible
    theirs, ours = truth.xywh[both], track.xywh[both]
    if not both.any():
        return None
    centres = [(boxes[:, :2] + boxes[:, 2:] / 2).clip(min=1) for boxes in (theirs, ours)]
    across, down = np.median(centres[0] / centres[1], axis=0)
    # A wrong person who stands still could match at two scales by chance, but hardly at one.
    walks = np.ptp(np.percentile(centres[0][:, 0], [15, 85])) > np.median(theirs[:, 2])
    scaled = max(across, down, 1 / across, 1 / down) > OTHER_SCALE
    matches = np.percentile(iou(theirs, ours * [across, down, across, down]), 20) > SAME_IOU
    if scaled and matches and (walks or abs(across / down - 1) < 0.03):
        return f"it was drawn on a copy {across:.2f} times as wide and {down:.2f} times as high"
    return None
