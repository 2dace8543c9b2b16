"""The `evorules` command in a process of its own, forked from an interpreter that has already loaded the libraries.

Loading them is most of what a short test costs. The command's own children start afresh, as they always do.
"""

import multiprocessing
import os
import runpy
import signal
import subprocess
import sys
import threading
from multiprocessing.connection import Connection, wait
from tempfile import TemporaryFile

_CONTEXT = multiprocessing.get_context("forkserver")
# Not the command line itself, which looks at its terminal as it is imported.
_LOADED = ["evorules_service.app", "evorules_service.server", "evorules_worker.embedded", "evorules_store.postgresql"]
_CONTEXT.set_forkserver_preload([__name__, *_LOADED, "alembic.command", "httpcore", "httpx", "rich.progress", "typer"])
_LOCK = threading.Lock()  # an exit code can be read only once, and each start looks for them all


class Fork:
    """Has the parts of `subprocess.Popen` that the tests use. It leads a session, and has no input."""

    def __init__(self, arguments, stdout, stderr, env, cwd="."):
        outputs = [Connection(os.dup(file.fileno())) for file in (stdout, stderr)]
        ready, tell = _CONTEXT.Pipe(duplex=False)
        self._process = _CONTEXT.Process(target=_run, args=([*map(str, arguments)], outputs, env, cwd, tell))
        with _LOCK, outputs[0], outputs[1], tell:
            self._process.start()
        with ready:
            self.pid, self.returncode = ready.recv(), None

    def poll(self):
        with _LOCK:
            self.returncode = self._process.exitcode
        return self.returncode

    def wait(self, timeout=600):
        assert wait([self._process.sentinel], timeout), f"It did not end within {timeout} s."
        return self.poll()

    def send_signal(self, number):
        if self.poll() is None:
            os.kill(self.pid, number)


def run_forked(arguments, env, cwd="."):
    """As `subprocess.run`, with its output captured as text."""
    with TemporaryFile() as stdout, TemporaryFile() as stderr:
        fork = Fork(arguments, stdout, stderr, env, cwd)
        try:
            fork.wait()
        finally:
            fork.send_signal(signal.SIGKILL)
        printed = (os.pread(file.fileno(), file.tell(), 0).decode() for file in (stdout, stderr))
        return subprocess.CompletedProcess(arguments, fork.returncode, *printed)


def _run(arguments, outputs, env, cwd, tell):
    os.setsid()
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    sys.stdin = os.fdopen(os.dup2(sys.stdin.fileno(), 0))  # multiprocessing has opened /dev/null under another number
    for number, output in enumerate(outputs, 1):
        with output:
            os.dup2(output.fileno(), number)
    with tell:
        tell.send(os.getpid())
    sys.argv[1:] = arguments
    runpy.run_module("evorules_service", run_name="__main__", alter_sys=True)
