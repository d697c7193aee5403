"""PostgreSQL, MinIO, a Prefect server and `lectrack worker`s, set up as an administrator would."""

import os
import subprocess
import tempfile
from contextlib import ExitStack, suppress
from pathlib import Path
from unittest import mock

import psutil

from infra.services import Minio, Postgres, PrefectServer, program
from lectrack.flows.connection import connected
from lectrack.settings import load_settings
from lectrack.storage.archive import Archive
from lectrack.storage.objects import open_store
from tests.flows.lectures import LECTRACK, lectrack

SOURCE = "s3://recordings"


class Cluster(ExitStack):
    """The catalog, the store and the workers' homes lie in `disk`, and the rest in `folder`."""

    def __init__(self, env=None, disk=None):
        super().__init__()
        self.env = {
            "LECTRACK_QUIET_SECONDS": "0",
            "PREFECT_WORKER_QUERY_SECONDS": "1",
            "PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL": "DEBUG",
            **(env or {}),
        }
        self.disk, self.workers = disk, {}

    def __enter__(self):
        with ExitStack() as stack:
            self.folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            self.folder.chmod(0o755)
            self.disk = self.disk or self.folder
            self.database = stack.enter_context(Postgres(self.disk / "postgres"))
            self.store = stack.enter_context(Minio(self.disk / "minio"))
            self.server = stack.enter_context(PrefectServer(self.folder / "prefect"))
            self.env |= self.database.settings | self.store.settings | self.server.settings
            self.env["LECTRACK_HOME"] = str(self.disk / "home")
            ours = {k[9:].lower(): v for k, v in self.env.items() if k.startswith("LECTRACK_")}
            self.archive = stack.enter_context(Archive(load_settings(**ours)))
            stack.enter_context(mock.patch.dict(os.environ, self.server.settings))
            stack.enter_context(connected(self.archive.settings))
            from prefect import get_client

            self.prefect = stack.enter_context(get_client(sync_client=True))
            stack.callback(lambda: [self.kill_worker(name) for name in list(self.workers)])
            self.push(stack.pop_all())
        return self

    def upload(self, name, data):
        open_store(SOURCE, self.archive.settings).put(name, data)

    def run(self, *arguments):
        result = lectrack(*arguments, env=self.env)
        assert result.returncode == 0, result.stderr
        return result.stdout

    def start_worker(self, name):
        with (self.folder / f"{name}.log").open("a") as log:
            command, env = [*LECTRACK, "worker"], os.environ | self.env
            self.workers[name] = psutil.Popen(
                command, env=env, stdout=log, stderr=subprocess.STDOUT
            )

    def kill_worker(self, name):
        """SIGKILL for the worker and all that it started, as when its machine loses power."""
        worker = self.workers.pop(name)
        with suppress(psutil.NoSuchProcess):
            worker.suspend()
            for process in [*worker.children(recursive=True), worker]:
                with suppress(psutil.NoSuchProcess):
                    process.kill()
        worker.wait()

    def worker_of(self, pid):
        """The name of the worker that started a process, if it is one of ours and lives."""
        with suppress(psutil.NoSuchProcess):
            parents = {parent.pid for parent in psutil.Process(pid).parents()}
            return next((name for name, w in self.workers.items() if w.pid in parents), None)
        return None

    def start_night(self):
        deployment = self.prefect.read_deployment_by_name("nightly/lectrack")
        return self.prefect.create_flow_run_from_deployment(deployment.id)

    def leaked_secrets(self):
        """Where the database's or the store's password shows: in logs, Prefect or the catalog."""
        dump = [program("pg_dump"), self.env["LECTRACK_DATABASE_URL"]]
        places = {"the catalog": subprocess.run(dump, capture_output=True, check=True).stdout}
        for path in [*self.folder.glob("*.log"), *self.server.folder.glob("prefect.db*")]:
            places[path.name] = path.read_bytes()
        secrets = [self.database.password.encode(), self.store.password.encode()]
        return [name for name, data in places.items() if any(s in data for s in secrets)]
