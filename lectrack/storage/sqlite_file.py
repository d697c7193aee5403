"""Checking a SQLite file."""

import sqlite3
from contextlib import closing
from pathlib import Path


def is_damaged(path: Path, options: str = "mode=rw") -> bool:
    """A file that is only locked, or missing, is not."""
    try:
        with closing(sqlite3.connect(f"{path.absolute().as_uri()}?{options}", uri=True)) as file:
            return bool(file.execute("PRAGMA quick_check(1)").fetchone() != ("ok",))
    except sqlite3.DatabaseError as error:
        return not isinstance(error, sqlite3.OperationalError)
