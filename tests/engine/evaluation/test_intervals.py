import numpy as np
import pytest

from benchmarks.intervals import CASES, Case, coverage, draw, figures
from evorules.evaluation.estimates import Figure
from evorules.evaluation.intervals import ratio, wilson
from evorules.evaluation.measures import measure, scores
from evorules.evaluation.metrics import METRICS, Answers


def measured(sample, weights):
    return measure(sample.answers, sample.y, weights, 2, 1)


def widths(found):
    return np.array(
        [
            getattr(found, name).high - getattr(found, name).low
            for name in ("accuracy", "balanced_accuracy", "auc", "log_loss")
        ]
    )


@pytest.mark.parametrize("case", ["one test of 300 rows", "100 groups of 20"])
def test_about_95_in_100_intervals_hold_the_truth(case):
    held = coverage(CASES[case], trials=120, truth_rows=200_000)
    assert held.min() >= 0.9
    assert 0.93 <= held.mean() <= 0.99


@pytest.mark.parametrize("name", METRICS)
def test_a_rows_pull_is_what_more_weight_on_it_does_to_the_figure(name):
    sample, weights = draw(Case(0), 200, np.random.default_rng(1)), np.random.default_rng(2).uniform(1, 3, 200)
    before = measured(sample, weights)
    for row in range(8):
        after = measured(sample, weights * (1 + 1e-6 * (np.arange(200) == row)))
        change = getattr(scores([after], 1), name).mean - getattr(scores([before], 1), name).mean
        assert change / 1e-6 == pytest.approx(before.influence.pulls(name)[row], abs=1e-6)


def test_copies_of_a_row_in_its_group_are_no_more_evidence():
    sample = draw(Case(0), 400, np.random.default_rng(0))
    once, copied = (figures(sample, [np.repeat(np.arange(400), times)]) for times in (1, 9))
    assert widths(copied) == pytest.approx(widths(once), rel=0.02)
    rows = np.repeat(np.arange(400), 9)
    alone = scores([measure(sample.answers.take(rows), sample.y[rows], None, 2, 1)], 1)
    assert widths(alone) == pytest.approx(widths(once) / 3, rel=0.05)


def test_few_rows_that_are_all_right_prove_little():
    y = np.repeat(np.array([0, 1], np.int32), [200, 5])
    found = scores([measure(Answers(y, np.eye(2)[y], np.arange(2), True), y, None, 2, 1)], 1)
    assert (found.auc.mean, found.auc.high) == (1, 1)
    assert 0.6 < found.auc.low < 0.85 < found.accuracy.low < 1


def test_shares_and_their_ratio_have_the_published_intervals():
    assert dict(wilson(81 / 263, 263)) == pytest.approx({"value": 0.308, "low": 0.2553, "high": 0.3662}, abs=1e-4)
    found = ratio(wilson(7 / 34, 34), wilson(1 / 34, 34))  # Fagerland, Lydersen and Laake's example
    assert (found.value, found.low, found.high) == pytest.approx((7, 1.17, 42.7), rel=0.03)
    assert ratio(wilson(0, 20), wilson(0.5, 20)).low == 0
    assert ratio(wilson(0, 20), wilson(0, 20)) is None


def test_a_figure_stored_without_an_interval_opens():
    assert Figure.model_validate({"mean": 0.7, "std": 0.1}).low is None
