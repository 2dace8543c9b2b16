"""A small file system that can really be filled. A test that needs one skips where it may not mount."""

import base64
import random
import shutil
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

import pytest

from evorules_store.settings import MB
from tests.harness.processes import wait_until


def random_table(megabytes):
    """A CSV file that PostgreSQL cannot compress."""
    rng = random.Random(0)
    return b"note,y\n" + b"".join(base64.b64encode(rng.randbytes(765)) + b",ab\n" for _ in range(megabytes * 1024))


class SmallDisk:
    """A tmpfs on a temporary folder. Enter it before the processes that use it, so that it outlasts them."""

    def __enter__(self):
        self.path = Path(tempfile.mkdtemp(prefix="evorules-disk-"))
        mount = ["mount", "-t", "tmpfs", "-o", "size=1g", "tmpfs", self.path]
        if not shutil.which("mount") or subprocess.run(mount, capture_output=True).returncode:
            self.path.rmdir()
            pytest.skip("Mounting a tmpfs needs root, on Linux")
        return self

    def __exit__(self, *_):
        subprocess.run(["umount", "--lazy", self.path], check=True)  # a process that was killed may still be ending
        self.path.rmdir()

    def used(self):
        return shutil.disk_usage(self.path).used

    def leave(self, megabytes):
        """Sizes the disk so that this much is free."""

        def resize():  # which fails if more has been written meanwhile
            command = ["mount", "-o", f"remount,size={self.used() + megabytes * MB}", self.path]
            return subprocess.run(command, capture_output=True).returncode == 0

        wait_until(resize)

    def fill(self):
        """As another program would, to the last byte."""
        with suppress(OSError), (self.path / "filler").open("ab", buffering=0) as filler:
            while True:
                filler.write(bytes(MB))
