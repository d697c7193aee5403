"""Users' recordings, in folders or buckets. They are only ever read."""

import hashlib
import os
import re
import stat
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path, PurePath
from typing import TYPE_CHECKING

from lectrack.errors import LectrackError, VideoError
from lectrack.settings.operations import OperationSettings
from lectrack.storage.errors import MissingObject
from lectrack.storage.objects import S3_SCHEME, drafted

if TYPE_CHECKING:
    from lectrack.storage.s3 import S3Store

VIDEO_NAME = re.compile(
    r"\.(3gp|asf|avi|dv|f4v|flv|m2ts?|m[24]v|mkv|mov|mp4|mpe?g|mts|mxf|ogv|qt|rm|ts|vob|webm|wmv)$",
    re.IGNORECASE,
)
"""What counts as a recording inside a folder. A file named outright may have any suffix."""
HOUSEKEEPING = (".", "@eaDir", "#recycle", "#snapshot", "$RECYCLE.BIN", "lost+found")
"""Files and folders whose names begin so belong to the system, not to the archive."""
CHUNK_BYTES = 1 << 20


@dataclass(frozen=True)
class Recording:
    uri: str
    stamp: str
    """Changes when the file does."""
    modified: float
    """Seconds since 1970."""

    @property
    def name(self) -> str:
        return PurePath(self.uri).name


def list_recordings(
    sources: Iterable[str], settings: OperationSettings, problem: Callable[[str], None]
) -> list[Recording]:
    """Files, and the recordings below folders and s3:// prefixes. Each fault is a `problem`."""
    found: list[Recording] = []
    for source in sources:
        try:
            found += (listed := _list(source, settings, problem))
            if not listed:  # A share that is not mounted looks like this.
                problem(f"there is no recording in {source}; check that it is mounted")
        except LectrackError as error:
            problem(str(error))
    return list(dict.fromkeys(found))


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
        return list(_list_folder(path, problem)) if path.is_dir() else [_file(str(path))]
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
    result, size = hashlib.sha256(), 0
    for chunk in read(uri, settings):
        result.update(chunk)
        size += len(chunk)
    if not size:  # Two empty files are two lost lectures, not copies of one.
        result.update(uri.encode())
    return result.hexdigest()


def look_up(uri: str, settings: OperationSettings) -> Recording | None:
    """The file as it is now, if it is there."""
    try:
        if uri.startswith(S3_SCHEME):
            return next((found for found in _list_bucket(uri, settings) if found.uri == uri), None)
        return _file(uri)
    except (FileNotFoundError, NotADirectoryError, MissingObject, VideoError):
        return None


def _file(path: str) -> Recording:
    status = os.stat(path)  # noqa: PTH116
    if not stat.S_ISREG(status.st_mode):
        raise VideoError(f"{path}: not a regular file")
    if not path.isprintable() and (shown := path.encode(errors="replace").decode()) != path:
        raise VideoError(f"{shown}: the name is not UTF-8; rename the file")
    stamp = f"{status.st_size} {status.st_mtime_ns}"
    return Recording(path, stamp, status.st_mtime)


def _list_folder(root: Path, problem: Callable[[str], None]) -> Iterator[Recording]:
    def report(error: OSError) -> None:
        problem(f"{error.filename}: {error.strerror}")

    seen = set()
    for folder, folders, files in os.walk(root, onerror=report, followlinks=True):
        if (real := os.path.realpath(folder)) in seen:
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(name for name in folders if not name.startswith(HOUSEKEEPING))
        others = (
            name for name in files if not (_is_recording(name) or name.startswith(HOUSEKEEPING))
        )
        for link in [Path(folder, name) for name in others] if files or folders else [Path(folder)]:
            if link.is_symlink() and not link.is_file():
                problem(
                    f"{link}: links to {link.readlink()}, which is gone or empty; "
                    "mount it, or remove the link"
                )
        for name in sorted(filter(_is_recording, files)):
            try:
                yield _file(f"{folder}{os.sep}{name}")
            except OSError as error:
                report(error)
            except VideoError as error:
                problem(str(error))


def _list_bucket(source: str, settings: OperationSettings) -> Iterator[Recording]:
    bucket, start = _bucket(source, settings)
    folder = start.rstrip("/") + "/" if start else ""
    for found in bucket.objects(start):
        key = str(found.object_name)
        below = key.startswith(folder) and _is_recording(key.removeprefix(folder))
        if below or (key == start and not key.endswith("/")):
            time = found.last_modified.timestamp() if found.last_modified else 0.0
            yield Recording(bucket.name + key, f"{found.size} {found.etag}", time)


def _is_recording(path: str) -> bool:
    hidden = any(part.startswith(HOUSEKEEPING) for part in path.split("/"))
    return not hidden and VIDEO_NAME.search(path) is not None


def _bucket(uri: str, settings: OperationSettings) -> tuple["S3Store", str]:
    from lectrack.storage.s3 import S3Store

    name, _, key = uri.removeprefix(S3_SCHEME).partition("/")
    return S3Store(S3_SCHEME + name, settings), key
