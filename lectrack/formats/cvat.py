"""CVAT for video 1.1: XML with a track of boxes, and frames numbered from 0."""

import zipfile
import zlib
from array import array
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path, PurePath
from typing import IO, BinaryIO
from xml.etree.ElementTree import Element, ParseError

import numpy as np
from defusedxml import DefusedXmlException
from defusedxml.ElementTree import iterparse

from lectrack.errors import InputError
from lectrack.formats.frame_rows import write_lines
from lectrack.formats.labels import Truth
from lectrack.formats.tables import MAX_BYTES
from lectrack.geometry import Floats
from lectrack.trajectory import Trajectory

LABEL = "teacher"
CORNERS = ("xtl", "ytl", "xbr", "ybr")
MAX_DEPTH = 50
MAX_TRACKS = 10_000
MAX_META = 100_000
"""Elements in the header, which is kept in memory."""
_ZIP_FAULTS = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError)
HEAD = """<?xml version="1.0" encoding="utf-8"?>
<annotations>
  <version>1.1</version>
  <meta>
    <task>
      <size>{count}</size>
      <mode>interpolation</mode>
      <start_frame>0</start_frame>
      <stop_frame>{last}</stop_frame>
      <labels><label><name>teacher</name><attributes/></label></labels>
      <original_size><width>{width}</width><height>{height}</height></original_size>
    </task>
  </meta>
"""
BOX = (
    '    <box frame="%d" xtl="%.1f" ytl="%.1f" xbr="%.1f" ybr="%.1f"'
    ' outside="%d" occluded="0" keyframe="1" z_order="0"/>\n'
)


def write_cvat(trajectory: Trajectory, stream: BinaryIO) -> None:
    count, size = len(trajectory), {"width": trajectory.width, "height": trajectory.height}
    stream.write(HEAD.format(count=count, last=count - 1, **size).encode())
    for number, track in enumerate(trajectory.presenters):
        if not track.visible.any():  # CVAT cannot import a track with no box.
            continue
        stream.write(f'  <track id="{number}" label="{LABEL}" source="auto">\n'.encode())
        frames = np.flatnonzero(track.visible | np.append(False, track.visible[:-1]))
        outside = ~track.visible[frames]
        x, y, w, h = track.xywh[frames - outside].T
        write_lines(stream, BOX, frames, x, y, x + w, y + h, outside.astype(int))
        stream.write(b"  </track>\n")
    stream.write(b"</annotations>\n")


@dataclass
class _Track:
    id: str
    label: str
    boxes: array[float] = field(default_factory=lambda: array("d"))
    """Runs of seven: frame, the four corners, outside, occluded."""


def read_cvat(path: Path, video: Trajectory, identity: int | None) -> Truth:
    """Boxes between key frames are interpolated, as CVAT shows them. Occluded ones are unscored."""
    try:
        meta, tracks = _parse(path)
        first, stop = _span(path, meta, video)
    except (ParseError, DefusedXmlException, LookupError, ValueError, *_ZIP_FAULTS) as error:
        raise InputError(f"{path}: not valid CVAT for video: {error!s:.200}") from None
    xywh, labelled = np.full((len(video), 4), np.nan), np.zeros(len(video), bool)
    labelled[first:stop] = True
    for track in _teacher(path, tracks, identity):
        keys = np.asarray(track.boxes).reshape(-1, 7)
        keys = keys[np.argsort(keys[:, 0])]
        if not np.isfinite(keys).all() or (keys[:, 3:5] < keys[:, 1:3]).any() or keys[0, 0] < 0:
            raise InputError(f"{path}: track {track.id!r:.20} has an impossible box")
        if keys[-1, 0] >= len(video):
            raise InputError(f"{path}: labels frame {keys[-1, 0]:g} of a video with {len(video)}")
        frames = np.arange(int(keys[0, 0]), stop if keys[-1, 5] == 0 else int(keys[-1, 0]))
        outside, occluded = keys[np.searchsorted(keys[:, 0], frames, "right") - 1, 5:].T
        shown = frames[outside == 0]
        if not np.isnan(xywh[shown]).all():
            raise InputError(f"{path}: several tracks overlap in time; choose one with --id")
        xywh[shown] = _interpolated(keys, shown.astype(float))
        labelled[shown] &= occluded[outside == 0] == 0
    return Truth(xywh, labelled)


@contextmanager
def open_annotations(path: Path) -> Iterator[IO[bytes]]:
    """The XML itself, or the one in the ZIP that CVAT exports."""
    if not zipfile.is_zipfile(path):
        with path.open("rb") as file:
            yield file
        return
    with zipfile.ZipFile(path) as parts:
        found = [it for it in parts.infolist() if PurePath(it.filename).name == "annotations.xml"]
        if len(found) != 1 or found[0].file_size > MAX_BYTES:
            raise ValueError(
                f"a ZIP must hold one annotations.xml, of up to {MAX_BYTES / 1e6:g} MB"
            )
        with parts.open(found[0]) as file:
            yield file


def _interpolated(keys: Floats, frames: Floats) -> Floats:
    left, top, right, bottom = (np.interp(frames, keys[:, 0], edge) for edge in keys[:, 1:5].T)
    return np.column_stack([left, top, right - left, bottom - top])


def _parse(path: Path) -> tuple[Element, list[_Track]]:
    meta, tracks = Element("meta"), list[_Track]()
    parents: list[Element] = []
    kept = 0
    with open_annotations(path) as file:
        for event, element in iterparse(file, ("start", "end")):
            if event == "start":
                parents.append(element)
                if parents[0].tag != "annotations" or len(parents) > MAX_DEPTH:
                    raise ValueError(f"<{element.tag}> is out of place")
                if element.tag == "image":
                    raise ValueError("it was exported as CVAT for images")
                if element.tag == "track":
                    tracks.append(_Track(element.get("id", ""), element.get("label", "")))
                continue
            parents.pop()
            if element.tag == "box" and parents and parents[-1].tag == "track":
                tracks[-1].boxes.extend(_box(element))
            if element.tag == "meta":
                meta = element
            if parents and (len(parents) == 1 or parents[1].tag != "meta"):
                del parents[-1][:]
            else:
                kept += 1
            if kept > MAX_META or len(tracks) > MAX_TRACKS:
                raise ValueError(f"past the limit of {MAX_TRACKS:,} tracks, or its header is vast")
    return meta, [track for track in tracks if track.boxes]


def _box(element: Element) -> list[float]:
    try:
        corners = [float(element.attrib[name]) for name in CORNERS]
        flags = [float(element.get(name, 0)) for name in ("outside", "occluded")]
        return [float(int(element.attrib["frame"][:15])), *corners, *flags]
    except (KeyError, ValueError) as error:
        raise ValueError(f"the box on frame {element.get('frame')!r}: {error!r}") from None


def _span(path: Path, meta: Element, video: Trajectory) -> tuple[int, int]:
    """The frames that the task or job covers, once they are known to be of this video."""
    width, height = (int(meta.findtext(f".//original_size/{n}") or 0) for n in ("width", "height"))
    if width and video.width and (width, height) != (video.width, video.height):
        size = f"{video.width}x{video.height}"
        raise InputError(f"{path}: labels a {width}x{height} video, but this one is {size}")
    first = max(int(meta.findtext(".//start_frame") or 0), 0)
    last = meta.findtext(".//stop_frame")
    stop = int(last) + 1 if last else int(meta.findtext(".//size") or len(video))
    only_part = first or meta.find("job") is not None or meta.findtext(".//frame_filter")
    if stop > len(video) or (stop < len(video) and not only_part):
        raise InputError(f"{path}: labels {stop} frames, but the video has {len(video)}")
    return first, stop


def _teacher(path: Path, tracks: list[_Track], identity: int | None) -> list[_Track]:
    if identity is not None:
        chosen = [track for track in tracks if track.id == str(identity)]
    elif len({track.label for track in tracks}) > 1:
        chosen = [track for track in tracks if track.label.strip().casefold() == LABEL]
    else:
        return tracks
    if not chosen:
        listed = ", ".join(f"{track.id!r:.20} {track.label!r:.20}" for track in tracks[:10])
        raise InputError(f"{path}: holds the tracks {listed}; choose the teacher's with --id")
    return chosen
