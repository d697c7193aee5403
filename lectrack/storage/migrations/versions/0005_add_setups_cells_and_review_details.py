"""Add camera set-ups, the manifest's own columns, search words and what review records."""

import sqlalchemy as sa
from alembic import op

from lectrack.storage.text import search_text, sort_key

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.create_table(
        "secret",
        sa.Column("name", sa.String(), nullable=False),
        sa.Column("value", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("name", name=op.f("pk_secret")),
    )
    op.create_table(
        "manifest_cell",
        sa.Column("video_id", sa.String(), nullable=False),
        sa.Column("name", sa.String(), nullable=False),
        sa.Column("value", sa.String(), nullable=False),
        sa.ForeignKeyConstraint(
            ["video_id"], ["video.id"], name=op.f("fk_manifest_cell_video_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("video_id", "name", name=op.f("pk_manifest_cell")),
    )
    op.create_index("ix_manifest_cell_name_value", "manifest_cell", ["name", "value"], unique=False)
    op.create_table(
        "placement",
        sa.Column("video_id", sa.String(), nullable=False),
        sa.Column("run_id", sa.String(), nullable=False),
        sa.Column("room", sa.String(), nullable=True),
        sa.Column("setup", sa.String(), nullable=False),
        sa.Column("pose", sa.JSON(), nullable=False),
        sa.Column("aspect", sa.Float(), nullable=False),
        sa.Column("fixed", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(
            ["video_id"], ["video.id"], name=op.f("fk_placement_video_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("video_id", name=op.f("pk_placement")),
    )
    op.create_index(op.f("ix_placement_room"), "placement", ["room"], unique=False)
    for table, column, kind, default in (
        ("confirmation", "choice", sa.String(), ""),
        ("confirmation", "removed", sa.Boolean(), sa.false()),
        ("correction", "person", sa.JSON(), None),
        ("correction", "fault", sa.String(), None),
        ("correction", "effect", sa.JSON(), None),
        ("correction", "removed", sa.Boolean(), sa.false()),
        ("room", "setup", sa.String(), None),
        ("summary", "setup", sa.String(), ""),
        ("summary", "placed_seconds", sa.Float(), "0"),
        ("video", "edited", sa.JSON(), "[]"),
        ("video", "words", sa.String(), ""),
        ("video", "sort_name", sa.String(), ""),
    ):
        op.add_column(
            table, sa.Column(column, kind, nullable=default is None, server_default=default)
        )
    op.execute("UPDATE correction SET effect = '{}'")  # What they changed is not known.
    bind = op.get_bind()
    videos = bind.execute(sa.text("SELECT id, name, course, room, teacher FROM video"))
    if rows := [
        {"id": id_, "words": search_text(*names), "sort_name": sort_key(names[0])[:500]}
        for id_, *names in videos
    ]:
        fill = "UPDATE video SET words = :words, sort_name = :sort_name WHERE id = :id"
        bind.execute(sa.text(fill), rows)
    op.create_index(op.f("ix_video_sort_name"), "video", ["sort_name"])
