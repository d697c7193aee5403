"""The connection to the catalog, and its transactions."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import sqlalchemy as sa
from filelock import FileLock
from sqlmodel import Session

from lectrack.errors import InputError, first_line
from lectrack.storage.errors import Unavailable
from lectrack.storage.tables import utc_now

VERSION_TABLE = "lectrack_version"
REVISION = "0006"
"""The newest migration. Knowing it saves importing Alembic when the catalog is up to date."""
BUSY_SECONDS = 30
"""How long a write waits for another, and a connection for a silent server."""

_WRITE_LOCK = (
    f"SELECT pg_advisory_xact_lock({0x6C656374}), "
    # A worker that freezes in mid-write must not hold up the others. It is set for the
    # transaction alone, since PgBouncer keeps no state between them.
    f"set_config('idle_in_transaction_session_timeout', '{4 * BUSY_SECONDS}s', true)"
)
_NO_RIGHT = ("42501", "3F000")
"""PostgreSQL's codes for a missing privilege, and for having no schema to create tables in."""


class Catalog:
    """SQLite or PostgreSQL, brought up to the current schema when opened."""

    def __init__(self, url: str) -> None:
        self.engine = _engine(url)
        self.sqlite = self.engine.dialect.name == "sqlite"
        self.name = self.engine.url.set(query={}).render_as_string(hide_password=True)
        if self.sqlite:
            path = Path(str(self.engine.url.database))
            path.parent.mkdir(parents=True, exist_ok=True)
            # SQLite does not wait its turn to switch a new file to WAL.
            with FileLock(f"{path}.lock"):
                self._migrate()
        else:
            self._migrate()

    @contextmanager
    def read(self) -> Iterator[Session]:
        """A session that sees one state of the catalog throughout. Its rows outlive it."""
        with self._session() as session:
            if self.sqlite:
                session.connection().exec_driver_sql("BEGIN")
            else:
                session.connection(execution_options={"isolation_level": "REPEATABLE READ"})
            yield session

    @contextmanager
    def write(self) -> Iterator[Session]:
        """A transaction, committed on leaving. Keep it short: writers take turns.

        Turns cost little at a few writes a second, and make read-then-write safe on both databases.
        """
        with self._session() as session:
            session.connection().exec_driver_sql("BEGIN IMMEDIATE" if self.sqlite else _WRITE_LOCK)
            yield session
            session.commit()

    def now(self, session: Session) -> datetime:
        """The database's clock, so that leases do not depend on the workers' clocks agreeing."""
        if self.sqlite:
            return utc_now()
        time: datetime = session.scalars(sa.select(sa.func.clock_timestamp())).one()
        return time.astimezone(UTC)

    def clock(self) -> datetime:
        with self.read() as session:
            return self.now(session)

    def drop_history(self) -> None:
        """SQLite's write-ahead log holds deleted rows until it is emptied."""
        if self.sqlite:
            with self._session() as session:
                session.connection().exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")

    def close(self) -> None:
        self.engine.dispose()

    @contextmanager
    def _session(self) -> Iterator[Session]:
        try:
            with Session(self.engine, expire_on_commit=False) as session:
                yield session
        except sa.exc.DBAPIError as error:
            cause = f"cannot use the catalog {self.name}: {first_line(error.orig or error)}"
            if getattr(error.orig, "sqlstate", None) in _NO_RIGHT:
                raise InputError(
                    f"{cause}; have its owner run GRANT CREATE ON SCHEMA public TO "
                    f"{self.engine.url.username or 'this role'}, or make that role the owner"
                ) from None
            down = isinstance(error, sa.exc.OperationalError) or error.connection_invalidated
            if not down and type(error) is not sa.exc.DatabaseError:
                raise
            raise Unavailable(cause) from None

    def _migrate(self) -> None:
        with self.read() as session:
            connection = session.connection()
            if sa.inspect(connection).has_table(VERSION_TABLE):
                found = connection.scalar(sa.text(f"SELECT version_num FROM {VERSION_TABLE}"))
                if found == REVISION:
                    return
                if found > REVISION:
                    raise InputError(f"the catalog {self.name} needs a newer release of lectrack")
        from lectrack.storage.migrations import upgrade

        with self.write() as session:
            upgrade(session.connection())


def _engine(address: str) -> sa.Engine:
    wrong = "database_url must be postgresql://USER:PASSWORD@HOST/NAME or sqlite:///PATH"
    try:
        url = sa.make_url(address)
    except sa.exc.ArgumentError, ValueError:
        raise InputError(wrong) from None
    if "@" in (url.host or ""):
        raise InputError("write an @ in the password of database_url as %40")
    if url.get_backend_name() in ("postgres", "postgresql"):
        return sa.create_engine(
            url.set(drivername="postgresql+psycopg"),
            pool_pre_ping=True,
            connect_args={
                "connect_timeout": BUSY_SECONDS,
                "tcp_user_timeout": BUSY_SECONDS * 1000,
                "client_encoding": "utf8",  # Or a SQL_ASCII database answers in bytes.
                "prepare_threshold": None,  # PgBouncer loses prepared statements.
            },
        )
    if url.get_backend_name() != "sqlite" or url.database in (None, "", ":memory:"):
        raise InputError(wrong)
    engine = sa.create_engine(url, connect_args={"timeout": BUSY_SECONDS, "isolation_level": None})
    sa.event.listen(engine, "connect", _configure_sqlite)
    return engine


def _configure_sqlite(connection: Any, _record: object) -> None:
    for pragma in ("journal_mode=WAL", "foreign_keys=ON", "secure_delete=ON"):
        connection.execute(f"PRAGMA {pragma}")
