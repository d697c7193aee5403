"""Back-up and restore. A back-up is a folder with a SQLite catalog and a store, from any kind."""

import shutil
from contextlib import closing, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import sqlalchemy as sa
from sqlmodel import Session, SQLModel, col, select, update

from lectrack.errors import InputError
from lectrack.settings import Settings
from lectrack.storage.archive import LANDMARKS, METRICS, TRACK, Archive, catalog_url, run_key
from lectrack.storage.catalog import Catalog
from lectrack.storage.errors import MissingObject
from lectrack.storage.objects import FolderStore, ObjectStore
from lectrack.storage.sqlite_file import is_damaged
from lectrack.storage.tables import Job, JobState, Room, Run, Video

BLOCK_ROWS = 5000


def back_up(archive: Archive, folder: Path) -> list[str]:
    """Copy one state of the catalog, and the objects that it names. Jobs may run meanwhile.

    Gives the keys of the objects that the store has lost.
    """
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder} is there already; name a new or an empty folder")
    folder.mkdir(parents=True, exist_ok=True)
    folder.chmod(0o700)
    store, draft = FolderStore(folder / "store"), folder / "unfinished.db"
    copied, missing = set[str](), None
    with closing(Catalog(f"sqlite:///{draft}")) as copy:
        while True:
            with archive.catalog.read() as source, copy.write() as target:
                _copy_rows(source, target)
                required, optional = _objects(target, archive.store)
            for key in (required | optional) - copied:
                with suppress(MissingObject):
                    store.put(key, archive.store.get(key))
                    copied.add(key)
            # One that a job replaced meanwhile is named no more in the next state.
            if not required - copied or required - copied == missing:
                break
            missing = required - copied
    for key in copied - required - optional:
        store.remove(key)
    Path(f"{draft}.lock").unlink(missing_ok=True)
    draft.rename(folder / "catalog.db")
    return sorted(required - copied)


def restore(settings: Settings, folder: Path, *, replace: bool) -> int:
    """Make the archive what the back-up holds, and count its videos. Running jobs start again."""
    if not (folder / "catalog.db").is_file():
        raise InputError(f"{folder} has no catalog.db; name a folder that `lectrack backup` filled")
    if is_damaged(folder / "catalog.db", "immutable=1"):
        raise InputError(f"{folder / 'catalog.db'} is damaged; use another back-up")
    _set_damaged_catalog_aside(settings, replace)
    store = FolderStore(folder / "store")
    with Archive(settings) as archive, TemporaryDirectory(dir=archive.home) as scratch:
        with archive.catalog.read() as session:
            if not replace and any(session.exec(select(it)).first() for it in (Video, Room)):
                raise InputError(f"{archive.catalog.name} is in use; --replace overwrites it")
        migrated = shutil.copyfile(folder / "catalog.db", Path(scratch, "catalog.db"))
        with closing(Catalog(f"sqlite:///{migrated}")) as saved:
            keys = set(store.keys("videos"))
            for key in keys:
                archive.store.put(key, store.get(key))
            with saved.read() as source, archive.catalog.write() as target:
                _copy_rows(source, target)
                video_ids = set(target.exec(select(Video.id)))
        # A worker that tidied up before the rows came may have removed some.
        for key in keys.difference(present := archive.store.keys("videos")):
            archive.store.put(key, store.get(key))
        for key in set(present) - keys:
            if key.split("/")[1] not in video_ids or key.split("/")[2] != "runs":
                archive.store.remove(key)
        for video_id in {key.split("/")[1] for key in set(present) - keys} & video_ids:
            archive.tidy(video_id)
        archive.prune()
    return len(video_ids)


def _copy_rows(source: Session, target: Session) -> None:
    """In place of all that the target held. No worker holds a job in the copy."""
    tables, out = SQLModel.metadata.sorted_tables, target.connection()
    for table in reversed(tables):
        out.execute(table.delete())
    for table in tables:
        rows = source.connection().execute(table.select().execution_options(yield_per=BLOCK_ROWS))
        for block in rows.mappings().partitions():
            out.execute(table.insert(), [dict(row) for row in block])
        if out.dialect.name == "postgresql" and (key := table.autoincrement_column) is not None:
            sequence = sa.func.pg_get_serial_sequence(table.name, key.name)
            out.execute(sa.select(sa.func.setval(sequence, sa.func.max(key))).select_from(table))
    out.execute(update(Job).values(lease=None, checkpoint_key=None))
    out.execute(update(Job).where(col(Job.state) == JobState.RUNNING).values(state=JobState.QUEUED))


def _objects(session: Session, store: ObjectStore) -> tuple[set[str], set[str]]:
    """The keys that rows name, and those that go with them. Checkpoints are left out."""
    runs = session.exec(select(Run.video_id, Run.id)).all()
    videos = dict(session.exec(select(Video.id, Video.truth_key)).all())
    required = {run_key(*run, TRACK) for run in runs} | set(filter(None, videos.values()))
    beside = {run_key(*run, name) for run in runs for name in (METRICS, LANDMARKS)}
    parts = {key: key.split("/") for key in store.keys("videos")}
    return required, {
        key for key, it in parts.items() if it[1] in videos and (it[2] != "runs" or key in beside)
    }


def _set_damaged_catalog_aside(settings: Settings, replace: bool) -> None:
    url = catalog_url(settings)
    path = Path(url.removeprefix("sqlite:///"))
    if url.startswith("sqlite:") and path.exists() and is_damaged(path):
        if not replace:
            raise InputError(f"{path} is damaged; --replace sets it aside and restores")
        for suffix in ("", "-wal", "-shm"):
            with suppress(FileNotFoundError):
                Path(f"{path}{suffix}").replace(f"{path}.damaged{suffix}")
