"""docker-compose.yml as Compose itself reads it, and its services as processes on this machine."""

import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from functools import cache
from pathlib import Path

import pytest

from tests.harness.api import Api
from tests.harness.processes import Process, free_port
from tests.harness.servers import postgresql_programs, unprivileged

ROOT = Path(__file__).parents[2]


def write_secrets(folder):
    script = [sys.executable, "-I", "-S", ROOT / "deploy" / "write_secrets.py"]  # with the standard library alone
    return subprocess.run(script, cwd=folder, check=True, capture_output=True, text=True).stdout


@cache
def compose():
    """The command, by its full path."""
    program = [path] if (path := shutil.which("docker-compose")) else [shutil.which("docker"), "compose"]
    if not program[0] or not _is_modern(program):
        pytest.skip("Docker Compose 2 or later is not installed")
    return program


def run_config(folder):
    """`docker-compose config`, with the .env of the folder. It needs no Docker engine."""
    shutil.copy(ROOT / "docker-compose.yml", folder)
    env = {name: os.environ[name] for name in ("PATH", "HOME") if name in os.environ}
    command = [*compose(), "config", "--format", "json"]
    return subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True)


def make_up(folder, version, **shell):
    """With a `docker` of that Compose version, which prints what it would start."""
    for name in ("Makefile", "docker-compose.yml"):
        shutil.copy(ROOT / name, folder)
    shutil.copytree(ROOT / "deploy", folder / "deploy", dirs_exist_ok=True)
    docker = folder / "docker"
    docker.write_text(
        f'#!/bin/sh\n[ "$2" = version ] && exec echo {version}\n'
        f'shift; options="$*"; exec {shlex.join(compose())} ${{options%% up *}} config --format json\n'
    )
    docker.chmod(0o700)
    env = {"PATH": f"{folder}:{os.environ['PATH']}", "HOME": str(folder), "PYTHON": sys.executable, **shell}
    return subprocess.run(["make", "--silent", "up"], cwd=folder, env=env, capture_output=True, text=True)


def _is_modern(program):
    version = subprocess.run([*program, "version"], capture_output=True, text=True)
    return version.stdout.startswith("Docker Compose version")  # the first edition spells it "docker-compose"


def services_of(folder):
    config = run_config(folder)
    assert (config.returncode, config.stderr) == (0, "")
    return json.loads(config.stdout)["services"]


class Container(Process):
    """It is up once its health check passes."""

    def __init__(self, command, check, log_path, **options):
        super().__init__(command, log_path, **options)
        self.check = check

    def is_up(self):
        if self.check[0] == "python" and self.popen.poll() is None:
            time.sleep(1.5)  # without a pause, such checks take a core from what they wait for
        return subprocess.run(self.check, env=self.popen_options["env"], capture_output=True).returncode == 0


class Stack(ExitStack):
    """Commands, environments and health checks are the file's own, but for hosts and ports: all is on loopback."""

    def __init__(self, folder):
        super().__init__()
        if not shutil.which("redis-server"):
            pytest.skip("Redis is not installed")
        self.folder, self.services, self.running = folder, services_of(folder), {}
        self.ports = {port: str(free_port()) for port in ("5432", "6379", "8000")}
        self.path = os.pathsep.join([str(Path(sys.executable).parent), str(postgresql_programs()), os.environ["PATH"]])
        self.url = f"http://127.0.0.1:{self.ports['8000']}"
        self.api = Api(self.url, self.services["service"]["environment"]["EVORULES_API_KEY"])

    def up(self, name):
        """Starts a service, after those that it depends on. One with no health check is run to its end."""
        service = self.services[name]
        if name in self.running:
            return
        for needed in service.get("depends_on", ()):
            self.up(needed)
        command, options = self._local(service["command"]), {"env": self.environment(name), "cwd": self.folder}
        if "healthcheck" not in service:
            subprocess.run(command, check=True, **options)
            self.running[name] = []
            return
        if name == "postgres":
            options |= self._set_up_postgres(options["env"])
            command += ["-h", "127.0.0.1", "-p", self.ports["5432"], "-k", ""]
        if name == "redis":
            command += ["--bind", "127.0.0.1", "--port", self.ports["6379"]]
        check = self._local(service["healthcheck"]["test"][1:])
        self.running[name] = []
        for replica in range(service.get("deploy", {}).get("replicas", 1)):
            container = Container(command, check, self.folder / f"{name}-{replica}.log", **options)
            self.running[name].append(self.enter_context(container))
        if name == "postgres":
            self.callback(container.stop)  # or its shared memory would stay behind
            self.exec_in_postgres(f"createdb -U {options['env']['POSTGRES_USER']} {options['env']['POSTGRES_DB']}")

    def stop(self, *names):
        for name in names:
            assert {container.stop() for container in self.running.pop(name)} <= {0}

    def environment(self, name):
        given = self.services[name]["environment"]
        inherited = {key: value for key, value in os.environ.items() if key.startswith(("NUMBA_", "PYTHONPATH"))}
        return {**inherited, "PATH": self.path, **dict(zip(given, self._local(given.values()), strict=True))}

    def exec_in_postgres(self, line):
        """In the container, clients would use its socket, and need no password."""
        env = self.environment("postgres")
        env |= {"PGHOST": "127.0.0.1", "PGPORT": self.ports["5432"], "PGPASSWORD": env["POSTGRES_PASSWORD"]}
        subprocess.run(line, shell=True, check=True, env=env, cwd=self.folder)

    def _local(self, words):
        postgres, redis, service = self.ports.values()
        whole = {**self.ports, "0.0.0.0": "127.0.0.1"}
        return [
            whole.get(word, word)
            .replace("@postgres:5432/", f"@127.0.0.1:{postgres}/")
            .replace("@redis:6379/", f"@127.0.0.1:{redis}/")
            .replace(", 8000)", f", {service})")
            for word in words
        ]

    def _set_up_postgres(self, env):
        """What the image's entry point does with its variables."""
        folder = Path(self.enter_context(tempfile.TemporaryDirectory(prefix="evorules-postgresql-")))
        options = unprivileged(folder) | {"env": env | {"PGDATA": str(folder / "data")}}
        (folder / "password").write_text(env["POSTGRES_PASSWORD"])
        initdb = ["initdb", "-U", env["POSTGRES_USER"], "--pwfile=password", "-A", "scram-sha-256", "-E", "UTF8", "-N"]
        subprocess.run(initdb, check=True, capture_output=True, **options)
        return options
