"""Jobs that misbehave inside a real worker."""

from pathlib import Path

SABOTAGE = {"PYTHONPATH": str(Path(__file__).parent)}
"""For a worker's environment."""
