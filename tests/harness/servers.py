"""A throwaway PostgreSQL cluster and Redis. A test that needs one skips where it is not installed."""

import os
import secrets
import shutil
import signal
import subprocess
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import psycopg
import pytest
import redis

from tests.harness.processes import Process, free_port


def postgresql_programs():
    on_path = shutil.which("initdb")
    found = [Path(on_path).resolve()] if on_path else sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    if not found:
        pytest.skip("PostgreSQL is not installed")
    return found[-1].parent


def unprivileged(folder):
    """Options for Popen, as PostgreSQL refuses to run as root. Not for pytest's folders, which others cannot enter."""
    if os.geteuid() != 0:
        return {"cwd": folder}
    shutil.chown(folder, "nobody")
    return {"cwd": folder, "user": "nobody"}


def _signal_each(processes, number):
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.send_signal(number)


class PostgreSQL(Process):
    """`stop()` and `start()` keep its data and its port."""

    stop_signal = signal.SIGINT  # its fast shutdown, which does not wait for clients

    def __init__(self, *settings, disk=None):
        """Each setting is "name=value". `disk` is a folder for its data; its log stays elsewhere."""
        programs = postgresql_programs()
        self.folder, self.port = Path(tempfile.mkdtemp(prefix="evorules-postgresql-")), free_port()
        options = unprivileged(self.folder)
        data = (unprivileged(disk)["cwd"] if disk else self.folder) / "data"
        initdb = [programs / "initdb", data, "-U", "evorules", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync"]
        subprocess.run(initdb, check=True, capture_output=True, **options)
        command = [programs / "postgres", "-D", data, "-h", "127.0.0.1", "-p", self.port, "-k", "", "-F"]
        command += [f"--{setting}" for setting in settings]
        super().__init__(command, self.folder / "log", **options)

    def url(self, name="postgres"):
        return f"postgresql://evorules@127.0.0.1:{self.port}/{name}"

    def new_database(self):
        """The URL of an empty database."""
        name = f"test_{secrets.token_hex(4)}"
        with psycopg.connect(self.url(), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self.url(name)

    def new_schema(self):
        """The URL of an empty schema, which serves as a database and is some hundred files cheaper."""
        name = f"test_{secrets.token_hex(4)}"
        with psycopg.connect(self.url(), autocommit=True) as connection:
            connection.execute(f"CREATE SCHEMA {name}")
        return f"{self.url()}?options=-csearch_path={name}"

    def is_up(self):
        try:
            psycopg.connect(self.url()).close()
        except psycopg.OperationalError:
            return False
        return True

    @contextmanager
    def frozen(self):
        """As when its machine stalls: its sockets stay open, and nothing answers."""
        self.signal_alone(signal.SIGSTOP)
        children = self.descendants()  # each leads a process group of its own
        try:
            _signal_each(children, signal.SIGSTOP)
            yield
        finally:
            _signal_each(self.descendants(), signal.SIGCONT)
            self.signal_alone(signal.SIGCONT)

    @contextmanager
    def stopped(self):
        self.stop()
        try:
            yield
        finally:
            self.start()

    def crash(self):
        """Its immediate shutdown: no checkpoint, so the next start replays the log."""
        self.signal_alone(signal.SIGQUIT)
        self.popen.wait(30)

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.folder)


class PgBouncer(Process):
    """In transaction mode, before a PostgreSQL of the tests, with few connections so that clients must share them."""

    def __init__(self, server):
        program = shutil.which("pgbouncer", path=f"{os.environ['PATH']}:/usr/sbin")
        if not program:
            pytest.skip("PgBouncer is not installed")
        self.port = free_port()
        config = server.folder / f"pgbouncer-{self.port}.ini"
        config.write_text(
            f"[databases]\n* = host=127.0.0.1 port={server.port} user=evorules\n"
            f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {self.port}\nunix_socket_dir =\nauth_type = any\n"
            "pool_mode = transaction\ndefault_pool_size = 4\nserver_round_robin = 1\nserver_login_retry = 1\n"
        )
        super().__init__([program, config], config.with_suffix(".log"), **unprivileged(server.folder))

    def is_up(self):
        return "process up" in self.log()


class Redis(Process):
    """It saves nothing, so `kill()` and `start()` bring it back empty, on the same port."""

    def __init__(self, folder, *arguments):
        if not shutil.which("redis-server"):
            pytest.skip("Redis is not installed")
        self.port = port = free_port()
        self.url = f"redis://127.0.0.1:{port}/0"
        command = ["redis-server", "--bind", "127.0.0.1", "--port", port, "--save", "", "--dir", folder, *arguments]
        super().__init__(command, folder / f"redis-{port}.log")

    def is_up(self):
        try:
            with redis.Redis.from_url(self.url, retry=None) as client:
                return client.ping()
        except redis.RedisError:
            return False
