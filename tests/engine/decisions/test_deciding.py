"""A decision in training, and the same one derived afterwards."""

import numpy as np
import pytest

from evorules import RuleClassifier
from evorules.assessment.run import assess
from evorules.decisions.deriving import Derivation, as_derived, derive
from evorules.errors import InputError
from evorules.training.plan import plan_training
from evorules.training.request import TrainingRequest
from tests.engine.training.datasets import codes, dataset, loans, trained

TABLE = {**loans(), "age": np.random.default_rng(1).integers(16, 70, 1500)}
QUICK = {"exclude": ["age"], "evaluation": {"kind": "cv", "folds": 3}}
SCALE = {"points": 600, "odds": 50, "double": 20}
BANDS = [{"name": "approve"}, {"name": "refer", "from": 0.15}, {"name": "decline", "from": 0.35}]
MINORS = {"id": "k1", "label": "bad", "conditions": [{"column": "age", "op": "<=", "value": 17}]}
AGE = {"name": "age", "type": "number"}


@pytest.fixture(scope="module")
def plain():
    return trained(TABLE, **QUICK)


@pytest.fixture(scope="module")
def scorecard():
    return trained(TABLE, **QUICK, scale=SCALE, bands=BANDS, overrides=[MINORS], cutoff={"share": 0.3})


def derived(parent, **fields):
    return derive(parent, Derivation(**fields))


def flagged(model):
    return np.sum(model.evaluation.confusion_matrix, axis=0)[1]


def test_derived_figures_are_those_of_training_with_the_same_costs():
    table = {name: column[:300] for name, column in TABLE.items()}
    request = {"evaluation": {"kind": "cv", "folds": 2}, "baselines": True, "weight": "age"}
    parent, costly = (trained(table, params=params, **request) for params in ({}, {"costs": {"bad": 5}}))
    child = derived(parent, cutoff={"costs": {"bad": 5}})
    assert (child.rule_set, child.reference) == (costly.rule_set, costly.reference)
    measured = costly.evidence.evaluation  # row by row, and not from the counts
    assert child.evaluation.confusion_matrix == measured.confusion_matrix != parent.evaluation.confusion_matrix
    for ours, theirs in zip(
        [child.evaluation, *child.evaluation.baselines], [measured, *measured.baselines], strict=True
    ):
        for name in ("accuracy", "balanced_accuracy", "auc"):
            assert dict(getattr(ours, name))["mean"] == pytest.approx(getattr(theirs, name).mean)


@pytest.mark.parametrize("cutoff", [{"probability": 0.2}, {"share": 0.2}, {"precision": 0.4}, {"recall": 0.8}], ids=str)
def test_a_cutoff_is_met_alike_in_training_and_afterwards(plain, cutoff):
    child, again = derived(plain, cutoff=cutoff), trained(TABLE, **QUICK, cutoff=cutoff)
    assert (child.rule_set, child.evaluation, child.decision) == (again.rule_set, again.evaluation, again.decision)
    ((kind, wanted),), bad = cutoff.items(), child.evaluation.by_label["bad"]
    met = {
        "probability": child.rule_set.costs == {"bad": 4},
        "share": 0.1 < child.reference.predicted["bad"] / 1500 <= wanted,
        "precision": wanted <= bad.precision < plain.evaluation.by_label["bad"].precision,
        "recall": wanted <= bad.sensitivity < 1,
    }
    assert met[kind]


def patients(rows, seed):
    draw = np.random.default_rng(seed)
    signs = {name: (draw.random(rows) < share) * 1 for name, share in zip("abcd", (0.5, 0.3, 0.1, 0.25), strict=True)}
    odds = np.column_stack(list(signs.values())) @ [0.7, 1.4, 1.4, 0.7] - 3.2
    return signs | {"risk": np.where(draw.logistic(size=rows) < odds, "bad", "good")}


@pytest.mark.parametrize("seed", range(3))
def test_a_checklist_keeps_the_recall_and_flags_the_share_that_its_figures_promise(seed):
    """Its few totals are large blocks of rows, which the folds' own points can split and the stored ones cannot."""
    model = trained(patients(2000, seed), params={"max_points": 3, "max_conditions": 1}, cutoff={"recall": 0.8})
    fresh = assess(model.rule_set, dataset(patients(20_000, 99)), None)
    assert fresh.evaluation.by_label["bad"].sensitivity >= 0.8
    promised = np.sum(model.evaluation.confusion_matrix, axis=0)[1] / 2000
    assert fresh.predicted["bad"] == pytest.approx(promised, abs=0.05)


@pytest.mark.parametrize("seed", range(4))
def test_a_checklist_keeps_the_precision_that_its_figures_promise(seed):
    model = trained(patients(2000, seed), params={"max_points": 3, "max_conditions": 1}, cutoff={"precision": 0.4})
    assert assess(model.rule_set, dataset(patients(20_000, 99)), None).evaluation.by_label["bad"].precision >= 0.4


@pytest.mark.parametrize("cutoff", [{"share": 0.0001}, {"precision": 0.999}], ids=str)
def test_what_cannot_be_met_is_refused_with_a_figure_that_can(cutoff):
    plain = trained(TABLE, **QUICK | {"params": {"max_size": 3}})
    with pytest.raises(InputError) as refusal:
        derived(plain, cutoff=cutoff)
    nearest = float(refusal.value.fact.split(" is ")[1].split()[0])
    assert flagged(derived(plain, cutoff=dict.fromkeys(cutoff, nearest))) > 0


def test_a_scale_means_what_it_says(plain, scorecard):
    rule_set = scorecard.rule_set
    assert [1 / rule_set.scale.probability(-score) - 1 for score in (600, 620)] == pytest.approx([50, 100])
    for rule, before in zip(rule_set.rules, plain.rule_set.rules, strict=True):
        assert (rule.label, rule.conditions) == (before.label, before.conditions)
        assert rule.points == round(before.weight * 20 / np.log(2)) * (-1 if rule.label == "bad" else 1)


def test_training_counts_overrides_in_the_share_and_in_each_fold(scorecard):
    on_training_rows = assess(scorecard.rule_set, dataset(TABLE), None)
    assert 0.2 < on_training_rows.predicted["bad"] <= 0.3
    assert not scorecard.evaluation.leaves_out
    only_policy = derived(scorecard, cutoff={"probability": 0.9999}, bands=None)
    assert flagged(only_policy) == np.count_nonzero(TABLE["age"] <= 17) > 0
    assert flagged(derived(only_policy, overrides=None)) == 0
    assert [band.band for band in scorecard.evaluation.bands] == ["decline", "refer", "approve"]
    assert sum(band.rows for band in scorecard.evaluation.bands) == 1500


def test_an_evaluation_has_the_tables_and_they_are_true_of_its_rows(scorecard):
    table = dataset(TABLE)
    found = assess(scorecard.rule_set, table, None)
    assert {band.band: band.rows for band in found.evaluation.bands} == scorecard.reference.bands
    row = found.evaluation.cutoffs[2]
    at_row = assess(scorecard.rule_set.replace(costs=row.costs, bands=()), table, None)
    assert (row.flagged, row.recall) == (at_row.predicted["bad"], at_row.evaluation.by_label["bad"].sensitivity)
    assert {rule.id: rule.lift for rule in found.rules} == pytest.approx(scorecard.lift)


def test_what_is_left_out_is_kept_and_null_removes_it(plain, scorecard):
    renamed = derived(scorecard, wording={"r1": {"code": "D4"}})
    assert (renamed.rule_set.rules[0].code, renamed.evaluation) == ("D4", scorecard.evaluation)
    assert (renamed.rule_set.costs, renamed.rule_set.bands) == (scorecard.rule_set.costs, scorecard.rule_set.bands)
    decided = derived(plain, scale=SCALE, bands=BANDS, overrides=[MINORS], columns=[AGE], cutoff={"share": 0.3})
    assert derived(decided, scale=None, bands=None, overrides=None, cutoff=None) == plain


def test_figures_say_what_they_leave_out(plain):
    child = derived(plain, scale=SCALE, overrides=[MINORS], columns=[AGE])
    new_override, rounding = child.evaluation.leaves_out
    assert "override k1" in new_override
    assert "rounding" in rounding
    assert len(codes(derived(child, bands=BANDS))["figures_leave_out"]) == 2


def test_the_warning_that_a_label_is_never_given_follows_the_cutoff(plain):
    silent = derived(plain, cutoff={"probability": 0.9999})
    assert "label_never_given" in codes(silent)
    assert "label_never_given" not in codes(derived(silent, cutoff={"share": 0.2}))


def test_only_an_edit_with_the_same_scores_inherits(plain):
    rule_set = plain.rule_set
    costly = as_derived(plain, rule_set.replace(costs={"bad": 3}))
    assert costly == derived(plain, cutoff={"costs": {"bad": 3}})
    heavier = rule_set.rules[0].model_copy(update={"weight": 9.0})
    for change in ({"rules": [heavier, *rule_set.rules[1:]]}, {"base": {"good": 9.0}}, {"positive": "good"}):
        assert as_derived(plain, rule_set.replace(**change)) is None


def test_the_commoner_label_can_be_the_one_of_interest():
    model = trained(TABLE, **QUICK, positive="good", scale=SCALE, cutoff={"share": 0.6})
    assert all((rule.points < 0) == (rule.label == "good") for rule in model.rule_set.rules)
    assert 0.3 < model.reference.predicted["good"] / 1500 <= 0.6


def test_overrides_are_measured_under_other_policies_too():
    everyone = {**MINORS, "label": "good", "conditions": [{"column": "age", "op": "present"}]}
    model = trained(TABLE, **QUICK, method="covering", overrides=[everyone])
    assert flagged(model) == 0
    assert "still count the override k1" in derived(model, overrides=None).evaluation.leaves_out[0]


def on(column, op, value):
    return {**MINORS, "conditions": [{"column": column, "op": op, "value": value}]}


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"method": "covering", "scale": SCALE}, "scale: A scale of points needs a scorecard .* two labels"),
        ({"target": "purpose", "bands": BANDS}, "bands: Bands need .* 'purpose' has 4"),
        ({"cutoff": {"share": 0.1}, "params": {"costs": "balanced"}}, "cutoff: A cut-off and costs"),
        ({"scale": SCALE, "params": {"max_points": 5}}, "scale: .* not both"),
        ({"cutoff": {"recall": 0.5}, "evaluation": {"kind": "none"}}, "cutoff.recall: .* held-out rows"),
        ({"cutoff": {"costs": {"awful": 2}}}, "cutoff.costs: There is no label 'awful'"),
        ({"bands": BANDS[::-1]}, "bands: the first band"),
        ({"overrides": [{**MINORS, "band": "decline"}]}, "overrides: override k1 names the band"),
        ({"overrides": [{**MINORS, "label": "awful"}]}, "overrides: override k1 names the label"),
        ({"overrides": [{**MINORS, "id": "r1"}]}, "overrides: The id 'r1' is kept"),
        ({"overrides": [on("ago", ">", 1)]}, "overrides: .* Did you mean 'age'"),
        ({"overrides": [on("purpose", "in", ["boat"])]}, "overrides: .* 'boat' is not among"),
        ({"overrides": [on("risk", "in", ["bad"])]}, "overrides: .* what the model predicts"),
    ],
)
def test_a_contradiction_is_refused_before_training(fields, message):
    with pytest.raises(InputError, match=message):
        plan_training(TrainingRequest(**{"target": "risk", **fields}), dataset(TABLE).profile)


def test_the_estimator_decides_as_a_job_does():
    import pandas as pd

    frame, decision = pd.DataFrame(TABLE), {"scale": SCALE, "bands": BANDS, "cutoff": {"share": 0.3}}
    X, y = frame.drop(columns="risk"), frame["risk"]
    model = RuleClassifier(**decision, overrides=[MINORS]).fit(X, y)
    job = trained(TABLE, **decision, overrides=[MINORS], evaluation={"kind": "none"}).rule_set
    assert (model.rule_set_.rules, model.rule_set_.costs) == (job.rules, job.costs)
    assert {each["band"] for each in model.explain(X[X["age"] <= 17])} == {"decline"}
    numbered = RuleClassifier(cutoff={"costs": {1: 5}}, overrides=[{**MINORS, "label": 1}]).fit(X, (y == "bad") * 1)
    assert numbered.predict(X[X["age"] <= 17]).all()
    with pytest.raises(InputError, match="held-out"):
        RuleClassifier(cutoff={"recall": 0.8}).fit(X, y)
