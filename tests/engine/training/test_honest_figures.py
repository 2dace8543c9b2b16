"""Tables on which a plain cross-validation would mislead."""

import numpy as np
import pytest

from tests.engine.training.datasets import codes, days, loans, trained

NONE = {"kind": "none"}


def with_copies(rows=2000, positives=30, times=9):
    """Noise, in which each of a few positive rows comes ten times."""
    rng = np.random.default_rng(0)
    order = rng.permutation(np.append(np.arange(rows + positives), np.repeat(np.arange(positives), times)))
    columns = {f"x{at}": rng.normal(size=rows + positives).round(3) for at in range(6)}
    columns["risk"] = np.where(np.arange(rows + positives) < positives, "bad", "good")
    return {name: values[order] for name, values in columns.items()}


@pytest.mark.parametrize("scheme", [{"kind": "cv", "folds": 5}, {"kind": "holdout", "repeats": 3}])
def test_copies_of_a_row_are_tested_together(scheme):
    model = trained(with_copies() | {"id": [f"row-{at:05}" for at in range(2300)]}, evaluation=scheme)
    assert model.evaluation.auc.low < 0.5 < model.evaluation.auc.high
    assert "no_better_than_chance" in codes(model)
    [warning] = (each for each in model.warnings if each.code == "copied_rows")
    assert warning.message.startswith("270 rows are copies")


def test_copies_in_different_groups_join_those_groups():
    model = trained(with_copies() | {"branch": np.arange(2300) // 2}, group="branch")
    assert model.evaluation.auc.low < 0.5
    assert "copied_rows" in codes(model)


@pytest.mark.parametrize("flags", [3, 9])
def test_rows_that_are_equal_by_chance_are_split_as_any_others(flags):
    rng = np.random.default_rng(0)
    columns = {f"x{at}": rng.integers(2, size=1500) for at in range(flags)}
    model = trained(columns | {"risk": np.where(columns["x0"] & columns["x1"] & columns["x2"], "bad", "good")})
    assert "copied_rows" not in codes(model)
    assert model.evaluation.accuracy.mean == 1


def test_a_row_that_makes_up_much_of_the_table_is_a_case_of_its_own():
    idle = {"months": 0, "income": 0, "purpose": "none", "risk": "good"}
    model = trained({name: np.append(values, [idle[name]] * 600) for name, values in loans().items()})
    assert "copied_rows" not in codes(model)


def test_a_test_by_time_keeps_its_rows():
    model = trained(with_copies() | {"day": days(np.arange(2300))}, evaluation={"kind": "time", "column": "day"})
    assert (model.evaluation.rows, "copied_rows" in codes(model)) == (460, False)


def after_the_outcome(share, filled, empty):
    table, rng = loans(), np.random.default_rng(1)
    known = (table["risk"] == "bad") & (rng.random(1500) < share)
    return table | {"recovered": np.where(known, filled(rng), empty)}


@pytest.mark.parametrize(
    ("filled", "empty"),
    [
        (lambda rng: rng.integers(1, 900, 1500), 0),
        (lambda rng: -rng.integers(1, 900, 1500), 0),
        (lambda rng: rng.integers(1, 900, 1500).astype(str), ""),
        (lambda rng: rng.choice(["court", "agency"], 1500), "none needed"),
    ],
)
def test_a_column_that_is_only_filled_for_one_label_is_a_leak(filled, empty):
    model = trained(after_the_outcome(0.9, filled, empty), evaluation=NONE)
    [warning] = (each for each in model.warnings if each.code == "leak")
    assert warning.column == "recovered"
    assert "of the 'bad' rows and almost no others" in warning.message
    assert "leak" not in codes(trained(after_the_outcome(0.4, filled, empty), evaluation=NONE))
