"""Runs the real command against one service, through pipes or in a terminal."""

import json
import os
import pty
import re
import signal
import subprocess
import threading
from contextlib import ExitStack, suppress

from tests.harness.forks import run_forked
from tests.harness.processes import wait_until
from tests.harness.sabotage.sitecustomize import DAWDLES
from tests.harness.site import EVORULES

QUICK = ["--method", "entropy", "-p", "population=20", "-p", "generations=10"]
ENDLESS = ["--method", "entropy", "-p", "population=20", "-p", "generations=10000", "--seed", DAWDLES]

_STEERING = ("EVORULES_", "FORCE_COLOR", "NO_COLOR", "TTY_", "GITHUB_ACTIONS", "PY_COLORS")


def _heed_signals():
    """Tests that were started in the background, or under nohup, would hand these down as ignored."""
    for number in (signal.SIGINT, signal.SIGHUP):
        signal.signal(number, signal.SIG_DFL)


class Shell(ExitStack):
    """Commands run in `folder`. Leaving the `with` block ends those that still run."""

    def __init__(self, url, folder):
        super().__init__()
        self.folder = folder
        inherited = {name: value for name, value in os.environ.items() if not name.startswith(_STEERING)}
        self.environment = inherited | {"EVORULES_URL": url, "PYTHONIOENCODING": "utf-8", "TERM": "xterm"}

    def write(self, name, content):
        (self.folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return name

    def run(self, *arguments, stdin=b"", **environment):
        if stdin or environment:
            process = self._start(arguments, environment, subprocess.PIPE, subprocess.PIPE)
            printed = [stream.decode() for stream in process.communicate(stdin, timeout=600)]
            result = subprocess.CompletedProcess(arguments, process.returncode, *printed)
        else:
            result = run_forked(arguments, self.environment, self.folder)
        assert "Traceback" not in result.stderr, result.stderr
        return result

    def out(self, *arguments, **options):
        result = self.run(*arguments, **options)
        assert result.returncode == 0, result.stderr
        return result.stdout

    def json(self, *arguments, **options):
        return json.loads(self.out(*arguments, "--json", **options))

    def error(self, *arguments, status=1, **options):
        """Standard error, of a command that fails and prints nothing else."""
        result = self.run(*arguments, **options)
        assert (result.returncode, result.stdout) == (status, ""), result.stderr
        return result.stderr

    def terminal(self, *arguments, columns=200):
        screen, device = pty.openpty()
        process = self._start(arguments, {"COLUMNS": str(columns)}, subprocess.DEVNULL, device)
        os.close(device)
        return Terminal(process, screen)

    def _start(self, arguments, environment, stdin, output):
        process = subprocess.Popen(
            [*EVORULES, *map(str, arguments)],
            cwd=self.folder,
            env=self.environment | environment,
            stdin=stdin,
            stdout=output,
            stderr=output,
            preexec_fn=_heed_signals,
        )
        self.enter_context(process)
        self.callback(process.kill)
        return process


class Terminal:
    """A running command. `raw` has all that it wrote so far, and `text` the same without colours and moves."""

    def __init__(self, process, screen):
        self.process, self.raw = process, b""
        self._reader = threading.Thread(target=self._read, args=[screen], daemon=True)
        self._reader.start()

    @property
    def text(self):
        return re.sub(r"\x1b\[[?\d;]*[A-Za-z]", "", self.raw.decode(errors="replace")).replace("\r\n", "\n")

    def expect(self, pattern):
        return wait_until(lambda: re.search(pattern, self.text), 240, lambda: self.text[-2000:])

    def end(self, send=None):
        """The exit status, perhaps after a signal."""
        if send is not None:
            self.process.send_signal(send)
        status = self.process.wait(240)
        self._reader.join()
        assert "Traceback" not in self.text, self.text
        return status

    def _read(self, screen):
        with suppress(OSError), open(screen, "rb", buffering=0) as stream:  # Linux ends it with an error
            while piece := stream.read(65536):
                self.raw += piece
