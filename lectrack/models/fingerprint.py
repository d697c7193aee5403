"""Tells one file of weights from another, without torch."""

import hashlib
from pathlib import Path

from lectrack.errors import ModelError


def fingerprint(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()[:12]
    except OSError as error:
        raise ModelError(f"cannot read the weights in {path}: {error.strerror}") from error
