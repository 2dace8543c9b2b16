import numpy as np
import pytest
from scipy.stats import binomtest

from evorules.assessment import comparison, run
from evorules.assessment.checks import check_assessment
from evorules.assessment.result import Assessment
from evorules.assessment.run import assess
from evorules.errors import InputError
from evorules.evaluation import patterns
from evorules.rules.rule_set import RuleSet
from tests.engine.training.datasets import codes, dataset, loans, trained

LONG = {"id": "r1", "label": "bad", "conditions": [{"column": "months", "op": ">", "value": 24}]}
SHORTER = {"id": "r1", "label": "bad", "conditions": [{"column": "months", "op": ">", "value": 12}]}
PLAN = {"id": "r2", "label": "good", "conditions": [{"column": "plan", "op": "in", "value": ["2", "X"]}]}
TABLE = {
    "months": [6, 18, 20, 30, 36, 40, 48, 15],
    "plan": [1, 1, 1, 1, 1, 2, 1, 1],
    "region": ["north", "north", "north", "south", "south", "south", "north", None],
    "risk": ["good", "bad", "good", "bad", "good", "good", None, "bad"],
}


def rule_set(*rules, **fields):
    columns = [{"name": "months", "type": "number"}, {"name": "plan", "type": "category", "values": ["1", "2", "X"]}]
    plain = {"policy": "first_match", "target": "risk", "labels": ["good", "bad"], "columns": columns, "rules": rules}
    return RuleSet.from_dict({**plain, **fields})


def assessed(model=None, against=None, by=None, **columns):
    table = {name: cells for name, cells in {**TABLE, **columns}.items() if cells is not None}
    return assess(model or rule_set(PLAN, LONG), dataset(table), None, against, by)


@pytest.fixture(scope="module")
def model():
    return trained(loans(3000), evaluation={"kind": "none"})


def test_the_figures_of_a_worked_example():
    result = assessed()
    assert (result.rows, result.labelled_rows, result.drift) == (8, 7, None)
    assert result.predicted == {"good": 5 / 8, "bad": 3 / 8}
    assert result.evaluation.confusion_matrix == [[3, 1], [2, 1]]
    long = result.rules[1]
    assert (long.matched, long.coverage, long.labelled, long.correct, long.precision) == (4, 0.5, 3, 1, 1 / 3)
    assert (long.as_first_match.matched, long.as_first_match.precision) == (3, 1 / 2)
    assert codes(result) == {"unlabelled_rows": ["risk"], "no_reference": [None]}
    assert Assessment.model_validate_json(result.model_dump_json()) == result


@pytest.mark.parametrize(("hits", "rows"), [(0, 1), (1, 3), (50, 50), (81, 263)])
def test_the_wilson_interval_is_scipys(hits, rows):
    found = run.wilson(hits / rows, rows)
    assert (found.low, found.high) == pytest.approx(binomtest(hits, rows).proportion_ci(method="wilson"))


def test_a_rule_that_matches_nothing_has_no_precision():
    unused = assessed(plan=[1] * 8).rules[0]
    assert (unused.matched, unused.precision, unused.precision_interval) == (0, None, None)


def test_a_rule_set_without_rules_can_be_measured():
    assert assessed(rule_set(), months=None).evaluation.accuracy.mean == 4 / 7


def test_labels_are_matched_as_categories_are():
    expected = assessed().evaluation.confusion_matrix
    shouted = assessed(risk=[label and f"{label.upper()} " for label in TABLE["risk"]])
    assert shouted.evaluation.confusion_matrix == expected
    numbered = rule_set({**PLAN, "label": "0"}, {**LONG, "label": "1"}, labels=["0", "1"])
    floats = assessed(numbered, risk=[label and float(label == "bad") for label in TABLE["risk"]])
    assert floats.evaluation.confusion_matrix == expected


def test_a_label_that_the_model_lacks_counts_as_an_error():
    result = assessed(risk=["lost", *TABLE["risk"][1:]])
    assert result.evaluation.labels == ["good", "bad", "lost"]
    assert result.evaluation.accuracy.mean == 3 / 7
    assert "unknown_label" in codes(result)


def test_many_unknown_labels_are_pooled():
    table = {"months": range(100), "risk": ["good"] * 50 + [f"kind {at}" for at in range(50)]}
    figures = assess(rule_set(LONG), dataset(table), None).evaluation
    assert (len(figures.labels), figures.by_label[figures.labels[-1]].rows) == (23, 30)


def test_an_unreadable_row_is_left_out_and_named():
    result = assessed(months=[6, "twelve", *TABLE["months"][2:]], against=rule_set(PLAN, SHORTER), by="region")
    assert result.rows == sum(segment.rows for segment in result.segments) == 7
    assert "row 3" in result.warnings[0].message
    assert [row.row for row in result.against.rows] == [4, 9]


def test_against_gives_the_changed_rows_and_whether_they_got_better(monkeypatch):
    found = assessed(rule_set(PLAN, SHORTER), against=rule_set(PLAN, LONG)).against
    assert [(row.row, row.outcome) for row in found.rows] == [(3, "better"), (4, "worse"), (9, "better")]
    assert (found.changed, found.better, found.worse, found.p_value) == (3, 2, 1, pytest.approx(1))
    assert [(each.against_prediction, each.prediction, each.rows) for each in found.transitions] == [("good", "bad", 3)]
    assert found.evaluation.accuracy.mean == 4 / 7
    monkeypatch.setattr(comparison, "MOST_LISTED_ROWS", 1)
    cut = assessed(rule_set(PLAN, SHORTER), against=rule_set(PLAN, LONG), risk=None).against
    assert (cut.changed, cut.better, [row.outcome for row in cut.rows]) == (3, None, ["unknown"])


def test_models_are_compared_by_label_and_not_by_position():
    other = rule_set({**PLAN, "label": "Good"}, LONG, labels=["bad", "Good"], default="Good")
    found = assessed(against=other).against
    assert (found.changed, found.p_value, found.other_changes) == (0, 1, ["labels", "default"])


def test_rules_are_compared_by_what_they_say():
    def changes(ours, theirs):
        return [(each.change, each.id, each.against_id) for each in comparison.rule_changes(ours, theirs)]

    renamed = {**PLAN, "id": "z", "conditions": [{"column": "plan", "op": "in", "value": ["X", "2"]}]}
    assert changes(rule_set(PLAN, LONG), rule_set(renamed, LONG)) == []
    assert changes(rule_set(PLAN, SHORTER), rule_set(LONG)) == [("changed", "r1", "r1"), ("added", "r2", None)]
    assert changes(rule_set(LONG), rule_set({**LONG, "id": "twin"}, LONG)) == [("removed", None, "twin")]
    assert assessed(against=rule_set(LONG, PLAN)).against.other_changes == ["order"]


def test_by_gives_the_figures_of_each_segment():
    segments = assessed(by="region", against=rule_set(PLAN, SHORTER)).segments
    found = [(each.value, each.rows, each.evaluation.accuracy.mean, each.against.accuracy.mean) for each in segments]
    assert found == [("north", 4, 2 / 3, 2 / 3), ("south", 3, 2 / 3, 2 / 3), (None, 1, 0, 1)]


def test_the_training_rows_show_no_change_in_any_number_of_parts(model, monkeypatch):
    steps, table = [], dataset(loans(3000))
    whole = assess(model.rule_set, table, model.reference)
    parts = whole.drift.rules, whole.drift.predicted, whole.drift.actual, whole.drift.precision
    assert {shift.change for part in parts for shift in part.values()} == {0}
    assert {spread.psi for spread in (*whole.drift.columns.values(), whole.drift.score)} == {0}
    assert {rule.id: rule.correct for rule in whole.rules} == {
        name: counts.correct for name, counts in model.rule_set.coverage.items()
    }
    monkeypatch.setattr(patterns, "_CELLS_AT_ONCE", 5000)
    assert assess(model.rule_set, table, model.reference, progress=steps.append) == whole
    assert [step.done for step in steps] == sorted(step.done for step in steps)
    assert steps[-1].done == 1


def test_drift_needs_no_labels_and_is_not_raised_by_a_fresh_sample(model):
    assert "drift" not in codes(assess(model.rule_set, dataset(loans(seed=1)), model.reference))
    longer = loans(seed=1, shift=10)
    del longer["risk"]
    result = assess(model.rule_set, dataset(longer), model.reference)
    assert (result.evaluation, result.drift.actual) == (None, None)
    assert set(codes(result)) == {"no_labels", "drift"}
    drifted = {rule.text for rule in result.rules if result.drift.rules[rule.id].drifted}
    assert drifted
    assert all("months" in text for text in drifted)


@pytest.mark.parametrize(
    ("columns", "options", "message"),
    [
        ({"months": None}, {}, "lacks 'months'"),
        ({"months": ["long", "short"] * 60}, {}, "'months' holds numbers in the model"),
        ({"risk": ["yes", "no"] * 60}, {}, "the model's are"),
        ({}, {"against": rule_set(PLAN)}, "against: The dataset lacks 'plan'"),
        ({}, {"against": rule_set(LONG, target="churn")}, "predicts 'churn'"),
        ({}, {"by": "zone"}, "by: .*no column 'zone'"),
        ({}, {"by": "months"}, "limit is 100 segments"),
    ],
)
def test_what_cannot_be_assessed_is_refused_from_the_profile(columns, options, message):
    table = {"months": np.arange(120) * 3, "risk": ["good", "bad"] * 60, **columns}
    profile = dataset({name: cells for name, cells in table.items() if cells is not None}).profile
    with pytest.raises(InputError, match=message):
        check_assessment(rule_set(LONG), profile, **options)
