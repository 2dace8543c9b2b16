"""A weight says how many of the population a row stands for, and a count how many rows a line is."""

import numpy as np
import pytest

from evorules.assessment.checks import Roles
from evorules.assessment.run import assess
from evorules.errors import InputError, LimitError
from evorules.scoring.records import RecordScorer
from tests.engine.training.datasets import codes, dataset, trained

LINES = {"late": ["yes", "yes", "no", "no"], "risk": ["bad", "good", "bad", "good"]}
SAMPLE = {name: np.repeat(values, [90, 15, 30, 45]) for name, values in (LINES | {"w": [1, 20, 1, 20]}).items()}
POPULATION = {name: np.repeat(values, [90, 300, 30, 900]) for name, values in LINES.items()}


def risks(model, name, values):
    column = dataset({name: values, "risk": ["bad"] * len(values)}).read_as(model.rule_set.columns[0])[0]
    return [each["probabilities"]["bad"] for each in RecordScorer(model.rule_set).explain({name: column}, len(values))]


@pytest.fixture(scope="module")
def model():
    return trained(SAMPLE, weight="w")


def test_a_sample_by_label_gives_the_populations_risks(model):
    assert model.rule_set.positive == "bad"
    assert risks(model, "late", ["no", "yes"]) == pytest.approx([0.032, 0.231], abs=0.045)


def test_neither_the_population_nor_the_sample_has_drifted(model):
    plain = assess(model.rule_set, dataset(POPULATION), model.reference, roles=Roles(weight="w"))
    weighted = assess(model.rule_set, dataset(SAMPLE), model.reference, by="late", roles=Roles(weight="w"))
    assert (codes(plain), codes(weighted)) == ({}, {})
    assert weighted.evaluation.confusion_matrix == plain.evaluation.confusion_matrix
    assert weighted.evaluation.auc.mean == pytest.approx(plain.evaluation.auc.mean)
    for name in ("coverage", "precision", "lift"):
        assert getattr(weighted.rules[0], name) == pytest.approx(getattr(plain.rules[0], name))
    assert weighted.rules[0].precision_interval.low < plain.rules[0].precision_interval.low
    assert "drift" in codes(assess(model.rule_set, dataset(SAMPLE), model.reference))


def grades():
    bad = np.rint(10_000 * np.array([0.04, 0.1, 0.2, 0.4, 0.6])).astype(int)
    return {"grade": list("ABCDE") * 2, "risk": ["bad"] * 5 + ["good"] * 5, "loans": np.append(bad, 10_000 - bad)}


def test_counts_give_what_the_expanded_table_would():
    lines, once = grades(), {"kind": "holdout", "repeats": 1}
    model = trained(lines, count="loans", evaluation=once)
    whole = {name: np.repeat(lines[name], lines["loans"]) for name in ("grade", "risk")}
    expected = trained(whole, evaluation=once)
    assert (str(model.rule_set), model.evaluation, model.reference) == (
        str(expected.rule_set),
        expected.evaluation,
        expected.reference,
    )
    assert risks(model, "grade", list("ABCDE")) == pytest.approx([0.04, 0.1, 0.2, 0.4, 0.6], abs=0.005)
    assert "rare_label" not in codes(model)
    assert assess(model.rule_set, dataset(lines), model.reference, roles=Roles(count="loans")).rows == 50_000


@pytest.mark.parametrize(
    ("change", "error", "cause"),
    [(0.5, InputError, "has fractions"), (-9000, InputError, "must not be negative"), (10**7, LimitError, "the limit")],
)
def test_counts_that_cannot_be_expanded_are_refused(change, error, cause):
    with pytest.raises(error, match=f"count: .*{cause}"):
        trained(grades() | {"loans": grades()["loans"] + change}, count="loans")
