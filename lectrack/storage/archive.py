"""Everything that lectrack keeps: the catalog, the object store, and files on this machine.

The store holds `videos/ID/runs/TOKEN/…` for each attempt and `videos/ID/truth/…`. This machine
holds `local/ID/…` under `home`: copies of s3:// recordings, previews and stills.
"""

import re
import shutil
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path, PurePath
from tempfile import TemporaryDirectory
from typing import Self
from uuid import uuid4

from sqlmodel import Session, col, delete, select

from lectrack.errors import InputError
from lectrack.settings import Settings
from lectrack.storage.catalog import Catalog
from lectrack.storage.home import log_to, private_home
from lectrack.storage.objects import S3_SCHEME, FolderStore, ObjectStore, probe, results_store
from lectrack.storage.tables import UNFINISHED, Job, Run, Source, Video

MAX_TRUTH_NAME = 60
KEEP_LOCAL_SECONDS = 7 * 24 * 3600
"""A video's files on this machine go when they have not been asked for in this long."""


class Archive:
    """Safe to share between threads."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.home = private_home(settings)
        log_to(self.home)
        self.catalog = Catalog(catalog_url(settings))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.catalog.close()

    @cached_property
    def store(self) -> ObjectStore:
        return results_store(self.settings)

    def check(self) -> None:
        """Raise `Unavailable` unless the store, the catalog and `home` can all be written to."""
        probe(self.store)
        probe(FolderStore(self.home))
        with self.catalog.write():
            pass

    def find(self, wanted: str) -> Video:
        """The video with this id, file name or path."""
        uri = wanted if wanted.startswith(S3_SCHEME) else str(Path(wanted).resolve())
        with self.catalog.read() as session:
            if video := session.get(Video, wanted):
                return video
            if (source := session.get(Source, uri)) and source.video_id:
                return _current(session, session.get_one(Video, source.video_id))
            named = list(session.exec(select(Video).where(Video.name == wanted)))
            listed = [video for video in named if video.uri and not video.superseded_by]
            named = listed or [_current(session, it) for it in named or _copies(session, wanted)]
            named = list({video.id: video for video in named}.values())
        if len(named) > 1:
            ids = ", ".join(video.id for video in named[:5])
            raise InputError(
                f"{len(named)} videos are called {wanted}; give a path or an id: {ids}"
            )
        if not named:
            raise InputError(f"there is no video {wanted}; `lectrack jobs` lists them")
        return named[0]

    def local_folder(self, video_id: str) -> Path:
        """The place on this machine for files made from a video, which can be made again."""
        folder = self.home / "local" / video_id
        folder.mkdir(parents=True, exist_ok=True)
        folder.touch()
        return folder

    def attempt_folder(self, video_id: str, token: str) -> Path:
        """The place for an attempt's own files, which `prune` clears if the worker dies."""
        return self.home / "attempts" / f"{video_id}.{token}"

    def save_truth(
        self, video_id: str, name: str, data: bytes, beside: Iterable[Path] = ()
    ) -> None:
        """Keep a truth file and those `beside` it, for every later run to be scored against."""
        folder = f"videos/{video_id}/truth/{uuid4().hex}"
        plain = re.sub(r"[^\w .()-]", "_", PurePath(name).name)[-MAX_TRUTH_NAME:]
        key = f"{folder}/{plain.strip('. ') or 'truth'}"
        self.store.put(key, data)
        for path in beside:
            self.store.put(f"{folder}/{path.name}", path.read_bytes())
        self.set_truth(video_id, key)

    def set_truth(self, video_id: str, key: str | None) -> None:
        """The truth that was saved before is removed."""
        with self.catalog.write() as session:
            video = session.get_one(Video, video_id)
            old, video.truth_key = video.truth_key, key
        for stale in self.store.keys(old.rpartition("/")[0]) if old else ():
            self.store.remove(stale)

    @contextmanager
    def truth_file(self, video: Video) -> Iterator[Path | None]:
        """The truth that was saved for a video, as a file under its own name."""
        if video.truth_key is None:
            yield None
            return
        with TemporaryDirectory(dir=self.local_folder(video.id)) as folder:
            for key in self.store.keys(video.truth_key.rpartition("/")[0]):
                Path(folder, PurePath(key).name).write_bytes(self.store.get(key))
            yield Path(folder, PurePath(video.truth_key).name)

    def tidy(self, video_id: str) -> None:
        """Remove what attempts at a video have left: checkpoints, and results that are not its own.

        Objects are listed before rows are read, so none that a row is about to name can go.
        """
        keys = self.store.keys(f"videos/{video_id}/runs")
        with self.catalog.read() as session:
            job = session.get(Job, video_id) or Job(video_id=video_id)
            run_id = session.exec(select(Run.id).where(Run.video_id == video_id)).first()
        for key in keys:
            token, name = key.split("/")[3:5]
            result = token == run_id and name in (TRACK, METRICS, LANDMARKS)
            if not (result or token == job.lease or key == job.checkpoint_key):
                self.store.remove(key)
        if job.finished_at is not None:
            with self.catalog.write() as session:
                now = session.get(Job, video_id)
                if now is not None and now.finished_at == job.finished_at:
                    now.untidy = False

    def sweep(self) -> None:
        """Tidy after workers that died before they could, and prune this machine's files."""
        untidy = select(Job.video_id).where(Job.untidy, col(Job.state).not_in(UNFINISHED))
        with self.catalog.read() as session:
            video_ids = session.exec(untidy).all()
        for video_id in video_ids:
            self.tidy(video_id)
        self.prune()

    def prune(self) -> None:
        """Remove this machine's files of videos that were deleted elsewhere, or are long unused."""
        local, attempts = list(self.home.glob("local/*")), list(self.home.glob("attempts/*"))
        with self.catalog.read() as session:
            known = {folder for folder in local if session.get(Video, folder.name)}
            leases = set(session.exec(select(Job.lease).where(col(Job.lease).is_not(None))))
        for folder in local:
            with suppress(FileNotFoundError):
                if folder not in known or time.time() - folder.stat().st_mtime > KEEP_LOCAL_SECONDS:
                    shutil.rmtree(folder)
        for path in self.old_previews():
            path.unlink(missing_ok=True)
        for folder in attempts:
            if folder.suffix[1:] not in leases:
                shutil.rmtree(folder, ignore_errors=True)

    def old_previews(self) -> list[Path]:
        """This machine's files that are older than `keep_previews_days`."""
        days, found = self.settings.keep_previews_days, []
        for path in self.home.glob("local/*/**/*") if days else ():
            with suppress(FileNotFoundError):
                if path.is_file() and time.time() - path.stat().st_mtime > (days or 0) * 86_400:
                    found.append(path)
        return found

    def superseded(self, video_id: str) -> list[str]:
        """The ids of the parts, views and earlier versions that a lecture took the place of."""
        with self.catalog.read() as session:
            return list(session.exec(select(Video.id).where(Video.superseded_by == video_id)))

    def delete(self, video_id: str) -> None:
        """Remove all that was derived from a video. If this is cut short, it can be run again."""
        for earlier in self.superseded(video_id):
            self.delete(earlier)
        with self.catalog.write() as session:
            session.exec(delete(Job).where(col(Job.video_id) == video_id))
            session.exec(delete(Run).where(col(Run.video_id) == video_id))
            if video := session.get(Video, video_id):
                video.truth_key = None
        for key in self.store.keys(f"videos/{video_id}"):
            self.store.remove(key)
        with self.catalog.write() as session:
            session.exec(delete(Video).where(col(Video.id) == video_id))
        self.prune()


TRACK = "tracklets.parquet"
METRICS = "metrics.json"
LANDMARKS = "landmarks.npz"


def run_key(video_id: str, token: str, name: str) -> str:
    return f"videos/{video_id}/runs/{token}/{name}"


def uncorrected_key(video_id: str) -> str:
    """The track as it was before the first correction."""
    return f"videos/{video_id}/review/uncorrected.parquet"


def catalog_url(settings: Settings) -> str:
    url = settings.database_url
    return url.get_secret_value() if url else f"sqlite:///{private_home(settings)}/catalog.db"


def _current(session: Session, video: Video) -> Video:
    return session.get(Video, video.superseded_by or video.id) or video


def _copies(session: Session, name: str) -> list[Video]:
    """The videos of which a file with this name is a copy."""
    named = col(Source.uri).endswith(f"/{name}", autoescape=True)
    copied = col(Video.id).in_(select(Source.video_id).where(named))
    return list(session.exec(select(Video).where(copied)))
