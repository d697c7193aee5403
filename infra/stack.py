"""The services of the compose file, without Docker: `python -m infra.stack [install]`."""

import os
import shlex
import shutil
import signal
import subprocess
import sys
from contextlib import ExitStack, suppress
from pathlib import Path

from infra.services import CONDA_ENV, Minio, Postgres, PrefectServer, program

STATE = CONDA_ENV.parent
PORTS = {Postgres: 8471, Minio: 8472, PrefectServer: 4200}


def install() -> None:
    """Install what is missing: PostgreSQL from Debian, MinIO and SeaweedFS from conda-forge."""
    if not program("initdb"):
        if not shutil.which("apt-get"):
            sys.exit("Install PostgreSQL, and put its initdb on the PATH.")
        apt = ["env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq"]
        apt = apt if os.geteuid() == 0 else ["sudo", *apt]
        subprocess.run([*apt, "update"], check=True)
        subprocess.run([*apt, "install", "--no-install-recommends", "postgresql"], check=True)
    if not (program("minio") and program("weed")):
        if not shutil.which("micromamba"):
            sys.exit("Install micromamba, or put minio and weed (SeaweedFS) on the PATH.")
        create = ["micromamba", "create", "-qy", "-p", str(CONDA_ENV), "-c", "conda-forge"]
        subprocess.run([*create, "minio-server", "seaweedfs"], check=True)


def run() -> None:
    """Start the servers, a worker and the dashboard, and stop them all on Ctrl-C."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt), ExitStack() as running:
        settings = {"LECTRACK_HOME": str(STATE / "home")}
        for kind, port in PORTS.items():
            print(f"Starting {kind.__name__} on 127.0.0.1:{port}", flush=True)
            settings |= running.enter_context(kind(STATE / kind.__name__.lower(), port)).settings
        exports = STATE / "stack.env"
        exports.touch(mode=0o600)
        exports.write_text("".join(f"export {k}={shlex.quote(v)}\n" for k, v in settings.items()))
        for command in ("worker", "serve"):
            lectrack = [Path(sys.executable).with_name("lectrack"), command]
            process = subprocess.Popen(lectrack, env=os.environ | settings, start_new_session=True)
            running.callback(process.wait)
            running.callback(process.terminate)
        print(f"In another shell: source {exports} && lectrack schedule FOLDER", flush=True)
        signal.pause()


if __name__ == "__main__":
    install()
    if sys.argv[1:] != ["install"]:
        run()
