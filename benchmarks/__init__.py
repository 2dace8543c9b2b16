"""Measurements of accuracy, speed and memory. Each module runs with `python -m`."""
