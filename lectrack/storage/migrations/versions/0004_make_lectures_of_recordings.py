"""Make lectures of recordings."""

import unicodedata
from collections import Counter

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"

VIDEO = sa.table(
    "video", *map(sa.column, ("id", "name", "course", "room", "teacher", "superseded_by"))
)


def upgrade() -> None:
    for table, column, kind in (
        ("video", "listing", sa.JSON()),
        ("video", "superseded_by", sa.String()),
        ("run", "class_start", sa.Float()),
        ("run", "class_end", sa.Float()),
        ("run", "flags", sa.String()),
    ):
        op.add_column(table, sa.Column(column, kind, nullable=True))
    superseded = sa.text("superseded_by NOT NULL")
    op.create_index("ix_video_superseded_by", "video", ["superseded_by"], sqlite_where=superseded)
    op.add_column(
        "job", sa.Column("export_only", sa.Boolean(), nullable=False, server_default=sa.false())
    )
    op.add_column("night", sa.Column("flagged", sa.JSON(), nullable=False, server_default="[]"))
    for table, owner, rest in (
        ("summary", "video_id", []),
        ("heat_map", "video_id", []),
        ("zone_time", "video_id", ["zone"]),
        ("event", "run_id", ["first"]),
    ):
        with op.batch_alter_table(table) as batch:
            batch.add_column(
                sa.Column("presenter", sa.Integer(), nullable=False, server_default="1")
            )
            batch.drop_constraint(f"pk_{table}", type_="primary")
            batch.create_primary_key(f"pk_{table}", [owner, "presenter", *rest])
    co_teacher = op.create_table(
        "co_teacher",
        sa.Column("video_id", sa.String(), nullable=False),
        sa.Column("name", sa.String(), nullable=False),
        sa.Column("presenter", sa.Integer(), nullable=True),
        sa.ForeignKeyConstraint(
            ["video_id"], ["video.id"], name=op.f("fk_co_teacher_video_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("video_id", "name", name=op.f("pk_co_teacher")),
    )
    op.create_index(op.f("ix_co_teacher_name"), "co_teacher", ["name"])
    ours = VIDEO.c.name.endswith(".reframed.mp4") | VIDEO.c.name.endswith(".overlay.mp4")
    op.execute(VIDEO.update().where(ours).values(superseded_by="an export"))
    _unify_names()
    shared = sa.select(VIDEO.c.id, VIDEO.c.teacher).where(VIDEO.c.teacher.contains(";"))
    rows = op.get_bind().execute(shared).all()
    op.bulk_insert(
        co_teacher,
        [{"video_id": id_, "name": name} for id_, names in rows for name in names.split("; ")],
    )


def _unify_names() -> None:
    """Each name takes its commonest spelling. A room that has a profile keeps that one's."""
    bind = op.get_bind()
    profiles = list(bind.scalars(sa.text("SELECT name FROM room")))
    for column in ("course", "room", "teacher"):
        values = Counter(filter(None, bind.scalars(sa.select(VIDEO.c[column]))))
        spelling = {_key(name): name for name in profiles if column == "room"}
        for value, _ in values.most_common():
            names = (
                filter(None, map(str.strip, value.split(";"))) if column == "teacher" else [value]
            )
            new = "; ".join(dict.fromkeys(spelling.setdefault(_key(it), it) for it in names))
            if new != value and not (column == "room" and value in profiles):
                op.execute(
                    VIDEO.update().where(VIDEO.c[column] == value).values({column: new or None})
                )


def _key(name: str) -> str:
    return "".join(unicodedata.normalize("NFKC", name).casefold().split())
