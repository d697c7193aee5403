"""Add presenters and confidence."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.add_column("job", sa.Column("presenters", sa.Integer(), nullable=True))
    op.add_column("run", sa.Column("confidence", sa.Float(), nullable=True))
    for table, column, kind, default in (
        ("run", "presenters", sa.Integer(), "1"),
        ("run", "other_seconds", sa.Float(), "0"),
        ("correction", "replace", sa.Boolean(), sa.false()),
        ("correction", "presenter", sa.Integer(), "1"),
        ("confirmation", "presenter", sa.Integer(), "1"),
    ):
        op.add_column(table, sa.Column(column, kind, nullable=False, server_default=default))
    # A click used to replace lectrack's own choice, and the stored ones go on doing so.
    correction = sa.table("correction", sa.column("kind"), sa.column("replace", sa.Boolean()))
    op.execute(correction.update().where(correction.c.kind == "sighting").values(replace=True))
