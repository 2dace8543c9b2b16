"""How every process logs. Logs hold no records and no keys."""

import logging

from evorules_store.settings import Settings

# At INFO these tell of every message and request, in their own terms.
_TALKATIVE = ("alembic", "celery", "httpx", "kombu", "uvicorn")


def configure_logging(settings: Settings) -> None:
    logging.basicConfig(level=settings.log_level, format="%(asctime)s %(levelname)s %(name)s: %(message)s", force=True)
    for name in _TALKATIVE:
        logging.getLogger(name).setLevel(max(logging.WARNING, logging.root.level))
