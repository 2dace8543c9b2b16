"""Applicants for the rule set `loans`."""

import numpy as np

from evorules.monitoring.reference import reference_of
from evorules.tables.values.columns import CategoryColumn, NumberColumn
from tests.engine.rules.samples import loans

SPECS = {spec.name: spec for spec in loans().columns}


def applicants(rows=2000, seed=0, **changes):
    """Each change is a function of that column's values."""
    rng = np.random.default_rng(seed)
    income = np.where(rng.random(rows) < 0.09, np.nan, rng.lognormal(8, 0.4, rows))
    values = {"age": rng.normal(40, 12, rows).round(), "amount": rng.lognormal(9.3, 0.5, rows), "income": income}
    values["purpose"] = rng.choice(3, rows, p=[0.5, 0.2, 0.3]).astype(np.int32)
    values |= {name: change(values[name]) for name, change in changes.items()}
    return {
        name: (CategoryColumn if name == "purpose" else NumberColumn)(SPECS[name], own) for name, own in values.items()
    }


def outcomes(columns, seed=0):
    """Large loans go bad half of the time, and others seldom."""
    large = columns["amount"].values / columns["income"].values > 4
    return (np.random.default_rng([seed, 1]).random(len(large)) < np.where(large, 0.52, 0.05)).astype(np.int32)


def reference_for(rule_set, rows=2000, seed=0):
    columns = applicants(rows, seed)
    return reference_of(rule_set, columns, outcomes(columns, seed), ("good", "bad"), "bad")
