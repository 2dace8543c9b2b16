"""Stored rule sets."""
