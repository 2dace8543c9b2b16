from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize
from scipy.special import expit

from evorules import RuleClassifier
from evorules.errors import InputError
from evorules.methods.examples import Examples
from evorules.methods.weighted.checklist import as_checklist
from evorules.rules.scale import risks
from evorules.scoring.scorer import predict
from evorules.tables.frames import columns_from
from tests.engine.rules.samples import credit, numbered, when

SIGNS = pd.DataFrame(np.random.default_rng(0).random((3000, 3)) < [0.3, 0.5, 0.2], columns=["a", "b", "c"]).astype(int)
EXAMPLES = Examples(columns_from(SIGNS), "risk", ("good", "bad"), np.zeros(len(SIGNS), np.int32))


def scorecard(*weights):
    rules = [("bad" if w > 0 else "good", abs(w), when(name, ">", 0)) for name, w in zip(SIGNS, weights, strict=True)]
    return credit(columns=[{"name": name, "type": "number"} for name in SIGNS], rules=numbered(*rules))


def risk(rule_set):
    return predict(rule_set, EXAMPLES.by_name, len(EXAMPLES)).shares[:, 1]


def loss(found, wanted):
    return -np.mean(wanted * np.log(found) + (1 - wanted) * np.log(1 - found))


def test_weights_in_whole_ratios_lose_nothing():
    free = scorecard(0.4, -0.8, 1.2)
    checklist = as_checklist(free, EXAMPLES, 5)
    assert [(rule.id, rule.points) for rule in checklist.rules] == [("r3", 3), ("r2", -2), ("r1", 1)]
    assert risk(checklist) == pytest.approx(risk(free), abs=1e-3)
    assert list(risks(checklist)) == [-2, -1, 0, 1, 2, 3, 4]


@pytest.mark.parametrize("weights", [(0.45, 1.0, 2.9), (1.0, -1.45, 0.6), (6.0, 0.9, -2.5)])
def test_no_other_whole_numbers_fit_better(weights):
    free = scorecard(*weights)
    wanted = risk(free)

    def least_loss(points):
        scores = SIGNS.to_numpy() @ (np.sign(weights) * points)
        return minimize(lambda fit: loss(expit(fit[0] + fit[1] * scores).clip(1e-12, 1 - 1e-12), wanted), [0, 0]).fun

    assert (
        loss(risk(as_checklist(free, EXAMPLES, 2)), wanted) < min(map(least_loss, product(range(3), repeat=3))) + 1e-5
    )


def test_a_rule_too_weak_for_a_point_goes_with_its_column_unless_it_is_kept():
    free = scorecard(0.01, 2.0, 2.0)
    assert [spec.name for spec in as_checklist(free, EXAMPLES, 1).columns] == ["b", "c"]
    assert [rule.points for rule in as_checklist(free, EXAMPLES, 1, kept={"r1"}).rules] == [1, 1, 1]


def test_the_estimator_gives_a_checklist_whose_score_is_the_sum_of_its_points():
    y = np.random.default_rng(1).random(len(SIGNS)) < expit(SIGNS.to_numpy() @ [1.0, -2.0, 3.0] - 1.5)
    model = RuleClassifier(max_points=5).fit(SIGNS, y)
    points = {rule.id: rule.points for rule in model.rule_set_.rules}
    assert model.rule_set_.base_points == 0
    assert 1 <= min(map(abs, points.values())) < max(map(abs, points.values())) <= 5
    for answer, share in zip(model.explain(SIGNS[:50]), model.predict_proba(SIGNS[:50])[:, 1], strict=True):
        assert answer["score"] == sum(map(points.get, answer["rules"]))
        assert risks(model.rule_set_)[answer["score"]] == pytest.approx(share)


def test_more_than_two_labels_are_refused():
    with pytest.raises(InputError, match="max_points: It needs a target with two labels"):
        RuleClassifier(max_points=5).fit(SIGNS, SIGNS.sum(axis=1))
