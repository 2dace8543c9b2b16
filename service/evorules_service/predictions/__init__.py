"""Answers for records, from models that are kept compiled."""
