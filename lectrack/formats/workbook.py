"""Excel workbooks, as the lines that their first sheet would have in CSV."""

import warnings
import zipfile
from contextlib import closing
from datetime import datetime, time, timedelta
from pathlib import Path

from lectrack.errors import InputError, first_line

UNPACKED_FACTOR = 10
"""XML takes this many times the bytes of the same table in CSV."""
MAX_CELLS = 10_000_000


def is_workbook(path: Path) -> bool:
    if path.suffix.lower() in (".xls", ".ods", ".numbers"):
        raise InputError(f"{path}: cannot be read; save it as .xlsx or CSV")
    return path.suffix.lower() in (".xlsx", ".xlsm")


def read_sheet(path: Path, max_bytes: int) -> list[str]:
    """A line for each row, so that a message's line is the row's number."""
    from openpyxl import load_workbook

    too_large = InputError(f"{path}: unpacks to more than the limit; save it as CSV")
    lines, cells = [], 0
    try:
        with zipfile.ZipFile(path) as parts:
            if sum(part.file_size for part in parts.infolist()) > UNPACKED_FACTOR * max_bytes:
                raise too_large
        with (
            warnings.catch_warnings(action="ignore"),
            closing(load_workbook(path, read_only=True, data_only=True)) as book,
        ):
            sheet = next(it for it in book.worksheets if it.sheet_state == "visible")
            sheet.reset_dimensions()
            for row in sheet.iter_rows(values_only=True):
                if (cells := cells + len(row) + 1) > MAX_CELLS:
                    raise too_large
                lines.append(
                    ";".join('"' + _text(it).replace('"', '""') + '"' for it in row) + ";\n"
                )
    except InputError:
        raise
    except Exception as error:  # A damaged workbook can fail in any way.
        raise InputError(
            f"{path}: not a readable workbook ({first_line(error)}); save it again"
        ) from None
    return lines


def _text(value: object) -> str:
    if isinstance(value, datetime | time | timedelta):  # Excel's 09:15 can be 09:14:59.999.
        if isinstance(value, time):
            value = datetime.combine(datetime.min, value) - datetime.min
        return str(value + timedelta(seconds=0.5)).partition(".")[0]
    return "" if value is None else " ".join(str(value).split())
