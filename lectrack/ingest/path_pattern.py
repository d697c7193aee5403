"""Patterns such as `{course}/{room}/{date}_{time}`, matched against the end of a path."""

import re
from difflib import get_close_matches
from pathlib import PurePath

from lectrack.errors import InputError

MAX_OPEN_FIELDS = 4
"""In one folder or file name. Each more multiplies the ways in which to try a match."""

_TEXT = "[^/]+?"
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_WEEKDAY = r"(?:mon|tue|wed|thu|fri|sat|sun)[a-z]{0,6}"
_FIELDS = {
    "course": _TEXT,
    "room": _TEXT,
    "teacher": _TEXT,
    "date": (
        r"\d{4}[-_./]?\d\d[-_./]?\d\d|\d\d?[-_.]\d\d?[-_.](?:\d{4}|\d\d)"
        rf"|(?:{_WEEKDAY}[, _-]+)?(?:\d\d?(?:st|nd|rd|th|\.)?[ _-]?{_MONTH}"
        rf"|{_MONTH}[ _-]?\d\d?(?:st|nd|rd|th)?)[, _-]+\d{{4}}"
    ),
    "time": (
        r"\d\d?(?:[-_.:]\d\d){0,2}[ \u202f_]?[ap]m"
        r"|\d\d(?:[-_.:h]\d\d){1,2}|\d{4}(?:\d\d)?|\d[-_.:h]\d\d"
    ),
}


class PathPattern:
    """`*` stands for any text within one name. The file's suffix may be left out."""

    def __init__(self, pattern: str) -> None:
        plain = pattern.strip().replace("\\", "/").strip("/")
        regex, used, self._utc = "", set(), False
        for piece in re.split(r"(\{[^{}]*\}|\*+)", plain):
            if piece.startswith("{") and piece.endswith("}"):
                field = piece[1:-1].strip().lower()
                if field.replace(" ", "") == "time:utc":
                    field, self._utc = "time", True
                if field not in _FIELDS or field in used:
                    raise InputError(_wrong_field(field))
                used.add(field)
                regex += f"(?P<{field}>{_FIELDS[field]})"
            elif "{" in piece or "}" in piece:
                raise InputError(f"the path pattern {pattern} has a brace without its partner")
            else:
                regex += "[^/]*?" if piece.startswith("*") else re.escape(piece)
        if not used or ("time" in used and "date" not in used):
            raise InputError(f"the path pattern {pattern} needs a field such as {{date}}")
        if any(name.count("[^") > MAX_OPEN_FIELDS for name in re.split(r"(?<![.^])/", regex)):
            raise InputError(f"a name in the path pattern has over {MAX_OPEN_FIELDS} open fields")
        self._regex = re.compile(f"(?:^|/){regex}$", re.IGNORECASE)

    def fields(self, uri: str) -> dict[str, str] | None:
        """The text of each field, or None if the path does not fit."""
        path = uri.replace("\\", "/")
        stem = path.removesuffix(PurePath(path).suffix)
        if not (match := self._regex.search(stem) or self._regex.search(path)):
            return None
        fields = match.groupdict()
        if "date" in fields:
            in_words = any(map(str.isalpha, fields["date"]))
            fields["date"] = re.sub(*("[_.-]", " ") if in_words else ("[_/]", "-"), fields["date"])
        if "time" in fields:
            digits = re.findall(r"\d\d?", fields["time"])
            half = re.findall("[ap]m$", fields["time"].lower())
            clock = ":".join([*digits, "00"][: max(len(digits), 2)])
            fields["time"] = " ".join([clock, *half, *["+00:00"] * self._utc])
        return fields


def _wrong_field(field: str) -> str:
    if field in _FIELDS:
        return f"the path pattern has {{{field}}} twice; write * for one of them"
    known = get_close_matches(field, _FIELDS, 1) or list(_FIELDS)
    return f"the path pattern has no field {{{field}}}; use {{{'}, {'.join(known)}}}"
