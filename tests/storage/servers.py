"""Fixtures for real servers, and for an archive on each kind of catalog and store."""

import tempfile
from contextlib import contextmanager
from pathlib import Path
from uuid import uuid4

import pytest

from infra import services
from lectrack.settings import load_settings
from lectrack.storage.archive import Archive


@contextmanager
def running(kind):
    """Not under pytest's own folder, which PostgreSQL's user may not enter."""
    with tempfile.TemporaryDirectory() as folder, kind(Path(folder)) as service:
        yield service


@pytest.fixture(scope="session")
def postgres():
    with running(services.Postgres) as service:
        yield service


@pytest.fixture(scope="session")
def pgbouncer(postgres):
    with services.PgBouncer(postgres) as service:
        yield service


@pytest.fixture(scope="session")
def minio():
    with running(services.Minio) as service:
        yield service


@pytest.fixture(scope="session")
def seaweed():
    with running(services.Seaweed) as service:
        yield service


def on(name):
    return pytest.param(name, marks=pytest.mark.services)


def new_database(server, options=""):
    import psycopg

    name = f"test_{uuid4().hex}"
    with psycopg.connect(server.database("postgres"), autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name} {options}")
    return name


@pytest.fixture(params=["sqlite", on("postgres"), on("pgbouncer")])
def any_catalog(request, monkeypatch):
    if request.param != "sqlite":
        name = new_database(request.getfixturevalue("postgres"))
        url = request.getfixturevalue(request.param).database(name)
        monkeypatch.setenv("LECTRACK_DATABASE_URL", url)


@pytest.fixture(params=["folder", on("minio"), on("seaweed")])
def any_store(request, monkeypatch):
    if request.param != "folder":
        for name, value in request.getfixturevalue(request.param).settings.items():
            monkeypatch.setenv(name, value)
        monkeypatch.setenv("LECTRACK_STORE_URL", f"s3://lectrack/{uuid4().hex}")


@pytest.fixture
def archive(request):
    """On SQLite and a folder, unless the test also asks for `any_catalog` or `any_store`."""
    for name in {"any_catalog", "any_store"}.intersection(request.fixturenames):
        request.getfixturevalue(name)
    with Archive(load_settings(backoff_seconds=0)) as opened:
        yield opened
