"""What a service process keeps for its whole life, and how a route gets it."""

import gc
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Annotated

from fastapi import Depends, Request

from evorules_service.datasets.parsers import Parsers
from evorules_service.decision_log.writer import LogWriter
from evorules_service.jobs.events import EventStreams
from evorules_service.keys.ring import KeyRing
from evorules_service.metrics.requests import RequestMetrics
from evorules_service.monitor.counter import CallCounter
from evorules_service.predictions.cache import PredictorCache
from evorules_store.database import Database
from evorules_store.settings import Settings
from evorules_worker.broker import Broker

# A large call makes tens of thousands of lists and dicts. At Python's 700, collecting takes as long as predicting.
_OBJECTS_BETWEEN_COLLECTIONS = 50_000
# The event loop needs the interpreter's lock several times for one request, and waits this long for a busy thread.
_SWITCH_SECONDS = 0.002


class Resources:
    """Making them connects to nothing, so the service starts while the database or the broker is down."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.database = Database(settings.database)
        self.broker = Broker(settings)
        self.keys = KeyRing(settings)
        self.requests = RequestMetrics()
        self.streams = EventStreams(self.database)
        self.parsers = Parsers(settings)
        # Connections of its own: following an alias must not queue behind busy routes.
        self.predictors = PredictorCache(Database(settings.database), settings.cached_models)
        self.counter = CallCounter(Database(settings.database), settings.monitor_days)
        self.log = LogWriter(Database(settings.database))

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
        sys.setswitchinterval(_SWITCH_SECONDS)
        async with (
            self.parsers.running(),
            self.keys.following(),
            self.predictors.following(),
            self.counter.writing(),
            self.log.writing(),
        ):
            yield
        self.database.close()


async def resources_of(request: Request) -> Resources:
    resources: Resources = request.app.state.resources
    return resources


Uses = Annotated[Resources, Depends(resources_of)]
