"""Names, such as `production`, that point to a model and can be moved."""
