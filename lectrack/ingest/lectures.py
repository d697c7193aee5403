"""A lecture as it is found: its files, and what is said of it."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, NamedTuple, Self

from lectrack.ingest.manifest import Metadata
from lectrack.ingest.recordings import Recording
from lectrack.video.footage import Kind

ID_DIGITS = 16

Listing = dict[str, Any]
"""The same as JSON, which the catalog keeps. Tracked members have their `digest` in it."""


class Member(NamedTuple):
    """One file of a lecture. Those of one view are its parts, in order."""

    file: Recording
    view: str = ""
    kind: Kind = Kind.UNKNOWN
    start: float | None = None


@dataclass(eq=False)
class FoundLecture:
    members: list[Member]
    """Those of the best kind come first, and its id rests on them."""
    package: str | None = None
    """What its platform or the manifest calls it. None for a lone file."""
    title: str | None = None
    said: Metadata = field(default_factory=Metadata)
    """By its platform. A time with a zone is not yet on the classroom's clock."""
    signature: str | None = None
    """Changes when any file of its package does, so that sidecars are read only then."""
    earlier: list[Recording] = field(default_factory=list)
    """The package's other recordings: earlier versions, and copies made for delivery."""
    faults: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.members.sort(key=lambda member: member.kind.rank)

    @classmethod
    def lone(cls, file: Recording, said: Metadata | None = None) -> Self:
        return cls([Member(file)], said=said or Metadata())

    @classmethod
    def from_listing(cls, listing: Listing, files: Mapping[str, Recording]) -> Self:
        """With the files as they are now. Those that are missing are left out."""
        members = [
            Member(files[it["uri"]], it["view"], Kind(it["kind"]), it["start"])
            for it in listing["members"]
            if it["uri"] in files
        ]
        said = dict(listing["said"])
        if time := said.get("recorded_at"):
            said["recorded_at"] = datetime.fromisoformat(time)
        return cls(
            members, listing["package"], listing["title"], Metadata(**said), listing["signature"]
        )

    @property
    def uri(self) -> str:
        return self.members[0].file.uri

    @property
    def name(self) -> str:
        return self.title or self.members[0].file.name

    @property
    def tracked(self) -> list[Member]:
        return [member for member in self.members if member.kind is self.members[0].kind]

    @property
    def uris(self) -> list[str]:
        return [*(member.file.uri for member in self.members), *(it.uri for it in self.earlier)]

    def identify(self, digests: Mapping[str, str]) -> str:
        """With one file to track, it is that file's id, as if it stood alone."""
        first, *others = tracked = self.tracked
        if not others:
            return digests[first.file.uri][:ID_DIGITS]
        views = list(dict.fromkeys(member.view for member in tracked))
        layout = [(digests[it.file.uri], views.index(it.view), it.start) for it in tracked]
        return hashlib.sha256(repr(layout).encode()).hexdigest()[:ID_DIGITS]

    def listing(self, digests: Mapping[str, str]) -> Listing | None:
        if self.package is None:
            return None
        said, best = self.said.said(), self.members[0].kind
        if self.said.recorded_at:
            said["recorded_at"] = self.said.recorded_at.isoformat()
        members = [
            {
                "uri": file.uri,
                "stamp": file.stamp,
                "view": view,
                "kind": kind.value,
                "start": start,
                "digest": digests[file.uri] if kind is best else None,
            }
            for file, view, kind, start in self.members
        ]
        about = {"package": self.package, "title": self.title, "signature": self.signature}
        return {**about, "said": said, "members": members}
