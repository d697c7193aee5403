"""The object store's contract, and that of reading recordings from a bucket."""

import hashlib
from concurrent.futures import ThreadPoolExecutor
from uuid import uuid4

import pytest

from infra.services import free_port
from lectrack.errors import InputError
from lectrack.ingest import recordings
from lectrack.settings import load_settings
from lectrack.storage.errors import MissingObject, Unavailable
from lectrack.storage.objects import open_store
from tests.storage.servers import on


@pytest.fixture
def store(archive, any_store):
    return archive.store


@pytest.mark.parametrize("data", [b"", b"track", bytes(range(256)) * 24_000], ids=len)
def test_what_is_put_can_be_got(store, data):
    store.put("videos/a/x", b"old")
    store.put("videos/a/x", data)
    assert store.get("videos/a/x") == data


def test_keys_are_those_below_the_folder_and_not_its_namesakes(store):
    keys = ["videos/a/runs/1/x", "videos/a/truth/Hörsaal 1+2 #3?.csv", "videos/ab/x"]
    for key in keys:
        store.put(key, b"")
    assert store.keys("videos/a") == keys[:2]
    assert store.keys("nothing") == []


def test_a_removed_object_is_missing_and_can_be_removed_again(store):
    store.put("videos/a/x", b"1")
    store.remove("videos/a/x")
    store.remove("videos/a/x")
    assert store.keys("videos") == []
    with pytest.raises(MissingObject):
        store.get("videos/a/x")


def test_a_reader_never_sees_part_of_an_object(store):
    versions = [bytes([n]) * 300_000 for n in range(8)]
    store.put("videos/a/x", versions[0])
    with ThreadPoolExecutor(1) as pool:
        writes = [pool.submit(store.put, "videos/a/x", data) for data in versions]
        while not writes[-1].done():
            assert store.get("videos/a/x") in versions
    assert store.get("videos/a/x") == versions[-1]


def test_a_folder_that_cannot_be_written_is_unavailable(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(Unavailable, match="Not a directory"):
        open_store(str(tmp_path / "file"), load_settings()).put("videos/a/x", b"")


def test_a_stopped_service_is_unavailable_and_its_keys_stay_secret():
    endpoint = f"http://127.0.0.1:{free_port()}"
    settings = load_settings(s3_endpoint=endpoint, s3_access_key="me", s3_secret_key="hush-hush")
    with pytest.raises(Unavailable, match="cannot reach") as caught:
        open_store("s3://results", settings).get("x")
    assert "hush" not in str(caught.value)


@pytest.mark.parametrize("url", ["s3://me:hush@127.0.0.1/bucket", "ftp://me:hush@127.0.0.1/x"])
def test_a_password_in_the_address_is_refused_and_not_repeated(url):
    with pytest.raises(InputError) as caught:
        open_store(url, load_settings())
    assert "hush" not in str(caught.value)


@pytest.mark.parametrize("service", [on("minio"), on("seaweed")])
def test_recordings_are_listed_and_read_from_a_bucket(service, request, monkeypatch):
    for name, value in request.getfixturevalue(service).settings.items():
        monkeypatch.setenv(name, value)
    settings, root, problems = load_settings(), f"s3://b{uuid4().hex}", []
    bucket = open_store(root, settings)
    for key in ["cs/Vorlesung ü+1.MP4", "cs/notes.txt", "cs/._a.mp4", "cs2/b.mp4"]:
        bucket.put(key, key.encode())
    (found,) = recordings.list_recordings([f"{root}/cs", "s3://no-such"], settings, problems.append)
    assert found.uri == f"{root}/cs/Vorlesung ü+1.MP4"
    assert len(problems) == 1
    assert "NoSuchBucket" in problems[0]
    expected = hashlib.sha256("cs/Vorlesung ü+1.MP4".encode()).hexdigest()
    assert recordings.digest(found.uri, settings) == expected
    assert recordings.look_up(found.uri, settings) == found
    bucket.put("cs/Vorlesung ü+1.MP4", b"other")
    assert recordings.look_up(found.uri, settings).stamp != found.stamp
    with pytest.raises(Unavailable, match="SignatureDoesNotMatch"):
        open_store(root, load_settings(s3_secret_key="wrong")).get("cs/notes.txt")
