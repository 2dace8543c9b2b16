"""An installation of evorules: its settings, and the processes that are started with them."""

import itertools
import os
import subprocess
import sys
from contextlib import ExitStack
from functools import cached_property

import httpx

from evorules_migrations.schema import migrate
from evorules_store.database import Database
from evorules_store.settings import Settings, variable
from tests.harness.api import Api
from tests.harness.forks import Fork, run_forked
from tests.harness.processes import Process, free_port

EVORULES = [sys.executable, "-m", "evorules_service"]


class Command(Process):
    """An `evorules` command that goes on."""

    def __init__(self, arguments, log_path, env, forked=False):
        self.arguments, self.forked = arguments, forked
        super().__init__([*EVORULES, *arguments], log_path, env=env)

    def _launch(self, log):
        return Fork(self.arguments, log, log, **self.popen_options) if self.forked else super()._launch(log)


class Service(Command):
    """`evorules serve`. After `kill()` or `stop()`, `start()` brings it back on the same port."""

    def __init__(self, arguments, log_path, env, forked=False):
        port = free_port()
        self.url = f"http://127.0.0.1:{port}"
        self.api = Api(self.url, env.get(variable("api_key")))
        super().__init__(["serve", "--port", port, *arguments], log_path, env, forked)

    def is_up(self):
        try:
            return self.api.get("/health/live").is_success
        except httpx.TransportError:
            return False


class Site(ExitStack):
    """Settings are given by their names in `Settings`. Leaving the `with` block ends all that was started."""

    forked = False  # true under pytest; a benchmark's processes must have their own memory

    def __init__(self, folder, **settings):
        super().__init__()
        self.folder = folder
        # Without warming, a test compiles only the method that it uses.
        self.given = {"data_dir": folder / "data", "warm_up": False, **settings}
        self._numbers = itertools.count(1)

    @cached_property
    def settings(self):
        given = {name: value for name, value in self.given.items() if value is not None}
        return Settings.model_validate({"database_url": None, "broker_url": None, "api_key": None, **given})

    @cached_property
    def database(self):
        database = Database(self.settings.database)
        self.callback(database.close)
        return database

    def migrate(self):
        migrate(self.database)
        return self

    def environment(self, **settings):
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("EVORULES_")}
        given = {**self.given, **settings}
        return inherited | {variable(name): str(value) for name, value in given.items() if value is not None}

    def serve(self, *arguments, **settings):
        """Returns once it answers. With no broker it has a worker, unless it is given "--no-worker"."""
        return self.enter_context(
            Service(arguments, self._log_path("serve"), self.environment(**settings), self.forked)
        )

    def worker(self, **settings):
        return self.enter_context(
            Command(["worker"], self._log_path("worker"), self.environment(**settings), self.forked)
        )

    def run(self, *arguments, **settings):
        """Runs an `evorules` command to its end."""
        if self.forked:
            return run_forked(arguments, self.environment(**settings))
        command = [*EVORULES, *map(str, arguments)]
        return subprocess.run(command, env=self.environment(**settings), capture_output=True, text=True, timeout=600)

    def _log_path(self, command):
        return self.folder / f"{command}-{next(self._numbers)}.log"
