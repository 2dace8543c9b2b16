import numpy as np
import pytest

from evorules.evaluation import patterns
from evorules.monitoring.counts import count, thresholds
from evorules.monitoring.histograms import Histogram, edges_for
from evorules.monitoring.inheritance import inherited
from evorules.monitoring.reference import Reference
from evorules.rules.definition import Calibration
from evorules.scoring.lowering import lower
from evorules.scoring.scorer import predict
from evorules.tables.values.columns import NumberColumn, NumberSpec
from tests.engine.monitoring.samples import applicants, outcomes, reference_for
from tests.engine.rules.samples import credit, loans, loans_json, numbered, when

LARGE, OLDER = loans_json()["rules"]
WHOLE = reference_for(loans())


def test_a_bin_owns_its_upper_edge_and_a_common_value_has_one_to_itself():
    values = np.array([*[0.0] * 50, *np.arange(1, 51) + 0.37, np.nan])
    found = Histogram.of(NumberColumn(NumberSpec(name="x"), values), edges_for(values))
    assert found.edges == (-5e-324, 0, 11, 21, 31, 41)
    assert (found.numbers, found.missing) == ((0, 50, 10, 10, 10, 10, 10), 1)


def test_counts_are_those_of_the_scorer_and_survive_json():
    columns = applicants()
    decisions, y = predict(loans(), columns, 2000), outcomes(columns)
    assert WHOLE.matched["r1"] + WHOLE.further_steps["r1"] == decisions.steps[0].sum()
    assert WHOLE.predicted["bad"] == decisions.labels.sum()
    assert list(WHOLE.bands.values()) == np.bincount(decisions.bands).tolist()
    assert WHOLE.overridden == {"k1": np.count_nonzero(columns["age"].values <= 17)}
    assert WHOLE.correct["r1"] == np.count_nonzero(decisions.matches[0] & (y == 1))
    assert {own.rows for own in WHOLE.columns.values()} == {sum(WHOLE.scores.values())} == {2000}
    assert Reference.model_validate_json(WHOLE.model_dump_json()) == WHOLE


def test_a_category_that_the_model_does_not_list_is_unseen_in_training_too():
    columns = [
        spec.model_copy(update={"values": ("tv", "car")}) if spec.name == "purpose" else spec
        for spec in loans().columns
    ]
    whole, found = WHOLE.columns["purpose"], reference_for(loans().replace(columns=columns)).columns["purpose"]
    assert (set(found.categories), found.unseen) == ({"tv", "car"}, whole.categories["study"])


def test_parts_add_up_to_the_whole_even_with_other_bins(monkeypatch):
    program, columns = lower(loans()), applicants(300)
    coarse, fine = thresholds(program, {}), thresholds(program, WHOLE.edges)
    parts = [{name: own.take(np.arange(*ends)) for name, own in columns.items()} for ends in ((0, 100), (100, 300))]
    assert count(program, parts[0], 100, fine) + count(program, parts[1], 200, coarse) == count(
        program, columns, 300, coarse
    )
    monkeypatch.setattr(patterns, "_CELLS_AT_ONCE", 5000)
    assert reference_for(loans()) == WHOLE


@pytest.mark.parametrize(
    "child",
    [
        loans(costs={"bad": 7}),
        loans(bands=[{"name": "low"}, {"name": "high", "from": 0.03}]),
        loans(overrides=[]),
        loans(rules=[OLDER | {"id": "a", "reason": "Settled"}, LARGE | {"id": "b"}]),
        loans().with_points(0, [3, -1], Calibration(intercept=-3, per_point=0.6)),
    ],
)
def test_an_edit_of_the_same_conditions_inherits_just_what_its_own_count_would_give(child):
    assert inherited(WHOLE, loans(), child) == reference_for(child).model_copy(update={"columns": WHOLE.columns})


def test_a_new_condition_keeps_the_columns_and_the_other_rules():
    child = loans(rules=[LARGE, OLDER | {"conditions": [when("age", ">", 45), when("purpose", "in", ["car"])]}])
    kept = inherited(WHOLE, loans(), child)
    assert (kept.columns, kept.matched) == (WHOLE.columns, {"r1": WHOLE.matched["r1"]})
    assert (kept.predicted, kept.scores, kept.patterns) == ({}, {}, None)


def test_a_new_override_keeps_the_scores_and_says_that_it_was_not_counted():
    new = {"id": "k2", "label": "bad", "conditions": [when("amount", ">", 30_000)]}
    child = loans(overrides=[new, *loans_json()["overrides"]])
    kept = inherited(WHOLE, loans(), child)
    assert (kept.patterns.uncounted, kept.scores, kept.predicted) == (("k2",), WHOLE.scores, {})
    assert inherited(kept, child, child.replace(costs={"bad": 5})).patterns.uncounted == ("k2",)
    assert inherited(kept, child, loans()) == WHOLE


def test_a_reference_of_the_first_version_keeps_its_labels_only_for_the_same_decision():
    first = Reference(**WHOLE.model_dump(include={"rows", "positive", "matched", "predicted", "actual"}))
    assert inherited(first, loans(), loans(bands=loans_json()["bands"][::2])) == first
    assert inherited(first, loans(), loans(costs={"bad": 7})) == first.model_copy(update={"predicted": {}})


@pytest.mark.parametrize("rules", [0, 63, 64, 65])
def test_patterns_give_back_the_decisions_of_any_number_of_rules(rules):
    listed = numbered(*(("bad", 0.01 * (at + 1), when("age", ">", at)) for at in range(rules)))
    model = credit(columns=[{"name": "age", "type": "number"}], rules=listed)
    table = reference_for(model).patterns
    decisions, rows = table.decisions(model), table.rows
    assert np.array_equal(np.sort(decisions.leads.repeat(rows)), np.sort(predict(model, applicants(), 2000).leads))


def test_merged_patterns_still_give_each_score_its_rows(monkeypatch):
    model = loans().with_points(0, [1, -1], Calibration(intercept=-1, per_point=0.6))
    whole = reference_for(model)
    monkeypatch.setattr(patterns, "_MOST_PATTERNS", 4)
    merged, child = reference_for(model), model.replace(costs={"bad": 0.4}, bands=())
    assert len(merged.patterns.rows) < len(whole.patterns.rows)
    table = inherited(merged, model, child).patterns
    assert table.rows @ table.decisions(child).labels == predict(child, applicants(), 2000).labels.sum()
