"""Child processes that tests start, watch and end."""

import os
import signal
import socket
import subprocess
import time
from contextlib import suppress

import psutil


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def wait_until(condition, seconds=60, what=None):
    """Returns the condition's first true value. `what` gives the text for a failure."""
    started = time.monotonic()
    while not (value := condition()):
        waited = time.monotonic() - started
        assert waited < seconds, f"Not within {seconds} s. {what() if what else ''}"
        time.sleep(min(0.03 + waited / 8, 0.3))  # asking takes a core from what is awaited
    return value


def is_alive(process):
    """For a psutil.Process. Nobody may be there to reap an orphan, and its threads outlast its first one."""
    try:
        return process.is_running() and (process.status() != psutil.STATUS_ZOMBIE or process.num_threads() > 1)
    except psutil.NoSuchProcess:
        return False


class Process:
    """A command in a process group of its own, with its output in a file. It can be started again after its end."""

    stop_signal = signal.SIGTERM

    def __init__(self, command, log_path, **popen_options):
        self.command, self.log_path, self.popen_options = [str(part) for part in command], log_path, popen_options
        self.popen = None

    def start(self):
        with self.log_path.open("ab") as log:
            self.popen = self._launch(log)
        try:
            wait_until(lambda: self.popen.poll() is not None or self.is_up(), 120, self.log)
            assert self.popen.poll() is None, self.log()
        except BaseException:
            self.kill()
            raise
        return self

    def _launch(self, log):
        streams = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log}
        return subprocess.Popen(self.command, start_new_session=True, **streams, **self.popen_options)

    def is_up(self):
        return True

    def log(self):
        return self.log_path.read_text(errors="replace")

    def descendants(self, containing=""):
        """As psutil processes; only those whose command line has the text."""
        found = []
        for child in psutil.Process(self.popen.pid).children(recursive=True):
            with suppress(psutil.Error):
                if containing in " ".join(child.cmdline()):
                    found.append(child)
        return found

    def signal_alone(self, number):
        self.popen.send_signal(number)

    def signal_group(self, number):
        """To it and its children, as with SIGSTOP and SIGCONT."""
        os.killpg(self.popen.pid, number)

    def stop(self):
        """Asks it to end, and returns its exit code."""
        self.signal_alone(self.stop_signal)
        try:
            return self.popen.wait(30)
        finally:
            self.kill()

    def kill(self):
        """SIGKILL for it and its children at once, as in a power cut."""
        if self.popen.returncode is None:  # once it is reaped, its number may be another's
            self.signal_group(signal.SIGKILL)
            self.popen.wait()

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.kill()
