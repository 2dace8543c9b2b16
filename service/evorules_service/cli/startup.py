"""The first steps of the commands that use the database. This module is heavy: import it inside a command."""

from importlib.util import find_spec

from alembic.util import CommandError
from pydantic import ValidationError
from sqlalchemy.exc import SQLAlchemyError

from evorules_migrations.schema import migrate
from evorules_service.cli.exits import fail
from evorules_store.database import Database
from evorules_store.errors import DiskFullError, cause
from evorules_store.logs import configure_logging
from evorules_store.settings import Settings, variable


def load_settings() -> Settings:
    """Reads the settings and sets up logging.

    Call it before importing the service or the worker, which Windows cannot import.
    """
    if find_spec("fcntl") is None:
        fail(
            "the service and its workers run on Linux and macOS. On Windows, run them in WSL 2 or Docker."
            " RuleClassifier, and the commands that call a service, need neither."
        )
    try:
        settings = Settings()
    except ValidationError as error:
        faults = ((str(fault["loc"][0]), fault["msg"].removeprefix("Value error, ")) for fault in error.errors())
        fail("; ".join(f"{variable(name)}: {message}" for name, message in faults))
    configure_logging(settings)
    return settings


def bring_up_to_date(settings: Settings) -> None:
    database = Database(settings.database)
    try:
        migrate(database)
    except (SQLAlchemyError, DiskFullError, OSError) as error:
        fail(f"could not migrate {database_name(settings)}: {cause(error)}")
    except CommandError as error:
        fail(f"{database_name(settings)} is from a later version of evorules, or another program: {error}")
    finally:
        database.close()


def database_name(settings: Settings) -> str:
    """Returns the database's URL without its password, and without its query, which may also hold one."""
    return settings.database.set(query={}).render_as_string(hide_password=True)
