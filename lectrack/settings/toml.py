"""Reading users' TOML files, and saying in one line what is wrong with them."""

import tomllib
from collections.abc import Iterable
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from lectrack.errors import InputError

MAX_BYTES = 4_000_000


def read_toml(path: Path) -> dict[str, Any]:
    if not path.is_file():
        raise InputError(f"{path}: no such file")
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path}: larger than the limit of {MAX_BYTES // 10**6} MB")
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}, line {line}: not UTF-8 text; save it as UTF-8") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: not valid TOML: {error}") from None


def suggestion(name: str, known: Iterable[str], prefix: str = "") -> str:
    """The end of a message about an unknown name: the likeliest known one, if any is close."""
    names = list(known)
    close = get_close_matches(name, names, 1) or [each for each in names if name in each]
    return f"; did you mean {prefix}{close[0]}?" if close else ""


def first_fault(error: ValidationError) -> tuple[str, str]:
    """The dotted name of a faulty value, and its fault. The value may be secret, so is left out."""
    fault = error.errors()[0]
    problem = fault["msg"].removeprefix("Value error, ").replace("Input should", "should")
    if fault["type"].startswith("date_"):
        problem = "should be a date such as 2024-03-04"
    return ".".join(map(str, fault["loc"])), " ".join(problem.split())
