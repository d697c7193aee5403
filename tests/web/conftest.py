import shutil

import pytest
from playwright.sync_api import sync_playwright

from lectrack.web.background import BackgroundJobs
from tests.queries.lectures import library, walker_video  # noqa: F401
from tests.storage.servers import archive  # noqa: F401
from tests.web.browser import FLAGS, dashboard
from tests.web.clients import session_cookie, signed_in


@pytest.fixture
def started(monkeypatch):
    """Counts the calls for a worker, and starts none."""
    calls = []
    monkeypatch.setattr(BackgroundJobs, "work", lambda self: calls.append(self))
    return calls


@pytest.fixture
def client(library, started):  # noqa: F811
    with signed_in(library) as opened:
        yield opened


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=FLAGS)


@pytest.fixture
def page(browser, library):  # noqa: F811
    """Fails the test if a script throws, the policy is broken or another host is asked."""
    faults = []
    with dashboard(library) as address, browser.new_context(base_url=address) as context:
        context.add_cookies([session_cookie(library, address)])
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.on(
            "console", lambda said: "Content Security" in said.text and faults.append(said.text)
        )
        page.on("request", lambda asked: asked.url.startswith(address) or faults.append(asked.url))
        yield page
    assert faults == []
