"""Runs in each worker's parent process, and removes the logged decisions whose days are up."""

import logging
import threading

from evorules_migrations.schema import WrongSchemaError, require_schema
from evorules_store.database import Database
from evorules_store.decision_log.removal import expire
from evorules_store.errors import UNAVAILABLE

logger = logging.getLogger(__name__)

_REST_SECONDS = 60


def keep_expiring(database: Database, stopping: threading.Event) -> None:
    """Removes logged decisions as their days are up.

    It has its own thread, as a backlog must not hold up the sweeper.
    """
    while not stopping.is_set():
        try:
            with database.read() as session:
                require_schema(session)
            if expired := expire(database, stopping.is_set):
                logger.info("%d logged decision(s) were removed, as their days were up.", expired)
        except (*UNAVAILABLE, WrongSchemaError):
            pass  # the sweeper tells of both
        except Exception:
            logger.exception("Could not remove the logged decisions whose days are up.")
        stopping.wait(_REST_SECONDS)
