import numpy as np
import pytest
from scipy.optimize import brentq
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import brier_score_loss

from evorules.evaluation.measures import measure, scores
from evorules.evaluation.metrics import Answers
from tests.engine.training.datasets import loans, trained


def figures(risks, y, weights=None):
    answers = Answers((risks > 0.5).astype(np.int64), np.column_stack([1 - risks, risks]), np.arange(2), True)
    return scores([measure(answers, np.asarray(y, np.int32), weights, 2, 1)], 1)


def test_the_figures_agree_with_scikit_learn_and_scipy():
    rng = np.random.default_rng(0)
    risks, weights = expit(rng.normal(-1, 1.5, 2000)), rng.uniform(1, 4, 2000)
    y = rng.random(2000) < expit(0.4 + 0.6 * logit(risks))
    found = figures(risks, y, weights)
    slope = LogisticRegression(C=1e12, tol=1e-10).fit(logit(risks)[:, None], y, weights).coef_[0, 0]
    intercept = brentq(lambda shift: weights @ (y - expit(logit(risks) + shift)), -5, 5)
    assert found.brier.mean == pytest.approx(brier_score_loss(y, risks, sample_weight=weights))
    assert found.calibration_slope.mean == pytest.approx(slope, abs=1e-5)
    assert found.calibration_intercept.mean == pytest.approx(intercept)
    assert found.observed_over_expected.mean == pytest.approx(weights @ y / (weights @ risks))


@pytest.mark.parametrize("risks", [[0.1, 0.2, 0.8, 0.9], [0.3] * 4])
def test_there_is_no_slope_where_the_scores_part_the_outcomes_or_are_all_alike(risks):
    found = figures(np.array(risks), [0, 0, 1, 1])
    assert found.calibration_slope is None
    assert found.calibration_intercept.low < found.calibration_intercept.high


def test_net_benefit_counts_false_alarms_at_the_odds_of_the_threshold():
    cutoffs = trained(loans()).evaluation.cutoffs
    assert len(cutoffs) > 3
    for row in cutoffs:
        odds = row.probability / (1 - row.probability)
        assert row.net_benefit == pytest.approx(row.flagged * (row.precision - (1 - row.precision) * odds))
