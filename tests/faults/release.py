"""The released version, from the repository's history."""

import shutil
import subprocess
from pathlib import Path

from tests.faults.pacing import PACING
from tests.harness.site import Site

RELEASE = "30af3a4"
_FOLDERS = ["engine", "store", "migrations", "worker", "service"]


def check_out_release(folder):
    """The folders to import it from, or None without its commit."""
    if not shutil.which("git"):
        return None
    archive = subprocess.run(["git", "archive", RELEASE, *_FOLDERS], cwd=Path(__file__).parents[2], capture_output=True)
    if archive.returncode:
        return None
    folder.mkdir()
    subprocess.run(["tar", "-x"], input=archive.stdout, cwd=folder, check=True)
    return [folder / name for name in _FOLDERS]


class PacedSite(Site):
    """Its jobs are paced. With `release`, it runs that version, uncompiled: its kernels are in no cache."""

    def __init__(self, folder, release=(), **settings):
        folder.mkdir()
        super().__init__(folder, **settings)
        self.release = release
        self.forked &= not release

    def environment(self, **settings):
        variables = {"PYTHONPATH": ":".join(map(str, [PACING, *self.release]))}
        return super().environment(**settings) | variables | ({"NUMBA_DISABLE_JIT": "1"} if self.release else {})
