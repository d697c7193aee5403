"""The object store on S3. It makes plain S3 calls only, so any such service will do."""

import io
import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from urllib.parse import urlsplit

import certifi
import urllib3
from minio import Minio
from minio.credentials.providers import EnvAWSProvider, Provider, StaticProvider
from minio.datatypes import Object
from minio.error import MinioException, S3Error

from lectrack.errors import InputError
from lectrack.settings.operations import OperationSettings
from lectrack.storage.errors import MissingObject, Unavailable
from lectrack.storage.objects import S3_SCHEME

TIMEOUT_SECONDS = 30
CHUNK_BYTES = 1 << 20


class S3Store:
    """The objects below s3://BUCKET/PREFIX. The bucket is made by the first write."""

    def __init__(self, url: str, settings: OperationSettings) -> None:
        self.bucket, _, prefix = url.removeprefix(S3_SCHEME).partition("/")
        if not self.bucket or "@" in self.bucket or ":" in self.bucket:
            raise InputError("write s3://BUCKET/PREFIX; the host and keys go in the s3_* settings")
        self.prefix = prefix.strip("/") + "/" if prefix.strip("/") else ""
        self.name = f"{S3_SCHEME}{self.bucket}/{self.prefix}"
        self._endpoint = settings.s3_endpoint
        address = urlsplit(settings.s3_endpoint)
        self._client = Minio(
            address.netloc,
            secure=address.scheme == "https",
            region=settings.s3_region,
            credentials=_credentials(settings),
            http_client=_connections(),
        )

    def put(self, key: str, data: bytes) -> None:
        with self._faults(key):
            try:
                self._client.put_object(self.bucket, self.prefix + key, io.BytesIO(data), len(data))
            except S3Error as error:
                if error.code != "NoSuchBucket":
                    raise
                self._client.make_bucket(self.bucket)
                self._client.put_object(self.bucket, self.prefix + key, io.BytesIO(data), len(data))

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

    def keys(self, folder: str) -> list[str]:
        try:
            names = [str(found.object_name) for found in self.objects(f"{folder}/")]
        except MissingObject:
            return []
        return sorted(name.removeprefix(self.prefix) for name in names if not name.endswith("/"))

    def remove(self, key: str) -> None:
        try:
            with self._faults(key):
                self._client.remove_object(self.bucket, self.prefix + key)
        except MissingObject:
            return

    @contextmanager
    def _faults(self, key: str) -> Iterator[None]:
        where = f"{self.name} at {self._endpoint}"
        try:
            yield
        except S3Error as error:
            if error.code in ("NoSuchKey", "NoSuchBucket"):
                raise MissingObject(f"{self.name}{key} does not exist ({error.code})") from None
            raise Unavailable(f"cannot use {where}: {error.code}: {error.message}") from None
        except urllib3.exceptions.MaxRetryError as error:
            cause = error.reason and (error.reason.__cause__ or error.reason)
            raise Unavailable(f"cannot reach {where}: {cause}") from None
        except (MinioException, urllib3.exceptions.HTTPError, ValueError) as error:
            raise Unavailable(f"cannot use {where}: {str(error).splitlines()[0]}") from None


def _credentials(settings: OperationSettings) -> Provider | None:
    if settings.s3_access_key and settings.s3_secret_key:
        return StaticProvider(
            settings.s3_access_key.get_secret_value(), settings.s3_secret_key.get_secret_value()
        )
    return EnvAWSProvider() if "AWS_ACCESS_KEY_ID" in os.environ else None


@cache
def _connections() -> urllib3.PoolManager:
    """The client's own pool would wait five minutes for an answer, five times over."""
    return urllib3.PoolManager(
        timeout=TIMEOUT_SECONDS,
        maxsize=10,
        ca_certs=os.environ.get("SSL_CERT_FILE") or certifi.where(),
        retries=urllib3.Retry(2, backoff_factor=0.2, status_forcelist=(500, 502, 503, 504)),
    )
