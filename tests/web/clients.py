"""Clients of the HTTP API."""

from fastapi.testclient import TestClient

from lectrack.web.app import create_app


def signed_in(library):
    return TestClient(create_app(library), "http://127.0.0.1:8470")
