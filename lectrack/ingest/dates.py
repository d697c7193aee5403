"""Recording times as people and spreadsheets spell them."""

import re
import warnings
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime, timedelta, tzinfo

from dateutil import parser

from lectrack.errors import InputError

YEARS = range(1970, 2101)
MAX_LENGTH = 60

_SPREADSHEET_EPOCH = datetime(1899, 12, 30)
_SERIAL = re.compile(r"\d{5}([.,]\d+)?")
_DAY_FRACTION = re.compile(r"0[.,]\d{3,}|0[.,]\d?5")
_DAY_AND_MONTH = re.compile(r"(?<![\d/.:-])(\d\d?)([/.-]) ?(\d\d?)\2 ?(\d{4}|\d\d)(?![\d:])")
_CLOCK = re.compile(r"(?<![\d/.:-])(\d\d?)[.h](\d\d)(?:\.(\d\d))?(?= ?([ap]m)?$)", re.IGNORECASE)
_RANGE = re.compile(
    r"(?:^|(?<=[ T]))(?P<start>(?P<hour>\d\d?)(?:[:.h]?(?P<minute>\d\d)(?P<second>:\d\d)?)?)"
    r" ?(?P<half>[ap]\.?m\.?)? ?(?P<dash>[-‐‑–—−]|to) ?"
    r"(?P<end>(?P<end_hour>\d\d?)(?:[:.h]?(?P<end_minute>\d\d)(?::\d\d)?)?)"
    r" ?(?P<end_half>[ap]\.?m\.?)?$",
    re.IGNORECASE,
)
_OFFSET = re.compile(r"(0\d|1[0-2])(:?[03]0)?")
LONGEST_CLASS_HOURS = 4


def day_comes_first(dates: Iterable[str]) -> bool | None:
    """The order that a whole column's dates show, if they show one and only one."""
    numbers = [match for date in dates if (match := _DAY_AND_MONTH.search(date))]
    day_first = any(int(match[1]) > 12 for match in numbers)
    month_first = any(int(match[3]) > 12 for match in numbers)
    return None if day_first == month_first else day_first


def parse_time(date: str, clock: str, day_first: bool | None, zone: tzinfo | None) -> datetime:
    """A date and a time of day (which `date` may hold instead), on the classroom's clock."""
    shown = f"{date} {clock}".strip()
    if len(shown) > MAX_LENGTH:
        raise InputError(f"{shown[:MAX_LENGTH]!r}… is not a date")
    try:
        date, clock = _start_of_range(date), _start_of_range(clock, alone=True)
        text = f"{_plain_date(date, day_first)} {_plain_clock(clock)}".strip()
        if clock:  # A spreadsheet's date column often carries a midnight.
            text = re.sub(r"[ T](00?:00(:00)?|12:00(:00)? AM)(?= \S)", "", text, count=1)
        time, whole = _parse(text)
        if time.tzinfo is not None:
            time = time.astimezone(zone).replace(tzinfo=None)
    except parser.UnknownTimezoneWarning:
        raise InputError(f"{shown!r} has an unknown time zone; write it as +01:00") from None
    except ValueError, ArithmeticError:
        raise InputError(f"{shown!r} is not a date; write it as 2024-02-01 09:15") from None
    if not whole or time.year not in YEARS:
        raise InputError(f"{shown!r} lacks a day, month or year; write it as 2024-02-01 09:15")
    return time.replace(microsecond=0)


def _start_of_range(text: str, alone: bool = False) -> str:
    """The text less the end of a range such as 14:00-16:00. A UTC offset is no such end.

    Unless the text is a time of day `alone`, the range follows a date.
    """
    if not (match := _RANGE.search(text)) or not (
        alone or (match.start() and match["minute"]) or match["end_half"]
    ):
        return text
    start, end = (
        int(match[f"{it}hour"]) + int(match[f"{it}minute"] or 0) / 60 for it in ("", "end_")
    )
    if match["dash"] == "-" and _OFFSET.fullmatch(match["end"]) and not match["end_half"]:
        if match["second"] or text[: match.start()].endswith("T"):
            return text
        if end <= start and not match["half"]:
            if (end - start) % (12 if start < 13 else 24) > LONGEST_CLASS_HOURS:
                return text
            raise InputError(
                f"{match[0]!r} could be a range or have a UTC offset; "
                "write the start alone, or give it seconds before an offset"
            )
    half = match["half"] or ""
    if not half and match["end_half"] and start < 13:
        afternoon = match["end_half"].lower().startswith("p") == (start % 12 <= end % 12)
        half = "pm" if afternoon else "am"
    clock = f"{match['hour']}:{match['minute'] or '00'}{match['second'] or ''} {half}"
    return text[: match.start()] + clock.strip()


def _parse(text: str) -> tuple[datetime, bool]:
    """The time, and whether the text gave all of its date."""
    with suppress(ValueError):
        return datetime.fromisoformat(text), True
    with warnings.catch_warnings(action="error"):
        time = parser.parse(text, default=datetime(1, 1, 1))
        return time, parser.parse(text, default=datetime(2, 3, 3)).date() == time.date()


def _plain_date(date: str, day_first: bool | None) -> str:
    """The same text, with the date in ISO order if it was only numbers."""
    if _SERIAL.fullmatch(date):
        return str(_SPREADSHEET_EPOCH + _days(date))
    if re.fullmatch(r"\d{6}", date):
        raise ValueError
    if not (match := _DAY_AND_MONTH.search(date)):
        start, _, clock = date.partition(" ")
        return f"{start} {_plain_clock(clock)}".strip()
    first, separator, second, year = int(match[1]), match[2], int(match[3]), int(match[4])
    if day_first is None:
        if separator != "." and first != second and max(first, second) <= 12:
            raise InputError(
                f"{match[0]!r} could have its day or its month first; "
                "set day_first to true or false, or write dates as 2024-02-01"
            )
        day_first = second <= 12
    day, month = (first, second) if day_first else (second, first)
    year += 0 if year >= 100 else 1900 if year >= YEARS.start % 100 else 2000
    iso = datetime(year, month, day).date()
    return f"{date[: match.start()]}{iso} {_plain_clock(date[match.end() :].strip())}".strip()


def _plain_clock(clock: str) -> str:
    if _DAY_FRACTION.fullmatch(clock):
        return str((_SPREADSHEET_EPOCH + _days(clock)).time())
    if re.fullmatch(r"\d{3,4}|\d{6}", clock):
        return ":".join(re.findall("..", clock.zfill(4)))
    if re.fullmatch(r"\d\d?", clock):
        return f"{clock}:00"
    return _CLOCK.sub(lambda match: f"{match[1]}:{match[2]}:{match[3] or '00'}", clock)


def _days(number: str) -> timedelta:
    return timedelta(seconds=round(float(number.replace(",", ".")) * 24 * 3600))
