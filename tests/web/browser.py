"""Chromium, and a dashboard for it to visit."""

import threading
from contextlib import contextmanager

from lectrack.web.server import listen, make_server

FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@contextmanager
def dashboard(library):
    """The address of a server that runs in a thread."""
    server = make_server(library)
    with listen(library.archive.settings.model_copy(update={"web_port": 0})) as listener:
        address = f"http://127.0.0.1:{listener.getsockname()[1]}"
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            yield address
        finally:
            server.should_exit = True
            thread.join()
