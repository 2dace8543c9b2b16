"""Brings a database up to date, and tells whether it is."""

from functools import cache
from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import Connection, func, select, text
from sqlalchemy.orm import Session

from evorules_store.database import Database

_MIGRATION_LOCK = int.from_bytes(b"evorules")


class WrongSchemaError(Exception):
    """The database is another version's."""


def alembic_config(connection: Connection | None = None) -> Config:
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(Path(__file__).parent).replace("%", "%%"))
    return config


def migrate(database: Database) -> None:
    """All in one transaction. Processes that start together take turns."""
    with database.write() as session:
        connection = session.connection()
        if connection.dialect.name == "postgresql":
            connection.execute(select(func.pg_advisory_xact_lock(_MIGRATION_LOCK)))
        command.upgrade(alembic_config(connection), "head")


@cache
def latest_revision() -> str | None:
    return ScriptDirectory.from_config(alembic_config()).get_current_head()


def require_schema(session: Session) -> None:
    """Raises WrongSchemaError. A database that was never migrated is no version's: it counts as unavailable."""
    found = session.scalar(text("SELECT version_num FROM alembic_version"))
    if found == latest_revision():
        return
    if found in {script.revision for script in ScriptDirectory.from_config(alembic_config()).walk_revisions()}:
        fault, remedy = "an earlier", "Stop that version's processes, run `evorules migrate`"
    else:
        fault, remedy = "a later", "Install that version here"
    raise WrongSchemaError(
        f"The database is from {fault} version of evorules (its schema is {found}, and this version's is"
        f" {latest_revision()}). {remedy}, and start this again."
    )


def current_revision(database: Database) -> str | None:
    """None if the database has never been migrated."""
    with database.engine.connect() as connection:
        return MigrationContext.configure(connection).get_current_revision()
