"""Settings of exports, and of publishing them with each new result."""

import re
from typing import Self

from pydantic import BaseModel, Field, field_validator, model_validator

FORMATS = ("csv", "parquet", "mot", "cvat", "vtt", "trackhd", "cutmarks", "reframed", "overlay")


class ExportSettings(BaseModel):
    export_to: str | None = None
    """A folder or s3://BUCKET/PREFIX that gets the exports of each new result."""
    export_formats: str | list[str] = ["cutmarks", "vtt"]
    export_trim: bool = False
    """Exports hold only the class, without the dead time at its ends."""
    reframe_size: str | None = None
    """WIDTHxHEIGHT, or the shorter side as in 720p."""
    reframe_aspect: str | None = None
    """Such as 16:9, 1:1 or 9:16. By default the recording's."""
    reframe_zoom: float | None = Field(None, ge=1, le=10)
    """How much the closest view magnifies."""

    @field_validator("export_formats")
    @classmethod
    def _formats(cls, given: str | list[str]) -> list[str]:
        names = re.findall(r"[^\s,]+", given if isinstance(given, str) else ",".join(given))
        if not names or set(map(str.lower, names)) - set(FORMATS):
            raise ValueError(f"should name some of {', '.join(FORMATS)}")
        return list(dict.fromkeys(map(str.lower, names)))

    @field_validator("reframe_size", mode="before")
    @classmethod
    def _size(cls, given: object) -> str | None:
        match = re.fullmatch(r"(?:(\d{1,4}) ?[x×] ?)?(\d{1,4})p?", str(given).strip().lower())
        if given is not None and not (
            match and all(16 <= int(it) <= 4320 for it in match.groups() if it)
        ):
            raise ValueError("should be like 1280x720 or 720p, with sides from 16 to 4320")
        return match and "x".join(filter(None, match.groups()))

    @field_validator("reframe_aspect")
    @classmethod
    def _aspect(cls, given: str | None) -> str | None:
        match = re.fullmatch(r"([1-9]\d?) ?[:/] ?([1-9]\d?)", str(given).strip())
        if given is not None and not (match and 1 / 4 <= int(match[1]) / int(match[2]) <= 4):
            raise ValueError("should be like 16:9 or 9:16, and from 1:4 to 4:1")
        return match and ":".join(match.groups())

    @model_validator(mode="after")
    def _one_shape(self) -> Self:
        if self.reframe_aspect and self.size and self.size[0]:
            raise ValueError("a size of WIDTHxHEIGHT has its own aspect; give the size as in 720p")
        return self

    @property
    def size(self) -> tuple[int | None, int] | None:
        """The width and the height, or None and the shorter side."""
        if self.reframe_size is None:
            return None
        width, _, height = self.reframe_size.rpartition("x")
        return int(width) if width else None, int(height)

    @property
    def aspect(self) -> float | None:
        if self.size and self.size[0]:
            return self.size[0] / self.size[1]
        width, _, height = (self.reframe_aspect or "").partition(":")
        return int(width) / int(height) if width else None
