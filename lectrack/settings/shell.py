"""Commands to suggest to the user, which work as they are written."""

import os
import shlex
import shutil
import sys
from pathlib import Path

from lectrack.settings import Settings


def shell_command(settings: Settings, *arguments: object) -> str:
    """For any shell on this machine, with no environment activated. It names no secret."""
    program = Path(sys.executable).with_name("lectrack")
    on_path = shutil.which("lectrack") == str(program) or not program.exists()
    words = shlex.join(["lectrack" if on_path else str(program), *map(str, arguments)])
    given = {"HOME": os.getenv("LECTRACK_HOME") and settings.home, "CONFIG": settings.config_file}
    variables = (
        f"LECTRACK_{name}={shlex.quote(str(Path(path).absolute()))} "
        for name, path in given.items()
        if path
    )
    return "".join(variables) + words
