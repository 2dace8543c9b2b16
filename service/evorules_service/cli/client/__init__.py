"""How the commands call a service."""
