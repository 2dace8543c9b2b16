"""A container's health check: `python -m evorules_worker.health` exits with 0 if a worker on this host is beating."""

import socket
import sys

from evorules_store.database import Database
from evorules_store.errors import UNAVAILABLE, cause
from evorules_store.queries import workers
from evorules_store.settings import Settings


def main() -> None:
    host = socket.gethostname()
    try:
        with Database(Settings().database).read() as session:
            if not workers.is_live_on(session, host):
                sys.exit(f"No worker on {host} has a recent heartbeat.")
    except UNAVAILABLE as error:
        sys.exit(f"The database is down, or needs `evorules migrate`: {cause(error)}")


if __name__ == "__main__":
    main()
