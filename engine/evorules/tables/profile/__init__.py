"""What a file's columns are: their types, roles and warnings."""
