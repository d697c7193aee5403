"""Record track sizes and night details."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.execute("ALTER TABLE job RENAME COLUMN passing TO transient_failure")
    op.add_column("run", sa.Column("track_bytes", sa.Integer(), nullable=True))
    for column, kind, default in (
        ("searching", sa.Boolean(), sa.false()),
        ("undescribed_files", sa.JSON(), "[]"),
        ("failures", sa.JSON(), "[]"),
    ):
        op.add_column("night", sa.Column(column, kind, nullable=False, server_default=default))
    # Earlier failures may have been a machine's fault, so the next night tries each once more.
    op.execute("UPDATE job SET transient_failure = true WHERE state = 'failed'")
