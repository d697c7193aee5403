"""The tracks and pictures under the folders that a network learns from."""

from collections import defaultdict
from collections.abc import Collection
from contextlib import closing
from dataclasses import replace
from functools import lru_cache
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np
import PIL.Image
from numpy.random import Generator

from lectrack.errors import InputError
from lectrack.evaluation.datasets import Track, read_image, training_tracks
from lectrack.geometry import Box, Image, Ints
from lectrack.video import open_video

SMALLEST_SIDE = 10
"""In pixels: smaller boxes teach nothing."""
TRIES = 20
"""At drawing somebody else, of whom tiny data may have none."""
CACHED_PICTURES = 3072
CACHED_SIDE = 640
"""In pixels: larger pictures are shrunk to this as they are read."""


class Sources:
    """Sequences that are `held_out` by name are left for validation."""

    def __init__(self, folders: list[Path], held_out: Collection[str] = ()) -> None:
        sets = [training_tracks(folder) for folder in folders]
        if unknown := set(held_out).difference(*(_names(it) for tracks in sets for it in tracks)):
            raise InputError(f"there is no sequence named {min(unknown)} to hold out")
        sets = [
            [it for it in tracks if len(clear_frames(it)) and _names(it).isdisjoint(held_out)]
            for tracks in sets
        ]
        if not any(sets):
            raise InputError(f"found no boxes to train on in {', '.join(map(str, folders))}")
        self._scratch, self._unpacked = TemporaryDirectory(), dict[Path, Path]()
        self._sets = [
            [self._as_pictures(it) for it in tracks if it.is_video == videos]
            for tracks in sets
            for videos in (False, True)
        ]
        self._by_source = defaultdict(list)
        for track in chain(*self._sets):
            self._by_source[track.source].append(track)
        weights = np.log1p(list(map(len, self._sets)))
        self._chances = weights / weights.sum()
        self.read = lru_cache(CACHED_PICTURES)(_read_small)

    def track(self, rng: Generator) -> Track:
        """A set is drawn from by the logarithm of its number of people, so that none is drowned."""
        tracks = self._sets[rng.choice(len(self._sets), p=self._chances)]
        return tracks[int(rng.integers(len(tracks)))]

    def other_than(self, track: Track, rng: Generator, nearby: bool) -> Track:
        """If `nearby`, somebody in the same video or photograph, where it shows anybody else."""
        beside = [it for it in self._by_source[track.source] if it is not track]
        if nearby and beside:
            return beside[int(rng.integers(len(beside)))]
        others = (self.track(rng) for _ in range(TRIES))
        return next((it for it in others if it is not track), track)

    def _as_pictures(self, track: Track) -> Track:
        """A video is written out as frames, which are far quicker to read in a random order."""
        if not track.is_video:
            return track
        if track.source not in self._unpacked:
            folder = Path(self._scratch.name, str(len(self._unpacked)))
            folder.mkdir()
            with closing(open_video(track.source)) as video:
                for frame in video.frames():
                    PIL.Image.fromarray(frame.rgb()).save(folder / f"{frame.index}.jpg", quality=95)
                if video.damaged():
                    raise InputError(f"{track.source} is damaged; leave it out with --hold-out")
            self._unpacked[track.source] = folder
        return replace(track, source=self._unpacked[track.source])


def clear_frames(track: Track) -> Ints:
    return np.flatnonzero((track.boxes[:, 2:] >= SMALLEST_SIDE).all(1))


def _names(track: Track) -> set[str]:
    return {track.name, track.source.stem} if track.is_video else {track.name}


def _read_small(path: Path) -> tuple[Image, Box]:
    """The picture, and its extent in the pixels of its boxes."""
    image = read_image(path)
    extent = Box(0, 0, image.shape[1], image.shape[0])
    scale = CACHED_SIDE / max(image.shape)
    if scale < 1:
        small = cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        return np.asarray(small, np.uint8), extent
    return image, extent
