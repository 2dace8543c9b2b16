"""Tiny jobs that last as a large one would, without taking a core."""

from pathlib import Path

PACING = Path(__file__).parent
"""For a worker's PYTHONPATH."""
