"""How names are searched and sorted: without case or accents, and numbers by their value."""

import re
import unicodedata

UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff"
"""Scripts that are written without spaces. Each of their characters is a word."""
_WORD = re.compile(rf"\d+|[{UNSPACED}]|[^\W\d_{UNSPACED}]+")
_PLAIN = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe"})


def words(text: str) -> list[str]:
    parts = unicodedata.normalize("NFKD", text).casefold().translate(_PLAIN)
    bare = "".join(it for it in parts if not unicodedata.category(it).startswith("M"))
    return [it.lstrip("0") or "0" for it in _WORD.findall(bare)]


def sort_key(name: str | None) -> str:
    """ "Hall 2" comes before "Hall 10", and "École" beside "Ecology"."""
    return " ".join(it.zfill(12) if it.isdigit() else it for it in words(name or ""))


def search_text(*names: str | None) -> str:
    """Every word, with a space on either side."""
    return f" {' '.join(words(' '.join(filter(None, names))))} "
