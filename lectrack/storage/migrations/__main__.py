"""Drafts a migration from the difference between the tables and the migrations so far."""

import sys

from alembic import command
from alembic.script import ScriptDirectory
from sqlalchemy import create_engine

from lectrack.storage.migrations import config, upgrade

with create_engine("sqlite://").begin() as connection:
    upgrade(connection)
    head = ScriptDirectory.from_config(config(connection)).get_current_head()
    revision = f"{int(head or 0) + 1:04d}"
    command.revision(config(connection), sys.argv[1], autogenerate=True, rev_id=revision)
print(f"Read the draft, then set REVISION in lectrack/storage/catalog.py to {revision}.")
