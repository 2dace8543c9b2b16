import subprocess
import sys

import numpy as np
import pytest
from pydantic import ValidationError

from evorules.errors import InputError, LimitError
from evorules.training.plan import plan_training
from evorules.training.request import TrainingRequest
from tests.engine.training.datasets import codes, dataset, days, loans

ROWS = np.arange(1200)


@pytest.fixture(scope="module")
def profile():
    rng = np.random.default_rng(0)
    return dataset(
        {
            **loans(len(ROWS)),
            "loan_id": [f"L{row:05}" for row in ROWS],
            "customer_id": [f"C{row % 300}" for row in ROWS],
            "opened": days(ROWS % 700),
            "note": [f"The customer called about matter {row} and asked for more time to pay it" for row in ROWS],
            "country": ["NO"] * len(ROWS),
            "balance": rng.normal(size=len(ROWS)).round(3),
            "exposure": rng.integers(1, 4, len(ROWS)),
            "gaps": [None if row % 9 == 0 else 1 + row % 2 for row in ROWS],
        }
    ).profile


def plan(profile, max_labels=100, **request):
    return plan_training(TrainingRequest(**{"target": "risk", **request}), profile, max_labels)


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"target": "Risk"}, r"no column 'Risk'. Did you mean 'risk'\? Its columns are 'months', 'income', 'purpose'"),
        ({"target": "country"}, "only one value, 'NO'"),
        ({"target": "balance"}, "looks like a measurement"),
        ({"target": "months"}, "looks like a measurement"),
        ({"target": "loan_id"}, "1,200 labels, and the limit is 100"),
        ({"method": "forest"}, "no method 'forest'"),
        ({"params": {"max_rules": 0}}, "params.max_rules"),
        ({"params": {"costs": {"awful": 3}}}, "params.costs: There is no label 'awful'"),
        ({"params": {"monotone": {"purpose": "bad"}}}, "params.monotone: 'purpose'"),
        ({"params": {"monotone": {"income": "good"}}, "exclude": ["income"]}, "params.monotone: 'income'"),
        ({"positive": "awful"}, "labels are 'good', 'bad'"),
        ({"exclude": ["incme"]}, "exclude: .* 'income'"),
        ({"include": ["zzz"]}, "include: .*no column 'zzz'"),
        ({"include": ["risk"]}, "cannot predict itself"),
        ({"include": ["months"], "exclude": ["months"]}, "excluded: 'months'"),
        (
            {"exclude": ["months", "income", "purpose", "country", "balance", "exposure", "gaps"], "features": "none"},
            "No column is left",
        ),
        ({"weight": "purpose"}, "does not hold numbers"),
        ({"weight": "balance"}, "must not be negative"),
        ({"weight": "gaps"}, "missing in 134 of the rows"),
        ({"group": "risk"}, "group: 'risk' is already the target"),
        ({"group": "country"}, "fewer than two values"),
        ({"evaluation": {"kind": "time", "column": "purpose"}}, "evaluation.column: .*'purpose'"),
        ({"evaluation": {"kind": "time", "column": "zzz"}}, "evaluation.column: .*no column"),
        ({"evaluation": {"kind": "none"}, "baselines": True}, "baselines"),
    ],
)
def test_a_request_that_cannot_work_is_refused_with_its_cause(profile, fields, message):
    with pytest.raises(InputError, match=message):
        plan(profile, **fields)


@pytest.mark.parametrize(
    "fields",
    [
        {"tagret": "risk"},
        {"seed": -1},
        {"seed": 2**64},
        {"evaluation": {"kind": "cv", "folds": 1}},
        {"evaluation": {"kind": "cv", "repeats": 2}},
        {"evaluation": {"kind": "holdout", "test_share": float("nan")}},
        {"evaluation": {"kind": "holdout", "repeats": 10**6}},
        {"evaluation": {"kind": "time"}},
        {"evaluation": {"folds": 3}},
    ],
)
def test_unknown_fields_and_numbers_out_of_bounds_are_errors(fields):
    with pytest.raises(ValidationError):
        TrainingRequest(target="risk", **fields)


def test_the_limit_on_labels_is_the_callers(profile):
    with pytest.raises(LimitError, match="4 labels, and the limit is 3"):
        plan(profile, max_labels=3, target="purpose")


def test_identifiers_dates_and_text_are_left_out_each_with_a_warning(profile):
    found = plan(profile)
    left_out = {"loan_id", "customer_id", "opened", "note"}
    assert not left_out & set(found.columns)
    assert left_out <= {warning.column for warning in found.warnings}
    assert (found.group, found.spec.positive) == ("customer_id", "bad")


def test_include_brings_a_column_back_and_drops_its_warning(profile):
    found = plan(profile, include=["customer_id", "note"], exclude=["months"])
    assert {"customer_id", "note"} <= set(found.columns)
    assert "months" not in found.columns
    assert found.group is None
    assert [(w.code, w.column) for w in found.warnings if w.column in ("customer_id", "note")] == [
        ("unusable_column", "note")
    ]


def test_of_several_repeating_identifiers_the_customers_is_the_group():
    ids = {"loan_id": ROWS.clip(1), "order_id": ROWS // 2, "customer_id": ROWS // 6, "shop_id": ROWS % 90}
    found = plan(dataset({**loans(len(ROWS)), **ids}).profile, exclude=["customer_id"])
    assert found.group == "customer_id"
    assert [warning.column for warning in found.warnings if "taken as" in warning.message] == ["customer_id"]


def test_columns_with_another_job_are_not_trained_on(profile):
    found = plan(profile, weight="exposure", group="purpose", evaluation={"kind": "time", "column": "months"})
    assert found.columns == ("income", "country", "balance", "gaps")
    assert found.group == "purpose"


def test_positive_is_read_as_a_label_is(profile):
    assert plan(profile, positive="GOOD").spec.positive == "good"
    assert plan(profile, target="purpose").spec.positive is None
    assert plan(profile, target="exposure", positive=2).spec.positive == "2"
    assert (
        plan(dataset({"x": [3, 1, 2], "risk": ["TRUE", "TRUE", "FALSE"]}).profile, positive=True).spec.positive
        == "TRUE"
    )


def test_rows_without_a_label_and_rare_labels_are_told():
    labels = ["a"] * 30 + ["b"] * 30 + ["c"] * 4 + ["d", None, "?"]
    found = plan(dataset({"x": np.arange(len(labels)) % 7, "risk": labels}).profile)
    messages = {warning.code: warning.message for warning in found.warnings}
    assert "2 rows" in messages["unlabelled_rows"]
    assert "'c'" in messages["rare_label"]
    assert "'d'" in messages["single_row_label"]
    assert codes(found)["rare_label"] == ["risk"]


def test_what_the_service_imports_is_light():
    script = (
        "import sys, evorules.training.plan, evorules.evaluation.report, evorules.assessment;"
        "print({'numba', 'sklearn', 'scipy', 'polars'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"
