"""Small tables, written as CSV and read as an upload is."""

import csv
import io

import numpy as np

from evorules.tables.reading import read_dataset
from evorules.training.request import TrainingRequest
from evorules.training.run import train


def dataset(columns):
    text = io.StringIO()
    csv.writer(text).writerows([columns, *zip(*columns.values(), strict=True)])
    return read_dataset(text.getvalue().encode(), "table.csv")


def trained(columns, **request):
    return train(dataset(columns), TrainingRequest(**{"target": "risk", **request}))


def loans(rows=1500, seed=0, shift=0.0):
    """Noisy, with about one bad loan in six. `shift` lengthens the loans."""
    rng = np.random.default_rng(seed)
    months = rng.integers(6, 49, rows) + shift
    income = rng.lognormal(10, 0.5, rows).round(-1)
    purpose = rng.choice(["car", "study", "tv", "home"], rows)
    odds = np.exp(-3.6 + 2.2 * (months > 30) + 1.5 * (purpose == "tv") + 1.3 * (income < 16_000))
    risk = np.where(rng.random(rows) < odds / (1 + odds), "bad", "good")
    return {"months": months, "income": income, "purpose": purpose, "risk": risk}


def days(offsets):
    return (np.datetime64("2020-01-01") + np.asarray(offsets)).astype(str)


def codes(result):
    """The columns that each code of warning names."""
    found = {}
    for warning in result.warnings:
        found.setdefault(warning.code, []).append(warning.column)
    return found
