"""Alembic migrations. `python -m lectrack.storage.migrations "What changed"` drafts the next."""

from pathlib import Path

import sqlalchemy as sa
from alembic import command
from alembic.config import Config

from lectrack.storage.catalog import VERSION_TABLE


def config(connection: sa.Connection) -> Config:
    result = Config(attributes={"connection": connection})
    result.set_main_option("script_location", str(Path(__file__).parent).replace("%", "%%"))
    return result


def upgrade(connection: sa.Connection) -> None:
    """Apply the missing migrations, inside the caller's transaction."""
    tables = set(sa.inspect(connection).get_table_names())
    if {"alembic_version", "review_score"} <= tables and VERSION_TABLE not in tables:
        # Revisions 0001 and 0002 were noted under Alembic's default name, which others use too.
        revision = connection.scalar(sa.text("SELECT version_num FROM alembic_version"))
        command.stamp(config(connection), revision)
        connection.exec_driver_sql("DROP TABLE alembic_version")
    command.upgrade(config(connection), "head")
