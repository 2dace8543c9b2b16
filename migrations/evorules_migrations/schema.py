"""Brings a database up to date, and tells whether it is."""

from pathlib import Path
from typing import TYPE_CHECKING

from sqlalchemy import Connection, func, inspect, select, text
from sqlalchemy.orm import Session

from evorules_store.database import Database

if TYPE_CHECKING:  # every process checks the schema, and few need Alembic
    from alembic.config import Config

LATEST_REVISION = "0010"

_REVISION = text("SELECT version_num FROM alembic_version")
_MIGRATION_LOCK = int.from_bytes(b"evorules")


class WrongSchemaError(Exception):
    """The database is another version's."""


def alembic_config(connection: Connection | None = None) -> "Config":
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(Path(__file__).parent).replace("%", "%%"))
    return config


def migrate(database: Database) -> None:
    """Brings the schema up to date in one transaction. Processes that start together take turns."""
    from alembic import command

    with database.essential_write() as session:
        connection = session.connection()
        if connection.dialect.name == "postgresql":
            connection.execute(select(func.pg_advisory_xact_lock(_MIGRATION_LOCK)))
        command.upgrade(alembic_config(connection), "head")


def require_schema(session: Session) -> None:
    """Raises WrongSchemaError. A database that was never migrated is no version's: it counts as unavailable."""
    found = session.scalar(_REVISION)
    if found == LATEST_REVISION:
        return
    from alembic.script import ScriptDirectory

    if found in {script.revision for script in ScriptDirectory.from_config(alembic_config()).walk_revisions()}:
        fault, remedy = "an earlier", "Stop that version's processes, run `evorules migrate`"
    else:
        fault, remedy = "a later", "Install that version here"
    raise WrongSchemaError(
        f"The database is from {fault} version of evorules (its schema is {found}, and this version's is"
        f" {LATEST_REVISION}). {remedy}, and start this again."
    )


def current_revision(database: Database) -> str | None:
    """Returns the schema's revision, or None if the database has never been migrated."""
    with database.engine.connect() as connection:
        return connection.scalar(_REVISION) if inspect(connection).has_table("alembic_version") else None
