"""Tells one file of weights from another, without torch."""

import hashlib
from functools import lru_cache
from pathlib import Path

from lectrack.errors import ModelError


def fingerprint(*paths: Path) -> str:
    """Of the content of some files, and of the files in some folders."""
    try:
        files = [file for path in paths for file in sorted(path.rglob("*")) or [path]]
        return _digest(*((f, f.stat().st_ctime_ns) for f in files if not f.is_dir()))
    except OSError as error:
        raise ModelError(f"cannot read the weights in {error.filename}: {error.strerror}") from None


@lru_cache(maxsize=16)
def _digest(*stamped: tuple[Path, int]) -> str:
    digest = hashlib.sha256()
    for path, _ in stamped:
        with path.open("rb") as file:
            hashlib.file_digest(file, lambda: digest)
    return digest.hexdigest()[:12]
