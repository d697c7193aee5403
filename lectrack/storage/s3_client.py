"""Reaching an S3 service as AWS's own tools do: credentials, region, proxy and trusted CAs."""

import os
import ssl
import time
from contextlib import suppress
from functools import lru_cache
from typing import Any
from urllib.parse import unquote, urlsplit
from urllib.request import getproxies, proxy_bypass

import certifi
import urllib3
from minio import Minio
from minio.credentials import providers
from pydantic import SecretStr

from lectrack.settings.operations import OperationSettings

TIMEOUT_SECONDS = 30
"""The client's own pool would wait five minutes for an answer, five times over."""
METADATA_SECONDS = 1
"""Outside a cloud, nothing answers for an instance's role."""
RENEW_SECONDS = 300
"""Credentials are looked for again this often, so that a worker sees them rotated."""


def s3_client(settings: OperationSettings, bucket: str) -> Minio:
    keys = settings.s3_access_key, settings.s3_secret_key
    period = time.monotonic() // RENEW_SECONDS
    return _client(settings.s3_endpoint.rstrip("/"), bucket, settings.s3_region, *keys, period)


@lru_cache(maxsize=16)
def _client(
    endpoint: str,
    bucket: str,
    region: str | None,
    access_key: SecretStr | None,
    secret_key: SecretStr | None,
    _period: float,
) -> Minio:
    address, pool = urlsplit(endpoint), _connections(endpoint)
    region = region or os.getenv("AWS_REGION") or os.getenv("AWS_DEFAULT_REGION")
    if not region:  # Anybody is told this, whereas GetBucketLocation takes a permission.
        answer = pool.request("HEAD", f"{endpoint}/{bucket}", redirect=False)
        region = answer.headers.get("x-amz-bucket-region")
    return Minio(
        address.netloc,
        secure=address.scheme == "https",
        region=region,
        credentials=_credentials(access_key, secret_key),
        http_client=pool,
    )


def _credentials(access: SecretStr | None, secret: SecretStr | None) -> providers.Provider | None:
    """The first that there are. With none, requests are anonymous."""
    if access and secret:
        return providers.StaticProvider(access.get_secret_value(), secret.get_secret_value())
    chain: list[providers.Provider] = [providers.EnvAWSProvider(), providers.AWSConfigProvider()]
    if any(name.startswith(("AWS_WEB_IDENTITY", "AWS_CONTAINER_CRED")) for name in os.environ):
        chain.append(providers.IamAwsProvider())
    elif os.getenv("AWS_EC2_METADATA_DISABLED", "").lower() != "true":
        endpoint = os.getenv("AWS_EC2_METADATA_SERVICE_ENDPOINT", "").rstrip("/") or None
        direct = urllib3.PoolManager(timeout=METADATA_SECONDS, retries=False)
        chain.append(providers.IamAwsProvider(custom_endpoint=endpoint, http_client=direct))
    for provider in chain:
        with suppress(ValueError, urllib3.exceptions.HTTPError):
            provider.retrieve()
            return provider
    return None


def _connections(endpoint: str) -> urllib3.PoolManager:
    address, trusted = urlsplit(endpoint), None
    if address.scheme == "https":
        trusted = ssl.create_default_context()  # The system's store, or SSL_CERT_FILE.
        trusted.load_verify_locations(os.getenv("AWS_CA_BUNDLE") or certifi.where())
    retries = urllib3.Retry(2, backoff_factor=0.2, status_forcelist=(500, 502, 503, 504))
    options: dict[str, Any] = {"timeout": TIMEOUT_SECONDS, "maxsize": 10, "retries": retries}
    proxy = None if proxy_bypass(address.netloc) else getproxies().get(address.scheme)
    if not proxy:
        return urllib3.PoolManager(ssl_context=trusted, **options)
    url = urllib3.util.parse_url(proxy if "://" in proxy else f"http://{proxy}")
    login = urllib3.make_headers(proxy_basic_auth=url.auth and unquote(url.auth))
    return urllib3.ProxyManager(
        url._replace(auth=None).url, proxy_headers=login, ssl_context=trusted, **options
    )
