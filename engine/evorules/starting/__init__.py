"""Training that starts from rules which people already have."""
