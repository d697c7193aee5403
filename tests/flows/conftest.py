import json
import os
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from unittest import mock

import pytest

from lectrack.flows.connection import connected
from lectrack.settings import Settings
from tests.flows.lectures import SCRIPTED
from tests.storage.servers import archive  # noqa: F401


@pytest.fixture(scope="module")
def prefect(tmp_path_factory):
    """A client of one temporary server, which the module's flows take for the user's own."""
    with mock.patch.dict(os.environ):
        os.environ.pop("PREFECT_API_URL", None)
        with connected(Settings(home=tmp_path_factory.mktemp("prefect"))):
            from prefect import get_client

            lasting = mock.patch("lectrack.flows.forgetting.has_temporary_server", lambda: False)
            with lasting, get_client(sync_client=True) as client:
                yield client


@pytest.fixture
def scripted(monkeypatch):
    """Recordings are scripts, and a failed job is due again at once."""
    for name, value in (SCRIPTED | {"LECTRACK_BACKOFF_SECONDS": "0"}).items():
        monkeypatch.setenv(name, value)


@pytest.fixture
def run(capsys, monkeypatch):
    """Runs a command in this process, and gives its exit status, output and errors."""
    from lectrack.cli import main

    def command(*arguments):
        monkeypatch.setattr("sys.argv", ["lectrack", *map(str, arguments)])
        with pytest.raises(SystemExit) as exit:
            main()
        return exit.value.code or 0, *capsys.readouterr()

    return command


@pytest.fixture
def notifications(monkeypatch):
    received = []

    class Hook(BaseHTTPRequestHandler):
        def do_POST(self):
            received.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(200)
            self.end_headers()

        def log_message(self, *arguments):
            pass

    with HTTPServer(("127.0.0.1", 0), Hook) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        monkeypatch.setenv("LECTRACK_NOTIFY_URL", f"json://127.0.0.1:{server.server_port}")
        yield received
        server.shutdown()
