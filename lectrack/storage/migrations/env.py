"""What Alembic runs for each command."""

from typing import Any, Literal

from alembic import context
from sqlalchemy import TypeDecorator

from lectrack.storage.catalog import VERSION_TABLE
from lectrack.storage.tables import Video


def _plain_type(kind: str, item: Any, _context: object) -> str | Literal[False]:
    """Migrations name SQLAlchemy's types, so that they outlive changes to SQLModel's."""
    return f"sa.{item.impl!r}" if kind == "type" and isinstance(item, TypeDecorator) else False


context.configure(
    connection=context.config.attributes["connection"],
    target_metadata=Video.metadata,
    version_table=VERSION_TABLE,
    render_item=_plain_type,
)
context.run_migrations()
