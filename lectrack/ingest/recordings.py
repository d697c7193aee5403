"""Users' recordings, in folders or buckets. They are only ever read."""

import fnmatch
import hashlib
import os
import re
import stat
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

from lectrack.errors import LectrackError, VideoError
from lectrack.formats.exports import EXPORT_MARK, VIDEOS
from lectrack.settings.operations import OperationSettings, as_list
from lectrack.storage.errors import MissingObject
from lectrack.storage.objects import S3_SCHEME, drafted

if TYPE_CHECKING:
    from lectrack.storage.s3 import S3Store

VIDEO_NAME = re.compile(
    r"\.(3gp|asf|avi|dv|f4v|flv|m2ts?|m[24]v|mkv|mov|mp4|mpe?g|mts|mxf|ogv|qt|rm|ts|vob|webm|wmv)$",
    re.IGNORECASE,
)
"""What counts as a recording inside a folder. A file named outright may have any suffix."""
SIDECAR = re.compile(
    r"(^|/)\d+/[^/]+\.(xml|smil|aac|flac|m4a|mka|mp3|oga|ogg|opus|wav)$", re.IGNORECASE
)
"""What is listed too, since it may belong to an Opencast package."""
HOUSEKEEPING = (".", "@eaDir", "#recycle", "#snapshot", "$RECYCLE.BIN", "lost+found")
"""Files and folders whose names begin so belong to the system, not to the archive."""
CHUNK_BYTES = 1 << 20
INDEX_BYTES = 32 << 20
"""An exported video's comment follows its index, within this much of its start."""


@dataclass(frozen=True)
class Recording:
    uri: str
    stamp: str
    """Changes when the file does."""
    modified: float
    """Seconds since 1970."""
    named: bool = field(default=False, compare=False)
    """It was named outright, rather than found in a folder."""

    @property
    def size(self) -> int:
        return int(self.stamp.partition(" ")[0])

    @property
    def name(self) -> str:
        return self.uri.rpartition("/")[2]


def list_recordings(
    sources: Iterable[str], settings: OperationSettings, problem: Callable[[str], None]
) -> list[Recording]:
    """Files, and recordings and sidecars below folders and prefixes. Each fault is a `problem`."""
    found: list[Recording] = []
    for source in sources:
        try:
            listed = _list(source, settings, problem)
            found += filter(_chooser(settings), listed)
            if not any(file.named or is_video(file.uri) for file in listed):
                problem(f"there is no recording in {source}; check that it is mounted")
        except LectrackError as error:
            problem(str(error))
    return list(dict.fromkeys(found))


def is_video(uri: str) -> bool:
    """By its name. Our own exports are none."""
    return VIDEO_NAME.search(uri[-6:]) is not None and not uri.endswith(tuple(VIDEOS.values()))


def _chooser(settings: OperationSettings) -> Callable[[Recording], bool]:
    """A pattern fits the end of a file's path, or of one of its folders', in any case."""

    def fitting(patterns: list[str]) -> Callable[[str], object]:
        globs = [f"*/{it.strip().strip('/')}{tail}" for it in patterns for tail in ("", "/*")]
        return re.compile("|".join(map(fnmatch.translate, globs)) or "(?!)", re.IGNORECASE).match

    included, excluded = (
        fitting(as_list(settings.include) or ["*"]),
        fitting(as_list(settings.exclude)),
    )
    return lambda file: (
        file.named
        or bool(not excluded(file.uri) and (included(file.uri) or not is_video(file.uri)))
    )


def _list(
    source: str, settings: OperationSettings, problem: Callable[[str], None]
) -> list[Recording]:
    if source.startswith(S3_SCHEME):
        return list(_list_bucket(source, settings))
    if "://" in source:
        scheme = source.partition("://")[0]  # The rest may hold a password.
        raise VideoError(f"cannot read {scheme}:// addresses; give a file, a folder or s3://")
    path = Path(source).expanduser().resolve()
    try:
        return (
            list(_list_folder(str(path), str(path), set(), problem))
            if path.is_dir()
            else [replace(_file(str(path)), named=True)]
        )
    except OSError as error:
        raise VideoError(f"{source}: {error.strerror}") from error


def read(uri: str, settings: OperationSettings) -> Iterator[bytes]:
    """A file's content, a chunk at a time."""
    if uri.startswith(S3_SCHEME):
        bucket, key = _bucket(uri, settings)
        yield from bucket.stream(key)
    else:
        with Path(uri).open("rb") as file:
            yield from iter(lambda: file.read(CHUNK_BYTES), b"")


def copy(uri: str, path: Path, settings: OperationSettings) -> None:
    with drafted(path) as draft, draft.open("wb") as file:
        file.writelines(read(uri, settings))


def digest(uri: str, settings: OperationSettings) -> str:
    """The SHA-256 of all of it: a repaired copy can differ from the original in one byte."""
    return examine(uri, settings)[0]


def examine(uri: str, settings: OperationSettings) -> tuple[str, bool]:
    """A file's `digest`, and whether it is a video that lectrack exported."""
    result, size, ours, mark = hashlib.sha256(), 0, False, EXPORT_MARK.encode()
    for chunk in read(uri, settings):
        result.update(chunk)
        ours = ours or (size < INDEX_BYTES and mark in chunk)
        size += len(chunk)
    if not size:  # Two empty files are two lost lectures, not copies of one.
        result.update(uri.encode())
    return result.hexdigest(), ours


def look_up(uri: str, settings: OperationSettings) -> Recording | None:
    """The file as it is now, if it is there."""
    try:
        if uri.startswith(S3_SCHEME):
            return next((found for found in _list_bucket(uri, settings) if found.uri == uri), None)
        return _file(uri)
    except FileNotFoundError, NotADirectoryError, MissingObject, VideoError:
        return None


def _file(path: str) -> Recording:
    status = os.stat(path)  # noqa: PTH116
    if not stat.S_ISREG(status.st_mode):
        raise VideoError(f"{path}: not a regular file")
    if not path.isprintable() and (shown := path.encode(errors="replace").decode()) != path:
        raise VideoError(f"{shown}: the name is not UTF-8; rename the file")
    stamp = f"{status.st_size} {status.st_mtime_ns}"
    return Recording(path, stamp, status.st_mtime)


def _list_folder(
    folder: str, real: str, seen: set[str], problem: Callable[[str], None]
) -> Iterator[Recording]:
    """`real` is the folder's path with no links, by which none is walked twice."""
    seen.add(real)
    try:
        entries = sorted(os.scandir(folder), key=lambda entry: (entry.is_dir(), entry.name))
    except OSError as error:
        problem(f"{folder}: {error.strerror}")
        return
    for entry in (entry for entry in entries if not entry.name.startswith(HOUSEKEEPING)):
        try:
            if (
                entry.is_symlink()
                and not entry.is_file()
                and not (entry.is_dir() and any(os.scandir(entry)))
            ):
                target = Path(entry).readlink()
                problem(
                    f"{entry.path}: links to {target}, which is gone or empty; mount or unlink it"
                )
            elif entry.is_dir():
                there = os.path.realpath(entry) if entry.is_symlink() else f"{real}/{entry.name}"
                if there not in seen:
                    yield from _list_folder(entry.path, there, seen, problem)
            elif _is_wanted(entry.path):
                yield _file(entry.path)
        except OSError as error:
            problem(f"{entry.path}: {error.strerror}")
        except VideoError as error:
            problem(str(error))


def _list_bucket(source: str, settings: OperationSettings) -> Iterator[Recording]:
    bucket, start = _bucket(source, settings)
    folder = start.rstrip("/") + "/" if start else ""
    for found in bucket.objects(start):
        key = str(found.object_name)
        hidden = any(part.startswith(HOUSEKEEPING) for part in key.removeprefix(folder).split("/"))
        named = key == start and not key.endswith("/")
        if named or (key.startswith(folder) and not hidden and _is_wanted(key)):
            time = found.last_modified.timestamp() if found.last_modified else 0.0
            yield Recording(bucket.name + key, f"{found.size} {found.etag}", time, named)


def _is_wanted(path: str) -> bool:
    return is_video(path) or SIDECAR.search(path) is not None


def _bucket(uri: str, settings: OperationSettings) -> tuple[S3Store, str]:
    from lectrack.storage.s3 import S3Store

    name, _, key = uri.removeprefix(S3_SCHEME).partition("/")
    return S3Store(S3_SCHEME + name, settings), key
