"""Chromium, and a dashboard for it to visit, and what tests do there."""

import io
import threading
from contextlib import contextmanager

import numpy as np
from PIL import Image
from playwright.sync_api import expect

from lectrack.geometry import iou
from lectrack.web.server import listen, make_server
from tests.flows.lectures import wait_for
from tests.queries.lectures import TEACHER
from tests.storage.rows import job_of

FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@contextmanager
def dashboard(library, port=0):
    """The address of a server that runs in a thread."""
    server = make_server(library)
    with listen(library.archive.settings.model_copy(update={"web_port": port})) as listener:
        address = f"http://127.0.0.1:{listener.getsockname()[1]}"
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            yield address
        finally:
            server.should_exit = True
            thread.join()


PATIENCE_MS = 30_000
expect.set_options(timeout=PATIENCE_MS)


def shows_frame(page, frame):
    expect(page.locator("#box")).to_have_attribute("data-frame", str(frame))


def expect_box_on_the_teacher(page):
    """Compares the box with the red block that the browser really paints."""
    picture = page.locator("#picture")
    picture.evaluate("svg => svg.style.opacity = 0")

    def overlap():
        pixels = np.asarray(Image.open(io.BytesIO(picture.screenshot())).convert("RGB"), int)
        ys, xs = np.nonzero(abs(pixels - TEACHER).max(axis=2) < 30)
        corner = picture.bounding_box()
        drawn = page.locator("#box").evaluate("box => box.getBoundingClientRect()")
        box = drawn["x"] - corner["x"], drawn["y"] - corner["y"], drawn["width"], drawn["height"]
        return len(xs) and iou((xs.min(), ys.min(), np.ptp(xs), np.ptp(ys)), box)

    wait_for(lambda: overlap() > 0.8, seconds=PATIENCE_MS / 1000)


def click_at(page, selector, x, y):
    """At fractions of an SVG's view box."""
    script = """(svg, [x, y]) => {
        const { width, height } = svg.viewBox.baseVal;
        const point = new DOMPoint(x * width, y * height).matrixTransform(svg.getScreenCTM());
        return [point.x, point.y];
    }"""
    page.locator(selector).scroll_into_view_if_needed()
    page.mouse.click(*page.locator(selector).evaluate(script, [x, y]))


def wait_until_tracked(library, video_id):
    job = wait_for(lambda: (j := job_of(library.archive, video_id)).finished_at and j, seconds=600)
    assert (job.state, job.cause) == ("done", None)
