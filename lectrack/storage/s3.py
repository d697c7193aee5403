"""The object store on S3. It makes plain S3 calls only, so any such service will do."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import urllib3
from minio import Minio
from minio.datatypes import Object
from minio.error import MinioException, S3Error

from lectrack.errors import InputError, first_line
from lectrack.settings.operations import OperationSettings
from lectrack.storage.errors import ArchivedObject, MissingObject, Unavailable
from lectrack.storage.objects import S3_SCHEME, ObjectStore
from lectrack.storage.s3_client import s3_client

CHUNK_BYTES = 1 << 20


class S3Store(ObjectStore):
    """The objects below s3://BUCKET/PREFIX. The bucket is made by the first write."""

    def __init__(self, url: str, settings: OperationSettings) -> None:
        self.bucket, _, prefix = url.removeprefix(S3_SCHEME).partition("/")
        if not self.bucket or "@" in self.bucket or ":" in self.bucket:
            raise InputError("write s3://BUCKET/PREFIX; the host and keys go in the s3_* settings")
        self.prefix = prefix.strip("/") + "/" if prefix.strip("/") else ""
        self.name = f"{S3_SCHEME}{self.bucket}/{self.prefix}"
        self._settings = settings

    def put(self, key: str, data: bytes) -> None:
        self._put(key, io.BytesIO(data), len(data))

    def put_file(self, key: str, path: Path) -> None:
        with path.open("rb") as file:
            self._put(key, file, path.stat().st_size)

    def _put(self, key: str, file: BinaryIO, size: int) -> None:
        with self._faults(key):
            try:
                self._client.put_object(self.bucket, self.prefix + key, file, size)
            except S3Error as error:
                if error.code != "NoSuchBucket":
                    raise
                self._client.make_bucket(self.bucket)
                file.seek(0)
                self._client.put_object(self.bucket, self.prefix + key, file, size)

    def get(self, key: str) -> bytes:
        return b"".join(self.stream(key))

    def stream(self, key: str) -> Iterator[bytes]:
        with self._faults(key), self._client.get_object(self.bucket, self.prefix + key) as response:
            yield from response.stream(CHUNK_BYTES, decode_content=False)
            response.release_conn()

    def objects(self, start: str) -> Iterator[Object]:
        """The objects whose keys begin with `start`."""
        with self._faults(start):
            yield from self._client.list_objects(self.bucket, self.prefix + start, recursive=True)

    def sizes(self, folder: str) -> dict[str, int]:
        try:
            found = {str(it.object_name): it.size or 0 for it in self.objects(f"{folder}/")}
        except MissingObject:
            return {}
        return {k.removeprefix(self.prefix): v for k, v in found.items() if not k.endswith("/")}

    def remove(self, key: str) -> None:
        try:
            with self._faults(key):
                self._client.remove_object(self.bucket, self.prefix + key)
        except MissingObject:
            return

    @property
    def _client(self) -> Minio:
        return s3_client(self._settings, self.bucket)

    @contextmanager
    def _faults(self, key: str) -> Iterator[None]:
        where = f"{self.name} at {self._settings.s3_endpoint}"
        try:
            yield
        except S3Error as error:
            if error.code in ("NoSuchKey", "NoSuchBucket"):
                raise MissingObject(f"{self.name}{key} does not exist ({error.code})") from None
            if error.code == "InvalidObjectState":
                raise ArchivedObject(
                    f"{self.name}{key} is archived in a cold tier; restore it to have it read"
                ) from None
            raise Unavailable(f"cannot use {where}: {error.code}: {error.message}") from None
        except urllib3.exceptions.MaxRetryError as error:
            cause = error.reason and (error.reason.__cause__ or error.reason)
            raise Unavailable(f"cannot reach {where}: {cause}") from None
        except (MinioException, urllib3.exceptions.HTTPError, ValueError) as error:
            raise Unavailable(f"cannot use {where}: {first_line(error)}") from None
