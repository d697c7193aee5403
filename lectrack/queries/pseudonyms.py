"""Stable stand-ins for names, for figures that leave the building."""

import hmac
from dataclasses import dataclass, replace

from lectrack.queries.rows import VideoRow
from lectrack.queries.table import Table
from lectrack.storage.archive import Archive
from lectrack.storage.keys import secret_key
from lectrack.storage.names import LABELS, name_key, teachers_in
from lectrack.storage.tables import Video

DIGITS = 10


@dataclass(frozen=True)
class Pseudonyms:
    """Without the archive's key, a pseudonym cannot be worked out from a list of names."""

    key: bytes
    labels: tuple[str, ...] = LABELS
    """The kinds of name that are replaced, besides the lecture's own."""

    @classmethod
    def of_archive(cls, archive: Archive, labels: tuple[str, ...] = LABELS) -> Pseudonyms:
        return cls(secret_key(archive.catalog, "pseudonyms"), labels)

    def of(self, label: str, name: str | None) -> str | None:
        """`label` is a column, which may hold something else than a name."""
        if not name or label not in self.labels:
            return name
        return "; ".join(
            sorted(
                self._one(label, it) for it in (teachers_in(name) if label == "teacher" else [name])
            )
        )

    def lecture(self, video_id: str) -> str:
        return self._one("lecture", video_id)

    def video(self, video: Video) -> Video:
        """A copy whose own name and teacher are pseudonyms. Its files can still be found."""
        names = {"name": self.lecture(video.id), "teacher": self.of("teacher", video.teacher)}
        return Video.model_validate(video.model_dump() | names)

    def apply[Row](self, table: Table[Row]) -> Table[Row]:
        """To rows about lectures. Paths, and the causes that quote them, are left out."""
        columns = list(table.types)
        if "video" not in columns:
            return table
        blank = ("source", "cause") if table.kind is VideoRow else ()
        values = []
        for row in table.values:
            cells = {it: self.of(it, cell) for it, cell in zip(columns, row, strict=True)}
            cells |= {"name": self.lecture(row[0]), **dict.fromkeys(blank)}
            values.append(list(cells.values()))
        return replace(table, values=values)

    def _one(self, label: str, name: str) -> str:
        digest = hmac.digest(self.key, f"{label}:{name_key(name)}".encode(), "sha256")
        return f"{label.capitalize()} {digest.hex()[:DIGITS]}"
