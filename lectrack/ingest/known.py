"""What the catalog knows of files and lectures, read once for a whole pass over an archive."""

from collections import defaultdict
from typing import Any, NamedTuple

from sqlmodel import select

from lectrack.ingest.lectures import FoundLecture, Listing
from lectrack.ingest.recordings import Recording
from lectrack.storage.catalog import Catalog
from lectrack.storage.consent import excluded_files
from lectrack.storage.names import CELL
from lectrack.storage.tables import ManifestCell, Source, Video


class KnownFile(NamedTuple):
    stamp: str
    digest: str
    video_id: str | None


class Known:
    def __init__(self, catalog: Catalog) -> None:
        with catalog.read() as session:
            rows = session.exec(select(Source.uri, Source.stamp, Source.digest, Source.video_id))
            self.files = {uri: KnownFile(*rest) for uri, *rest in rows}
            videos = session.connection().execute(select(Video)).mappings()
            self.videos: dict[str, dict[str, Any]] = {row["id"]: dict(row) for row in videos}
            self.excluded = excluded_files(session)
            cells = select(ManifestCell.video_id, ManifestCell.name, ManifestCell.value)
            for video_id, name, value in session.exec(cells):
                self.videos[video_id][CELL + name] = value
        self.listings: dict[str, Listing] = {}
        """By their signatures."""
        self._holders: dict[str, set[str]] = defaultdict(set)
        """The lectures that have each file, or that are of each package."""
        for video_id, video in self.videos.items():
            if (listing := video["listing"]) and not video["superseded_by"]:
                self.listings[listing["signature"]] = listing
                for key in (listing["package"], *(member["uri"] for member in listing["members"])):
                    self._holders[key].add(video_id)

    def file(self, file: Recording) -> KnownFile | None:
        """Unless it has changed."""
        known = self.files.get(file.uri)
        return known if known and known.stamp == file.stamp else None

    def digest(self, lecture: FoundLecture, file: Recording) -> str | None:
        """Of the file, or of its hard link in an earlier version of the package."""
        twins = (it for it in lecture.earlier if (it.name, it.stamp) == (file.name, file.stamp))
        known = self.file(file) or next(filter(None, map(self.file, twins)), None)
        return known.digest if known else None

    def relatives(self, lecture: FoundLecture) -> set[str]:
        """The ids of all that was made of any of its files, or of its package."""
        ids = {self.files[uri].video_id for uri in lecture.uris if uri in self.files}
        if not str(lecture.package).startswith("manifest:"):  # Next term may use its id again.
            ids |= self._holders.get(str(lecture.package), set())
        ids = ids.union(*(self._holders.get(uri, ()) for uri in lecture.uris))
        return set(filter(None, ids))

    def whole_of(self, lecture: FoundLecture, listed: set[str]) -> str | None:
        """The lecture of which these files are some: the rest are gone, or were not asked for.

        So deleting a speaker's view has no gallery tracked, and a lone part splits no lecture.
        """
        files = {(member.file.uri, member.file.stamp) for member in lecture.members}
        for video_id in self._holders.get(lecture.uri, ()):
            members = self.videos[video_id]["listing"]["members"]
            all_files = {(member["uri"], member["stamp"]) for member in members}
            missing = {it["uri"] for it in members if it["digest"]} - {uri for uri, _ in files}
            if files <= all_files and (
                lecture.package is None or (missing and not missing & listed)
            ):
                return video_id
        return None
