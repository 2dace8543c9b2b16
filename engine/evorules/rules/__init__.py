"""The rule set: its JSON, its text and its predictions."""
