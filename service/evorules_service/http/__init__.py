"""What all routes share: problems, request bodies, lists and the guard."""
