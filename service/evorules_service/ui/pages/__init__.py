"""A module for each group of pages, with its router. Its templates are in `templates/`."""
