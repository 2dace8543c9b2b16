"""A module for each table. A query takes a session, and leaves the commit to its caller."""
