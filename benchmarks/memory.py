"""This process's memory, from Linux's own counters. Unlike getrusage's, their peak is not inherited from a parent."""

from pathlib import Path
from typing import Literal


def memory(field: Literal["VmRSS", "VmHWM"]) -> int:
    """Resident bytes: now, or at their peak."""
    lines = Path("/proc/self/status").read_text().splitlines()
    return next(int(line.split()[1]) * 1024 for line in lines if line.startswith(field))
