"""LaSOT, GOT-10k and OTB: `x,y,w,h` on a line for each frame."""

import re
from pathlib import Path

import numpy as np

from lectrack.errors import InputError
from lectrack.formats import frame_rows
from lectrack.formats.labels import Truth
from lectrack.formats.tables import Table, check_file

ABSENCE_FILES = ("out_of_view.txt", "full_occlusion.txt", "absence.label")
"""Beside `groundtruth.txt`, these hold a 1 for each frame on which the target cannot be seen."""
MAX_FLAG_BYTES = 20_000_000


def read_box_list(table: Table) -> Truth:
    xywh = frame_rows.boxes(table, table.columns(list("1234")), "1234")
    for name in ABSENCE_FILES if table.path.name == "groundtruth.txt" else ():
        if (path := table.path.with_name(name)).is_file():
            xywh[_flagged(path, len(xywh))] = np.nan
    return Truth(xywh, np.ones(len(xywh), bool))


def _flagged(path: Path, count: int) -> list[int]:
    check_file(path, MAX_FLAG_BYTES)
    flags = re.findall(r'[^\s,;"]+', path.read_text(encoding="utf-8-sig", errors="replace"))
    if len(flags) != count or not set(flags) <= {"0", "1"}:
        raise InputError(f"{path}: must hold a 0 or a 1 for each of the {count} frames")
    return [frame for frame, flag in enumerate(flags) if flag == "1"]
