"""The card: a model of two labels as one table for each column, with the points of each range of its values."""
