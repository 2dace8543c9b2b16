"""Jobs that misbehave, or take their time, inside a real worker."""

from pathlib import Path

SABOTAGE = Path(__file__).parent
"""On the PYTHONPATH of every process that a test starts."""
