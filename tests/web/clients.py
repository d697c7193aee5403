"""Clients of the HTTP API."""

from uuid import uuid4

from fastapi.testclient import TestClient

from lectrack.settings.web import Grant
from lectrack.storage.credentials import create_token, issue
from lectrack.web.app import create_app
from lectrack.web.identity import COOKIE

ADDRESS = "http://127.0.0.1:8470"


def bearer(library, role="administrator", name=None, **grant):
    token = create_token(library.archive.catalog, name or uuid4().hex, Grant(role=role, **grant))
    return {"Authorization": f"Bearer {token}"}


def signed_in(library, role="administrator", **grant):
    return TestClient(create_app(library), ADDRESS, headers=bearer(library, role, **grant))


def session_cookie(library, address):
    """That of somebody who has followed the printed link."""
    secret = issue(library.archive.catalog, "link", "administrator (link)", {}, None)
    return {"name": COOKIE, "value": secret, "url": address}
