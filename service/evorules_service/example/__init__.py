"""The Palmer penguins table, which the demo and the first page offer."""
