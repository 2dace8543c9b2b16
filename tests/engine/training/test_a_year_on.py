"""Outcomes of the approved only, and another site's rows."""

import numpy as np
import pytest

from evorules.assessment.run import assess
from evorules.errors import InputError
from evorules.scoring.scorer import predict
from evorules.training.request import TrainingRequest
from evorules.training.run import train
from tests.engine.training.datasets import codes, dataset, loans, trained

NO_TEST = {"evaluation": {"kind": "none"}}


def again(start, table, **request):
    return train(dataset(table), TrainingRequest(target="risk", **NO_TEST | request), start=start)


def declined(model, table):
    read, rule_set = dataset(table), model.rule_set
    labels = predict(rule_set, {spec.name: read.column(spec.name) for spec in rule_set.columns}, len(table["risk"]))
    return labels.labels == rule_set.labels.index("bad")


def measured(model, table):
    return assess(model.rule_set, dataset(table), model.reference)


def only(table, rows):
    return {name: own[rows] for name, own in table.items()}


@pytest.fixture(scope="module")
def lender():
    return trained(loans(6000), cutoff={"share": 0.42}, **NO_TEST)


def test_labels_of_the_approved_only_are_named_and_show_no_decay_unless_there_is_some(lender):
    fresh = loans(8000, 1)
    known = ~declined(lender, fresh)
    assert not codes(measured(lender, fresh))
    assert set(codes(measured(lender, fresh | {"risk": np.where(known, fresh["risk"], "")}))) == {
        "selected_rows",
        "unlabelled_rows",
    }
    assert set(codes(measured(lender, only(fresh, known)))) == {"selected_rows", "drift"}
    risk = np.where(fresh["purpose"] == "tv", "good", fresh["risk"])
    assert "rule_decayed" in codes(measured(lender, fresh | {"risk": np.where(known, risk, "")}))


def test_training_again_on_the_approved_keeps_the_rules_and_the_declines(lender):
    fresh, later = loans(6000, 1), loans(3000, 2)
    model = again(lender, only(fresh, ~declined(lender, fresh)))
    assert "selected_rows" in codes(model)
    assert set(model.changes.kept) == {rule.id for rule in lender.rule_set.rules}
    assert np.mean(declined(model, later) == declined(lender, later)) > 0.93
    assert "selected_rows" not in codes(again(lender, fresh))
    assert "selected_rows" in codes(again(model, only(later, ~declined(model, later))))


def test_a_rule_on_a_category_that_the_new_rows_lack_keeps_its_weight(lender):
    fresh = loans(4000, 1)
    model = again(lender, only(fresh, fresh["purpose"] != "tv"))
    [told] = [warning.message for warning in model.warnings if warning.code == "untested_rule"]
    before, after = (
        {rule.id: rule.weight for rule in own.rule_set.rules if f" {rule.id} " in told} for own in (lender, model)
    )
    assert before == after != {}
    later = loans(3000, 2)
    assert (
        declined(model, later)[later["purpose"] == "tv"].mean()
        > 0.9 * declined(lender, later)[later["purpose"] == "tv"].mean()
    )


@pytest.mark.parametrize("options", [{}, {"params": {"max_points": 3}}, {"scale": {}}])
def test_a_site_with_more_outcomes_is_miscalibrated_until_one_request_recalibrates(options):
    def site(seed):
        table = loans(3000, seed)
        return table | {"risk": np.where(np.random.default_rng([seed, 1]).random(3000) < 0.2, "bad", table["risk"])}

    start = trained(loans(3000), **options, **NO_TEST)
    assert "The risks are too low" in measured(start, site(1)).warnings[0].message
    model = again(start, site(1), recalibrate=True, evaluation={"kind": "cv"})
    assert model.evaluation.observed_over_expected.mean == pytest.approx(1, abs=0.02)
    assert "miscalibrated" not in codes(measured(model, site(2)))
    assert [rule.conditions for rule in model.rule_set.rules] == [rule.conditions for rule in start.rule_set.rules]
    assert model.rule_set.scale.sign == start.rule_set.scale.sign
    if "params" in options:
        assert [rule.points for rule in model.rule_set.rules] == [rule.points for rule in start.rule_set.rules]


def test_recalibrating_needs_a_model():
    with pytest.raises(InputError, match="recalibrate: Only a"):
        trained(loans(200), recalibrate=True)


def test_rows_that_an_override_declines_are_not_taken_for_absent():
    start = trained(loans(3000), overrides=["k1  IF months > 20 THEN bad"], **NO_TEST)
    assert "selected_rows" not in codes(again(start, loans(3000, 1)))
