"""The file formats. Each gives its column names and its rows of cells as text, and knows nothing of types."""
