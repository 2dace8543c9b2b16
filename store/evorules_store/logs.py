"""How every process logs: an event a line, with the ids of its request or job, and with no records and no keys."""

import logging
import re
import sys
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from types import MappingProxyType
from urllib.parse import unquote, urlsplit

import structlog
from structlog.typing import EventDict, Processor

from evorules_store.queries.keys import PREFIX
from evorules_store.settings import Settings
from evorules_store.tracebacks import describe_error

logger = logging.getLogger(__name__)

CONTEXT: ContextVar[Mapping[str, object]] = ContextVar("log_context", default=MappingProxyType({}))
"""Fields for every line. `log_context` is the usual way to set them."""

_OURS = ("evorules", "evorules_store", "evorules_migrations", "evorules_worker", "evorules_service")
_SECRETS = rf"(?<=://)[^/\s:@]*:\S*(?=@)|(?<=password=)[^&\s]+|(?<=Bearer )\S+|{PREFIX}[0-9a-f]{{16,}}"
_SHORTEST_SECRET = 8  # a shorter one is likely to be part of ordinary words


@contextmanager
def log_context(**fields: object) -> Iterator[None]:
    """Adds the fields to all that this thread or task logs inside the block."""
    token = CONTEXT.set({**CONTEXT.get(), **fields})
    try:
        yield
    finally:
        CONTEXT.reset(token)


def configure_logging(settings: Settings) -> None:
    """Formats all that goes through `logging`, and warnings and uncaught errors too. `extra` gives fields."""
    handler = logging.StreamHandler()
    handler.setFormatter(_Formatter(settings))
    level = logging.getLevelNamesMapping()[settings.log_level]
    # Below WARNING libraries tell of every message, statement and request, with their contents.
    logging.basicConfig(level=max(level, logging.WARNING), handlers=[handler], force=True)
    for name in _OURS:
        logging.getLogger(name).setLevel(level)
    logging.getLogger("python_multipart").setLevel(logging.CRITICAL)  # it quotes bad uploads, whose senders are told
    logging.captureWarnings(True)
    sys.excepthook = lambda _, error, __: _log_uncaught(error)
    threading.excepthook = lambda failure: _log_uncaught(failure.exc_value)


def _log_uncaught(error: BaseException | None) -> None:
    if not isinstance(error, SystemExit | KeyboardInterrupt):
        logger.critical("A fault was not caught.", exc_info=error)


class _Formatter(structlog.stdlib.ProcessorFormatter):
    def __init__(self, settings: Settings) -> None:
        self._secrets = re.compile("|".join([_SECRETS, *map(re.escape, _set_secrets(settings))]))
        renderer: Processor = structlog.processors.JSONRenderer()
        if settings.log_format == "text" or (settings.log_format is None and sys.stderr.isatty()):
            renderer = structlog.dev.ConsoleRenderer(colors=False, pad_event_to=0, sort_keys=False)
        stamp = structlog.processors.TimeStamper(fmt="iso", utc=True)
        steps: list[Processor] = [stamp, structlog.stdlib.add_log_level, structlog.stdlib.add_logger_name]
        super().__init__(foreign_pre_chain=steps, processors=[self._complete, self._hide_secrets, renderer])
        self._add_extra = structlog.stdlib.ExtraAdder()

    def _complete(self, _: object, method: str, event: EventDict) -> EventDict:
        record: logging.LogRecord = event["_record"]
        event.update(CONTEXT.get())
        if record.name.partition(".")[0] in _OURS:
            self._add_extra(logger, method, event)
        elif "exc_info" in event:  # a library puts the error's text in the arguments, or in further lines
            event["event"] = str(record.msg).partition("\n")[0]
        if error := event.pop("exc_info", (None, None))[1]:
            event["exception"] = describe_error(error)
        return self.remove_processors_meta(logger, method, event)

    def _hide_secrets(self, _: object, __: str, event: EventDict) -> EventDict:
        return {
            field: value if isinstance(value, int | float | None) else self._secrets.sub("***", str(value))
            for field, value in event.items()
        }


def _set_secrets(settings: Settings) -> list[str]:
    secrets = [settings.database.password or ""]
    if settings.api_key is not None:
        secrets.append(settings.api_key.get_secret_value())
    if settings.broker_url is not None:
        secrets.append(unquote(urlsplit(settings.broker_url.get_secret_value()).password or ""))
    return [secret for secret in secrets if len(secret) >= _SHORTEST_SECRET]
