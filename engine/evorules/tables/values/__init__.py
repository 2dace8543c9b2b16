"""What a cell means: column specs, and the readers of numbers, categories and dates."""
