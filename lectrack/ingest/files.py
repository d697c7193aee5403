"""A catalogued video's file: whether it is still the same, and a path at which to read it."""

from pathlib import Path

from lectrack.ingest import recordings
from lectrack.storage.archive import Archive
from lectrack.storage.errors import FileGone
from lectrack.storage.objects import S3_SCHEME
from lectrack.storage.tables import Source, Video


def local_path(archive: Archive, video: Video, folder: Path | None = None) -> Path:
    """The recording as a file. One on S3 is copied, once, to `folder` or the local folder."""
    uri = verify(archive, video).uri
    if not uri.startswith(S3_SCHEME):
        return Path(uri)
    copy = (folder or archive.local_folder(video.id)) / "recording" / Path(uri).name
    if not copy.exists():
        recordings.copy(uri, copy, archive.settings)
    return copy


def verify(archive: Archive, video: Video, *, reread: bool = False) -> recordings.Recording:
    """Raise `FileGone` unless a video's file still holds the content that was catalogued.

    Its stamp is trusted, unless `reread`: a share can fail in a way that looks like damage.
    """
    try:
        if not video.uri or not (found := recordings.look_up(video.uri, archive.settings)):
            raise FileGone(f"{video.uri or video.name}: the recording is no longer there")
        with archive.catalog.read() as session:
            source = session.get(Source, found.uri)
        known = source and (source.stamp, source.video_id) == (found.stamp, video.id)
        if known and (not reread or found.uri.startswith(S3_SCHEME)):
            return found
        digest = recordings.digest(found.uri, archive.settings)
    except OSError as error:
        raise FileGone(f"{video.uri}: {error.strerror}") from None
    if not digest.startswith(video.id):
        raise FileGone(f"{found.uri}: the file now holds another recording")
    if not known:
        with archive.catalog.write() as session:
            if session.get(Video, video.id):
                row = Source(uri=found.uri, stamp=found.stamp, digest=digest, video_id=video.id)
                session.merge(row)
    return found
