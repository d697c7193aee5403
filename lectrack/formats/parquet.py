"""A whole trajectory as Parquet: the stored format, which every later release must read.

Arrays cross to and from Arrow as raw buffers, since its own conversions import pandas.
"""

import json
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from lectrack.errors import InputError
from lectrack.formats.frame_rows import BOX
from lectrack.formats.track_csv import LABELS
from lectrack.panorama import Panorama
from lectrack.settings.tracking import MAX_PRESENTERS
from lectrack.trajectory import ClassTime, Origin, Trajectory

VERSION = 2
"""Version 1 had one presenter, and nothing on its confidence, origin, class time or panorama."""
KEY = b"lectrack"
MAX_ROWS = 24 * 3600 * 60
OF_THE_WHOLE = ("partial", "confidence", "other_seconds")
REALS = ["time", *BOX, "score"]
POSE = ["pose_a", "pose_b", "pose_x", "pose_y"]


class DamagedTrack(InputError):
    """The bytes are no whole track."""


def to_parquet(trajectory: Trajectory) -> bytes:
    labels = "".join(LABELS).encode()
    offsets = np.cumsum([0, *map(len, LABELS)], dtype=np.int32)
    words = pa.StringArray.from_buffers(len(LABELS), pa.py_buffer(offsets), pa.py_buffer(labels))
    tracks = trajectory.presenters

    def joined(name: str) -> NDArray[Any]:
        return np.concatenate([getattr(track, name) for track in tracks])

    numbers, frames = np.indices((len(tracks), len(trajectory)), np.int32).reshape(2, -1)
    columns = {
        "frame": _to_arrow(frames),
        "time": _to_arrow(joined("time").astype(float)),
        "state": pa.DictionaryArray.from_arrays(_to_arrow(joined("state").astype(np.int8)), words),
        **{
            name: _to_arrow(side.astype(float))
            for name, side in zip(BOX, joined("xywh").T, strict=True)
        },
        "score": _to_arrow(joined("score").astype(float)),
        "shot": _to_arrow(joined("shot").astype(np.int32)),
        "panning": _to_arrow(joined("panning").astype(np.int8)).cast(pa.bool_()),
        "presenter": _to_arrow(numbers + 1),
    }
    if trajectory.panorama:
        poses = np.tile(trajectory.panorama.poses, (len(tracks), 1)).view(float).T
        columns |= {name: _to_arrow(it.copy()) for name, it in zip(POSE, poses, strict=True)}
    header = {
        "version": VERSION,
        "width": int(trajectory.width),
        "height": int(trajectory.height),
        "partial": bool(trajectory.partial),
        "presenters": len(tracks),
        "confidence": trajectory.confidence,
        "other_seconds": trajectory.other_seconds,
        "possible_misses": trajectory.possible_misses,
        "origin": trajectory.origin and trajectory.origin._asdict(),
        "class_time": trajectory.class_time and trajectory.class_time._asdict(),
    }
    table = pa.Table.from_arrays(
        list(columns.values()), names=list(columns), metadata={KEY: json.dumps(header)}
    )
    sink = pa.BufferOutputStream()
    pq.write_table(
        table,
        sink,
        compression="zstd",
        use_dictionary=["state", *POSE],
        use_byte_stream_split=REALS,
        write_page_checksum=True,
        row_group_size=MAX_ROWS,
    )
    return bytes(sink.getvalue())


def from_parquet(data: bytes, name: str = "the stored track") -> Trajectory:
    try:
        file = pq.ParquetFile(pa.BufferReader(data), page_checksum_verification=True)
        header = json.loads(file.metadata.metadata[KEY])
        if header["version"] > VERSION:
            raise InputError(f"{name}: written by a newer lectrack; upgrade to read it")
        presenters = min(header.get("presenters", 1), MAX_PRESENTERS)
        if file.metadata.num_rows > MAX_ROWS * presenters:
            raise InputError(f"{name}: has more than the limit of {MAX_ROWS:,} rows")
        table = file.read([*REALS, "state", "shot", "panning"], use_threads=False)
        state = table["state"].combine_chunks()
        codes = np.array([LABELS.index(word) for word in state.dictionary.to_pylist()], np.int8)
        time, *xywh, score = (_to_numpy(table[column].combine_chunks()) for column in REALS)
        arrays = (
            time,
            codes[_to_numpy(state.indices)],
            np.column_stack(xywh),
            score,
            _to_numpy(table["shot"].combine_chunks()),
            _to_numpy(table["panning"].combine_chunks().cast(pa.int8())).astype(bool),
        )
        whole = {name: header[name] for name in OF_THE_WHOLE if name in header}
        whole["possible_misses"] = tuple((a, b) for a, b in header.get("possible_misses", ()))
        if origin := header.get("origin"):
            whole["origin"] = Origin(**origin | {"starts": tuple(origin["starts"])})
        if ran := header.get("class_time"):
            whole["class_time"] = ClassTime(**ran | {"flags": tuple(ran["flags"])})
        if POSE[0] in file.schema_arrow.names:
            poses = [_to_numpy(it.combine_chunks()) for it in file.read(POSE, use_threads=False)]
            rows = np.column_stack(poses)[: len(time) // presenters]
            whole["panorama"] = Panorama(rows.view(complex))
        first, *others = (
            Trajectory(*(header["width"], header["height"], *parts), **whole)
            for parts in zip(*(np.split(array, presenters) for array in arrays), strict=True)
        )
        return replace(first, co_presenters=tuple(others))
    except (
        pa.ArrowException,
        OSError,
        LookupError,
        TypeError,
        ValueError,
        ZeroDivisionError,
        AttributeError,
    ) as error:
        raise DamagedTrack(
            f"{name}: damaged, or not a Parquet track written by lectrack"
        ) from error


def _to_arrow(values: NDArray[Any]) -> Any:
    """NaN becomes null."""
    valid = pa.py_buffer(np.packbits(~np.isnan(values), bitorder="little"))
    kind = pa.from_numpy_dtype(values.dtype)
    return pa.Array.from_buffers(kind, len(values), [valid, pa.py_buffer(values)])


def _to_numpy(array: Any) -> NDArray[Any]:
    valid, data = array.buffers()
    kind = "float64" if pa.types.is_float64(array.type) else str(array.type)
    values: NDArray[Any] = np.frombuffer(data or b"", kind, len(array)).copy()
    if array.null_count:
        bits = np.unpackbits(np.frombuffer(valid, np.uint8), count=len(array), bitorder="little")
        values[bits == 0] = np.nan
    return values
