"""The object store: named blobs in a folder or a bucket."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Protocol
from uuid import uuid4

from lectrack.errors import InputError
from lectrack.settings import Settings
from lectrack.settings.operations import OperationSettings
from lectrack.storage.errors import MissingObject, Unavailable

S3_SCHEME = "s3://"


class ObjectStore(Protocol):
    """Keys are relative paths with forward slashes. Faults are raised as `Unavailable`."""

    name: str

    def put(self, key: str, data: bytes) -> None:
        """Readers see the old object or the new one, never a part."""

    def put_file(self, key: str, path: Path) -> None:
        """`put`, for what may not fit in memory."""

    def get(self, key: str) -> bytes:
        """Raises `MissingObject` if there is none."""

    def sizes(self, folder: str) -> dict[str, int]:
        """The bytes of every object below a folder, unfinished writes included."""

    def keys(self, folder: str) -> list[str]:
        return sorted(self.sizes(folder))

    def remove(self, key: str) -> None:
        """Does nothing if there is no such object."""


def results_store(settings: Settings) -> ObjectStore:
    url = settings.store_url
    return open_store(url.get_secret_value() if url else str(settings.home / "store"), settings)


def probe(store: ObjectStore) -> None:
    """Raise `Unavailable` unless the store can be written to."""
    store.put("probe", b"lectrack")
    store.remove("probe")


def open_store(url: str, settings: OperationSettings) -> ObjectStore:
    if url.startswith(S3_SCHEME):
        from lectrack.storage.s3 import S3Store

        return S3Store(url, settings)
    if "://" in (path := url.removeprefix("file://")):
        raise InputError("store_url must be a folder or s3://BUCKET/PREFIX")
    return FolderStore(Path(path).expanduser().absolute())


@contextmanager
def drafted(path: Path) -> Iterator[Path]:
    """A path to write to, with the same suffix. It replaces `path` once it is whole."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{uuid4().hex}{path.suffix}")
    try:
        yield draft
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


class FolderStore(ObjectStore):
    def __init__(self, root: Path) -> None:
        self.root, self.name = root, str(root)

    def put(self, key: str, data: bytes) -> None:
        with self._faults(), drafted(self.root / key) as draft, draft.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())

    def put_file(self, key: str, path: Path) -> None:
        with self._faults(), drafted(self.root / key) as draft:
            shutil.copyfile(path, draft)

    def get(self, key: str) -> bytes:
        with self._faults():
            try:
                return (self.root / key).read_bytes()
            except FileNotFoundError:
                raise MissingObject(f"{key} is not in the store {self.name}") from None

    def sizes(self, folder: str) -> dict[str, int]:
        found: dict[str, int] = {}
        with self._faults(), suppress(FileNotFoundError, NotADirectoryError):
            for entry in list(os.scandir(f"{self.root}/{folder}")):
                if entry.is_dir():
                    found |= self.sizes(f"{folder}/{entry.name}")
                else:
                    with suppress(FileNotFoundError):
                        found[f"{folder}/{entry.name}"] = entry.stat().st_size
        return found

    def remove(self, key: str) -> None:
        with self._faults():
            (self.root / key).unlink(missing_ok=True)
        with suppress(OSError):
            for folder in list(Path(key).parents)[:-2]:
                (self.root / folder).rmdir()

    @contextmanager
    def _faults(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise Unavailable(f"cannot use the store {self.name}: {error.strerror}") from error
