import pytest
from fastapi.testclient import TestClient
from typer.testing import CliRunner

from lectrack.cli import app as cli
from lectrack.errors import InputError
from lectrack.queries import Library
from lectrack.settings import load_settings
from lectrack.web.app import create_app
from lectrack.web.server import listen

PASSWORD = "zwölf Boxkämpfer"


@pytest.fixture
def locked():
    with Library(load_settings(web_password=PASSWORD, web_names="a.test, Lectures.test")) as opened:
        yield TestClient(create_app(opened), "http://lectures.test")


def test_only_loopback_names_are_answered_without_a_password(client):
    for host, status in {
        "localhost:9": 200,
        "[::1]:8470": 200,
        "rebound.test": 400,
        "localhost.rebound.test": 400,
        "127.0.0.1@rebound.test": 400,
        "192.0.2.1": 400,
        "": 400,
    }.items():
        assert client.get("/api/videos", headers={"Host": host}).status_code == status, host


def test_other_sites_can_link_here_and_do_nothing_else(client, started):
    for headers in (
        {"Origin": "http://other.test"},
        {"Origin": "http://127.0.0.1:9"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Mode": "no-cors"},
    ):
        assert client.post("/api/retry", headers=headers).status_code == 403
        assert client.get("/api/videos/a/video", headers=headers).status_code == 403
    assert not started
    link = {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Mode": "navigate"}
    assert client.get("/", headers=link).status_code == 200
    assert client.post("/api/retry", headers={"Origin": "http://127.0.0.1:8470"}).status_code == 204


def test_the_password_guards_all_but_health(locked):
    for path in ("/", "/api/videos", "/openapi.json"):
        assert locked.get(path).status_code == 401
        assert locked.get(path, auth=("anyone", PASSWORD)).status_code == 200
    for given in ("Basic !!", "Bearer ", "Bearer wrong", "Basic Og=="):
        assert locked.get("/", headers={"Authorization": given}).status_code == 401
    assert locked.get("/health").status_code == 200
    assert locked.get("/health", headers={"Host": "other.test"}).status_code == 400


def test_with_nothing_set_up_only_the_printed_link_lets_anybody_in(library):
    client = TestClient(app := create_app(library), "http://127.0.0.1:8470")
    assert [client.get(it).status_code for it in ("/api/videos", "/?token=", "/?token=guess")] == [
        401
    ] * 3
    assert "Open the link" in client.get("/", headers={"Accept": "text/html"}).text
    answer = client.get(f"/?token={app.state.identities.link_token}")
    assert (answer.status_code, answer.url.query, client.get("/api/videos").status_code) == (
        200,
        b"",
        200,
    )


def test_a_token_is_stored_hashed_and_ends_when_it_is_revoked(library):
    def run(line):
        return CliRunner().invoke(cli, line, catch_exceptions=False).stdout

    token = run("token create study --role researcher --course Physics").strip()
    client = TestClient(
        create_app(library), "http://127.0.0.1", headers={"Authorization": f"Bearer {token}"}
    )
    assert len(client.get("/api/videos").json()["rows"]) == 3
    assert "study: role researcher" in run("token list")
    assert not [
        it for it in library.archive.home.glob("catalog.db*") if token.encode() in it.read_bytes()
    ]
    with pytest.raises(InputError, match="needs courses"):
        run("token create other --role researcher")
    run("token revoke study")
    assert client.get("/api/videos").status_code == 401


def test_a_bearer_token():
    with Library(load_settings(web_password="0123456789")) as opened:
        client = TestClient(create_app(opened), "http://192.0.2.1")
        assert client.get("/", headers={"Authorization": "Bearer 0123456789"}).status_code == 200


@pytest.mark.parametrize(
    "flags",
    [{"web_host": "0.0.0.0"}, {"web_host": ""}, {"web_host": "::"}, {"web_names": "a.test"}],
)
def test_it_is_not_opened_to_others_without_a_password(flags):
    with pytest.raises(InputError, match="set LECTRACK_WEB_PASSWORD"):
        listen(load_settings(**flags))


def test_a_port_in_use_is_named():
    with listen(load_settings(web_port=0)) as first:
        host, port = first.getsockname()
        assert host == "127.0.0.1"
        with pytest.raises(InputError, match=f"cannot listen on 127.0.0.1:{port}: .*in use"):
            listen(load_settings(web_port=port))


def test_bodies_are_limited(client):
    assert client.put("/api/room?name=x", content=b" " * 1_000_001).status_code == 413
    assert client.put("/api/videos/a/truth", content=iter([b"1"])).status_code == 411
    huge = client.put("/api/videos/a/truth", headers={"Content-Length": "200000001"})
    assert huge.json() == {"detail": "larger than the limit of 200 MB"}


def test_every_answer_has_the_policy(client):
    for path in ("/", "/nothing", "/api/videos", "/static/page.js"):
        assert "default-src 'self'" in client.get(path).headers["Content-Security-Policy"]
