"""A small table, and what a reading of it must come to however it was saved."""

import csv
import io
import random

import numpy as np

from evorules.tables.reading import ReadLimits, ReadOptions, read_dataset
from evorules.tables.values.columns import NumberColumn

NAMES = ["age", "income", "city", "zip", "risk"]


def loans(count=60):
    rng = random.Random(0)
    cities = ["Oslo", "Malmö", "Köln, Süd", "St. John's"]
    rows = []
    for at in range(count):
        age, income, city = rng.randint(18, 80), round(rng.uniform(-2000, 9000), 2), rng.choice(cities)
        risk = "bad" if income < 2500 or (city == "Malmö" and age < 50) else "good"
        rows.append([None if at % 9 == 4 else age, income, city, rng.choice(["02139", "10115", "94110"]), risk])
    return rows


def written(rows, names=NAMES, number=str, missing="", **dialect):
    """As CSV. `number` spells the floats."""
    out = io.StringIO()
    writer = csv.writer(out, **{"lineterminator": "\n", **dialect})
    for row in [names, *rows] if names else rows:
        writer.writerow(missing if cell is None else number(cell) if isinstance(cell, float) else cell for cell in row)
    return out.getvalue()


def read(content, filename="table.csv", limits=None, **options):
    data = content.encode() if isinstance(content, str) else content
    return read_dataset(data, filename, ReadOptions(**options), ReadLimits(**limits or {}))


def read_cells(cells, name="x", **options):
    """A table of these cells and a label."""
    return read(written([[cell, "ab"[at % 2]] for at, cell in enumerate(cells)], [name, "label"]), **options)


def values(column):
    if isinstance(column, NumberColumn):
        return [None if np.isnan(value) else value for value in column.values.tolist()]
    return [column.spec.values[code] if code >= 0 else {-1: None, -2: "unlisted"}[code] for code in column.codes]


def rows_of(dataset, names=None):
    names = names or [column.name for column in dataset.profile.columns]
    return [list(row) for row in zip(*(values(dataset.column(name)) for name in names), strict=True)]


def codes(dataset):
    return [warning.code for warning in dataset.profile.warnings]


def message(dataset, code):
    (found,) = [warning.message for warning in dataset.profile.warnings if warning.code == code]
    return found
