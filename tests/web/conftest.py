import pytest
from fastapi.testclient import TestClient

from lectrack.web.app import create_app
from lectrack.web.background import BackgroundJobs
from tests.queries.lectures import library, walker_video  # noqa: F401
from tests.storage.servers import archive  # noqa: F401


@pytest.fixture
def started(monkeypatch):
    """Counts the calls for a worker, and starts none."""
    calls = []
    monkeypatch.setattr(BackgroundJobs, "work", lambda self: calls.append(self))
    return calls


@pytest.fixture
def client(library, started):  # noqa: F811
    with TestClient(create_app(library), "http://127.0.0.1:8470") as opened:
        yield opened
