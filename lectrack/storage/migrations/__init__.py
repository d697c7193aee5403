"""Alembic migrations. `python -m lectrack.storage.migrations "What changed"` drafts the next."""

from pathlib import Path

from alembic import command
from alembic.config import Config
from sqlalchemy import Connection


def config(connection: Connection) -> Config:
    result = Config(attributes={"connection": connection})
    result.set_main_option("script_location", str(Path(__file__).parent).replace("%", "%%"))
    return result


def upgrade(connection: Connection) -> None:
    """Apply the missing migrations, inside the caller's transaction."""
    command.upgrade(config(connection), "head")
