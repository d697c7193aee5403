"""Signing in and out in a browser, against an OpenID Connect provider on loopback."""

import asyncio
import ssl
import subprocess
import threading
from contextlib import contextmanager, suppress
from datetime import timedelta
from operator import attrgetter

import pytest
from authlib.oauth2 import OAuth2Request
from oidc_provider_mock import User, run_server_in_thread
from oidc_provider_mock._app import OpenIDCode
from playwright.sync_api import expect
from sqlmodel import update

from infra.services import free_port
from lectrack.queries import Library
from lectrack.queries.privacy import Privacy
from lectrack.settings import load_settings
from lectrack.storage.tables import Credential, utc_now
from lectrack.web.identity import COOKIE
from tests.web.browser import dashboard, shows_frame

pytestmark = [pytest.mark.browser, pytest.mark.filterwarnings("ignore::DeprecationWarning")]

USERS = {
    "teacher": {"email": "teacher@example.edu", "groups": ["faculty"], "name": "ada"},
    "admin": {"email": "Admin@example.edu"},
    "unverified": {"email": "admin@example.edu", "email_verified": False},
    "stranger": {"email": "stranger@example.edu", "name": "Ada"},
}
ACCESS = [
    {"user": "admin@example.edu", "role": "administrator"},
    {"group": "faculty", "role": "teacher"},
]
PASSWORD = "a long password"


@pytest.fixture
def issuer(monkeypatch):
    monkeypatch.setenv("AUTHLIB_INSECURE_TRANSPORT", "1")
    for name in ("redirect_uri", "data"):  # The provider uses names that Authlib has since moved.
        moved = property(attrgetter(f"payload.{name}"))
        monkeypatch.setattr(OAuth2Request, name, moved, raising=False)
    users = [User(sub=name, claims=claims) for name, claims in USERS.items()]
    with run_server_in_thread(require_nonce=True, user_claims=users) as server:
        yield f"http://localhost:{server.server_port}"


@contextmanager
def tls_proxy(folder, port, target):
    """It ends TLS and passes the bytes on, as a reverse proxy does."""
    key, certificate = folder / "key.pem", folder / "certificate.pem"
    request = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=localhost"]
    subprocess.run([*request, "-keyout", key, "-out", certificate], check=True, capture_output=True)
    context, loop = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), asyncio.new_event_loop()
    context.load_cert_chain(certificate, key)

    async def pump(reader, writer):
        with suppress(OSError):
            while data := await reader.read(1 << 16):
                writer.write(data)
        writer.transport.abort()

    async def relay(reader, writer):
        inner = await asyncio.open_connection("127.0.0.1", target)
        await asyncio.gather(pump(reader, inner[1]), pump(inner[0], writer))

    threading.Thread(target=loop.run_forever, daemon=True).start()
    starting = asyncio.start_server(relay, "127.0.0.1", port, ssl=context)
    server = asyncio.run_coroutine_threadsafe(starting, loop).result()
    try:
        yield
    finally:
        loop.call_soon_threadsafe(server.close)


@pytest.fixture
def page(request, browser, library, issuer, started, tmp_path):
    port, front = free_port(), free_port()
    tls = getattr(request, "param", "plain") == "tls"
    address = f"https://localhost:{front}" if tls else f"http://127.0.0.1:{port}"
    settings = load_settings(
        oidc_issuer=issuer,
        oidc_client_id="lectrack",
        oidc_client_secret="secret",
        oidc_teacher_claim="name",
        access=ACCESS,
        web_url=address,
        web_password=PASSWORD,
    )
    with (
        Library(settings) as served,
        dashboard(served, port),
        tls_proxy(tmp_path, front, port),
        browser.new_context(base_url=address, ignore_https_errors=True) as context,
    ):
        # The provider's form would load a style sheet from elsewhere.
        context.route(
            lambda url: not url.startswith((address, issuer)), lambda route: route.abort()
        )
        yield context.new_page()


def sign_in(page, user, path="/"):
    page.goto(path)
    page.get_by_role("button", name=f"Authorize as {user}", exact=True).first.click()


@pytest.mark.parametrize("page", ["plain", "tls"], indirect=True)
def test_a_teacher_signs_in_sees_only_their_own_and_signs_out(page):
    sign_in(page, "teacher", "/lectures/a")
    shows_frame(page, 0)
    (cookie,) = [it for it in page.context.cookies() if it["name"] == COOKIE]
    assert (cookie["httpOnly"], cookie["secure"]) == (True, page.url.startswith("https"))
    page.get_by_role("link", name="Library").click()
    expect(page.locator("tbody a")).to_have_text(["a.mp4"])

    page.get_by_role("button", name="Sign out").click()
    page.get_by_role("button", name="End session").click()
    expect(page.get_by_role("heading", name="You are not signed in")).to_be_visible()
    page.context.add_cookies([cookie])
    assert page.request.get("/api/videos").status == 401


@pytest.mark.parametrize("user", ["stranger", "unverified"])
def test_somebody_with_no_role_sees_nothing(page, user):
    sign_in(page, user)
    expect(page.get_by_text("has no role here")).to_be_visible()
    assert page.request.get("/api/videos").status == 403


def test_an_expired_session_is_refused(page, library):
    sign_in(page, "admin", "/sign-in?next=//elsewhere.test")
    expect(page.get_by_role("heading", name="Overview")).to_be_visible()
    with library.archive.catalog.write() as session:
        session.exec(update(Credential).values(expires_at=utc_now() - timedelta(seconds=1)))
    assert page.request.get("/api/videos").status == 401
    page.reload()
    expect(page.get_by_role("heading", name="Authorize Client")).to_be_visible()


def test_a_token_for_another_audience_is_refused(page, issuer, monkeypatch):
    claims = {"iss": issuer, "aud": "another-client"}
    monkeypatch.setattr(OpenIDCode, "get_client_claims", lambda *_: claims)
    sign_in(page, "admin")
    expect(page.get_by_text("The sign-in was refused")).to_be_visible()
    assert page.request.get("/api/videos").status == 401


def test_a_callback_that_this_browser_did_not_ask_for_is_refused(page):
    assert page.goto("/sign-in/callback?code=a&state=b").status == 403


def test_the_password_stays_the_administrators(page):
    assert page.request.get("/sign-in/password").status == 401
    page.request.get("/sign-in/password", headers={"Authorization": f"Bearer {PASSWORD}"})
    page.goto("/")
    expect(page.get_by_role("heading", name="Overview")).to_be_visible()


def test_a_teacher_opts_out(page, library):
    sign_in(page, "teacher", "/privacy")
    page.get_by_role("button", name="Stop tracking me").click()
    expect(page.get_by_role("dialog")).to_contain_text("the results of 1 lecture")
    assert library.select().count() == 4
    page.get_by_role("button", name="Delete and exclude").click()
    expect(page.locator("#log")).to_contain_text("Excluded the teacher ada")
    assert (library.select().count(), library.names("teacher")) == (3, ["Bo"])
    page.get_by_role("button", name="Lift").click()
    expect(page.locator("#listed li")).to_have_count(0)
    assert not Privacy(library).listed()
