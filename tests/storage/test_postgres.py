"""PostgreSQL as universities run it."""

import psycopg
import pytest
import sqlalchemy as sa
from alembic import command

from lectrack.errors import InputError
from lectrack.queries import Library
from lectrack.settings import load_settings
from lectrack.storage import migrations
from lectrack.storage.archive import Archive
from tests.storage.rows import add_video, finish, take
from tests.storage.servers import new_database

pytestmark = pytest.mark.services


def sql(url, *statements):
    with psycopg.connect(url, autocommit=True) as connection:
        cursors = [connection.execute(statement) for statement in statements]
        return cursors[-1].description and cursors[-1].fetchall()


def test_the_addresses_own_options_hold_and_other_tables_are_left_alone(postgres):
    url = postgres.database(new_database(postgres))
    sql(
        url,
        "CREATE SCHEMA ours",
        "CREATE TABLE ours.alembic_version AS SELECT 'f00' AS version_num",
    )
    with Archive(load_settings(database_url=f"{url}?options=-csearch_path%3Dours")) as archive:
        add_video(archive)
    assert sql(url, "SELECT id, version_num FROM ours.video, ours.alembic_version") == [
        ("a", "f00")
    ]


def test_a_database_with_no_encoding(postgres):
    name = new_database(postgres, "ENCODING SQL_ASCII LOCALE 'C' TEMPLATE template0")
    with Library(load_settings(database_url=postgres.database(name))) as library:
        add_video(library.archive, course="Übung")
        finish(library.archive, take(library.archive))
        assert [row.group for row in library.select(search="Übung").trends("course")] == ["Übung"]


def test_a_role_that_may_create_nothing_is_told_what_to_ask_for(postgres):
    url = postgres.database(name := new_database(postgres))
    sql(
        url,
        f"CREATE ROLE {name} LOGIN PASSWORD '{postgres.password}'",
        "REVOKE CREATE ON SCHEMA public FROM PUBLIC",
    )
    with pytest.raises(
        InputError, match=f"^[^\\n]*GRANT CREATE ON SCHEMA public TO {name}[^\\n]*$"
    ):
        Archive(load_settings(database_url=url.replace("//lectrack:", f"//{name}:")))


def test_a_catalog_of_the_first_revision_is_migrated(postgres):
    url = postgres.database(new_database(postgres))
    engine = sa.create_engine(url.replace("postgresql:", "postgresql+psycopg:"))
    with engine.begin() as connection:
        command.upgrade(migrations.config(connection), "0001")
        connection.exec_driver_sql("ALTER TABLE lectrack_version RENAME TO alembic_version")
        connection.exec_driver_sql("ALTER INDEX lectrack_version_pkc RENAME TO alembic_version_pkc")
    engine.dispose()
    with Archive(load_settings(database_url=url)) as archive:
        add_video(archive)
    assert sql(url, "SELECT to_regclass('alembic_version')") == [(None,)]
