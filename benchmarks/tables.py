"""Loads a folder of CSV files. The target is the last column, and an empty cell is a missing value."""

from pathlib import Path

import pandas as pd


def load(path: Path) -> tuple[pd.DataFrame, pd.Series]:
    """The columns, with text as pandas categories, and the labels as text."""
    target = pd.read_csv(path, nrows=0).columns[-1]
    frame = pd.read_csv(path, keep_default_na=False, na_values=[""], dtype={target: str}, low_memory=False)
    frame = frame.dropna(subset=target).reset_index(drop=True)
    labels = frame.pop(target)
    text = frame.select_dtypes(exclude="number").columns
    return frame.astype(dict.fromkeys(text, "category")), labels
