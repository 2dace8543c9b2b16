"""The Palmer penguins table, and the tour that `evorules demo` takes with it."""
