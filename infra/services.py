"""PostgreSQL, PgBouncer, MinIO, SeaweedFS and a Prefect server as plain processes on loopback.

`make stack`, the service tests and the fault run all start theirs from here.
"""

import os
import secrets
import shutil
import signal
import socket
import subprocess
import sys
import time
import urllib.request
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

CONDA_ENV = Path(__file__).resolve().parents[1] / ".services" / "env"
START_SECONDS = 180
STOP_SECONDS = 30

_HOST = "127.0.0.1"
_given_ports: set[int] = set()


def free_port() -> int:
    """A port below those that the system hands to clients, so that it stays free over a restart."""
    while True:
        port = 20000 + secrets.randbelow(12000)
        with suppress(OSError), socket.create_server((_HOST, port)):
            if port not in _given_ports:
                _given_ports.add(port)
                return port


def program(name: str) -> Path | None:
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
    folders = [str(CONDA_ENV / "bin"), *map(str, debian), os.environ["PATH"], "/usr/sbin"]
    found = shutil.which(name, path=os.pathsep.join(folders))
    return Path(found) if found else None


def _required(name: str) -> str:
    if (path := program(name)) is None:
        raise RuntimeError(f"{name} is not installed; run `python -m infra.stack install`")
    return str(path)


def _unprivileged() -> str | None:
    """PostgreSQL and PgBouncer will not run as root."""
    return "nobody" if os.geteuid() == 0 else None


def _answers(url: str) -> bool:
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with suppress(OSError), direct.open(url, timeout=5):
        return True
    return False


class Service:
    """A server that keeps its data, password and log in `folder`. It can be stopped and started."""

    stop_signal = signal.SIGTERM
    health = ""

    def __init__(self, folder: Path, port: int | None = None) -> None:
        self.folder, self.port = folder, port or free_port()
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        secret = folder / "password"
        if not secret.exists():
            secret.write_text(secrets.token_hex(16))
        self.password = secret.read_text()
        self.url = f"http://{_HOST}:{self.port}"
        self._process: subprocess.Popen[bytes] | None = None

    @property
    def settings(self) -> dict[str, str]:
        """The variables that point lectrack at it."""
        raise NotImplementedError

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *error: object) -> None:
        self.stop()

    def start(self) -> None:
        process = self._process = self._launch()
        deadline = time.monotonic() + START_SECONDS
        while not self._ready():
            if process.poll() is not None or time.monotonic() > deadline:
                self.stop()
                log = (self.folder / "log").read_text()[-2000:]
                raise RuntimeError(f"{type(self).__name__} did not start:\n{log}")
            time.sleep(0.2)

    def stop(self, how: signal.Signals | None = None) -> None:
        process, self._process = self._process, None
        if process is not None:
            process.send_signal(how or self.stop_signal)
            with suppress(subprocess.TimeoutExpired):
                process.wait(STOP_SECONDS)
            process.kill()
            process.wait()

    def _launch(self) -> subprocess.Popen[bytes]:
        raise NotImplementedError

    def _run(
        self, *command: object, env: dict[str, str] | None = None, **options: Any
    ) -> subprocess.Popen[bytes]:
        with (self.folder / "log").open("a") as log:
            return subprocess.Popen(
                list(map(str, command)),
                env={**os.environ, **(env or {})},
                cwd=self.folder,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
                **options,
            )

    def _ready(self) -> bool:
        return _answers(self.url + self.health)


class Postgres(Service):
    stop_signal = signal.SIGINT

    @property
    def settings(self) -> dict[str, str]:
        return {"LECTRACK_DATABASE_URL": self.database("postgres")}

    def database(self, name: str) -> str:
        return f"postgresql://lectrack:{self.password}@{_HOST}:{self.port}/{name}"

    def _launch(self) -> subprocess.Popen[bytes]:
        if user := _unprivileged():
            shutil.chown(self.folder, user)
            shutil.chown(self.folder / "password", user)
        data = self.folder / "data"
        if not data.exists():
            login = ["-U", "lectrack", "--pwfile=password", "--auth=scram-sha-256"]
            self._run(_required("initdb"), data, *login, "-E", "UTF8", "-N", user=user).wait()
        address = ["-h", _HOST, "-p", self.port, "-k", ""]
        return self._run(_required("postgres"), "-D", data, *address, user=user)

    def _ready(self) -> bool:
        probe = [_required("pg_isready"), "-q", "-h", _HOST, "-p", str(self.port), "-U", "lectrack"]
        return subprocess.run(probe).returncode == 0


class PgBouncer(Service):
    """In transaction mode, in front of a PostgreSQL whose folder and login it shares."""

    stop_signal = signal.SIGKILL

    def __init__(self, server: Postgres) -> None:
        super().__init__(server.folder)
        self._server = server

    def database(self, name: str) -> str:
        return self._server.database(name).replace(f":{self._server.port}/", f":{self.port}/")

    def _launch(self) -> subprocess.Popen[bytes]:
        (self.folder / "users").write_text(f'"lectrack" "{self.password}"\n')
        (self.folder / "pgbouncer.ini").write_text(
            f"[databases]\n* = host={_HOST} port={self._server.port}\n"
            f"[pgbouncer]\nlisten_addr = {_HOST}\nlisten_port = {self.port}\nunix_socket_dir =\n"
            "auth_type = scram-sha-256\nauth_file = users\npool_mode = transaction\n"
            "server_idle_timeout = 1\nserver_round_robin = 1\n"
        )
        return self._run(_required("pgbouncer"), "pgbouncer.ini", user=_unprivileged())

    def _ready(self) -> bool:
        with suppress(OSError), socket.create_connection((_HOST, self.port)):
            return True
        return False


class S3Service(Service):
    @property
    def settings(self) -> dict[str, str]:
        return {
            "LECTRACK_STORE_URL": "s3://lectrack",
            "LECTRACK_S3_ENDPOINT": self.url,
            "LECTRACK_S3_ACCESS_KEY": "lectrack",
            "LECTRACK_S3_SECRET_KEY": self.password,
        }


class Minio(S3Service):
    health = "/minio/health/cluster"

    def _launch(self) -> subprocess.Popen[bytes]:
        env = {"MINIO_ROOT_USER": "lectrack", "MINIO_ROOT_PASSWORD": self.password}
        env |= {"MINIO_BROWSER": "off", "MINIO_UPDATE": "off", "MINIO_CI_CD": "on"}
        options = ["--address", f"{_HOST}:{self.port}", "--certs-dir", "certs", "--quiet"]
        return self._run(_required("minio"), "server", "data", *options, env=env)


class Seaweed(S3Service):
    health = "/healthz"
    stop_signal = signal.SIGKILL

    def _launch(self) -> subprocess.Popen[bytes]:
        self._master = free_port()
        inner = ["volume.port", "filer.port"]
        ports = [*inner, *(f"{name}.grpc" for name in [*inner, "master.port", "s3.port"])]
        return self._run(
            *[_required("weed"), "server", f"-dir={self.folder}", f"-ip={_HOST}"],
            *["-s3", f"-s3.port={self.port}", "-s3.port.iceberg=0", f"-master.port={self._master}"],
            *["-master.volumeSizeLimitMB=64", "-volume.max=200", "-volume.minFreeSpace=10MiB"],
            *(f"-{name}={free_port()}" for name in ports),
            env={"AWS_ACCESS_KEY_ID": "lectrack", "AWS_SECRET_ACCESS_KEY": self.password},
        )

    def _ready(self) -> bool:
        """S3 answers long before the master has a volume to write to."""
        return super()._ready() and _answers(f"http://{_HOST}:{self._master}/dir/assign")


class PrefectServer(Service):
    """It keeps its own state in SQLite, which is enough for one machine."""

    health = "/api/health"

    @property
    def settings(self) -> dict[str, str]:
        return {
            "PREFECT_API_URL": f"{self.url}/api",
            "PREFECT_API_AUTH_STRING": f"lectrack:{self.password}",
        }

    def _launch(self) -> subprocess.Popen[bytes]:
        env = self.settings | {
            "PREFECT_HOME": str(self.folder),
            "PREFECT_SERVER_API_AUTH_STRING": f"lectrack:{self.password}",
            "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
            "PREFECT_UI_STATIC_DIRECTORY": str(self.folder / "ui"),
            "DO_NOT_TRACK": "1",
        }
        address = ["--host", _HOST, "--port", self.port]
        return self._run(sys.executable, "-m", "prefect", "server", "start", *address, env=env)
