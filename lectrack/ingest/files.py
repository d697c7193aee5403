"""A catalogued lecture's files: whether they are still the same, and where to read them."""

import hashlib
from collections import defaultdict
from pathlib import Path
from typing import Any

from sqlmodel import col, update

from lectrack.ingest import recordings
from lectrack.storage.archive import Archive
from lectrack.storage.errors import FileGone
from lectrack.storage.objects import S3_SCHEME
from lectrack.storage.tables import Source, Video
from lectrack.video.footage import Footage, Kind, Part, View


def members_of(video: Video) -> list[dict[str, Any]]:
    """As a listing has them. A lone file's digest is known only as far as the id gives it."""
    if video.listing:
        return list(video.listing["members"])
    return [{"uri": video.uri, "view": "", "kind": Kind.UNKNOWN, "start": None, "digest": video.id}]


def local_footage(archive: Archive, video: Video, folder: Path | None = None) -> Footage:
    """The lecture as files. Those on S3 are copied, once, to `folder` or the local folder.

    A gallery is left out, unless there is nothing else.
    """
    verify(archive, video)
    views: dict[tuple[str, Kind], list[Part]] = defaultdict(list)
    for member in members_of(video):
        uri, kind = member["uri"], Kind(member["kind"])
        if member["digest"] or (
            kind is not Kind.GALLERY and recordings.look_up(uri, archive.settings)
        ):
            path = local_path(uri, folder or archive.local_folder(video.id))
            if uri.startswith(S3_SCHEME) and not path.exists():
                recordings.copy(uri, path, archive.settings)
            views[member["view"], kind].append(Part(path, member["start"]))
    return tuple(View(tuple(parts), *view) for view, parts in views.items())


def local_path(uri: str, folder: Path) -> Path:
    if not uri.startswith(S3_SCHEME):
        return Path(uri)
    return folder / "recording" / hashlib.sha256(uri.encode()).hexdigest()[:16] / Path(uri).name


def verify(archive: Archive, video: Video, *, reread: bool = False) -> None:
    """Raise `FileGone` unless the tracked files still hold the content that was catalogued.

    Their stamps are trusted, unless `reread`: a share can fail in a way that looks like damage.
    """
    for member in members_of(video):
        if member["digest"]:
            try:
                _verify_file(archive, video, member["uri"], member["digest"], reread)
            except OSError as error:
                raise FileGone(f"{member['uri']}: {error.strerror}") from None


def _verify_file(
    archive: Archive, video: Video, uri: str | None, digest: str, reread: bool
) -> None:
    if not uri or not (found := recordings.look_up(uri, archive.settings)):
        raise FileGone(f"{uri or video.name}: the recording is no longer there")
    with archive.catalog.read() as session:
        source = session.get(Source, uri)
    ours = source and (source.video_id == video.id or source.digest.startswith(digest))
    known = source and ours and source.stamp == found.stamp
    if known and (not reread or uri.startswith(S3_SCHEME)):
        return
    if not recordings.digest(uri, archive.settings).startswith(digest):
        raise FileGone(f"{uri}: the file now holds another recording")
    if ours and not known:  # It was only touched, and need not be read at every request.
        with archive.catalog.write() as session:
            session.exec(update(Source).where(col(Source.uri) == uri).values(stamp=found.stamp))
