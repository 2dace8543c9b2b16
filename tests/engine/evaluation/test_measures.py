import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

from evorules.evaluation.measures import Answers, measure, performance


def answers(shares, known=None, probabilities=True):
    shares = np.array(shares, float)
    known = np.arange(shares.shape[1]) if known is None else np.array(known)
    return Answers(known[shares.argmax(axis=1)], shares, known, probabilities)


def fold(shares, y, labels=2, positive=None, **options):
    return measure(answers(shares, **options), np.array(y, np.int32), None, labels, positive)


@given(st.integers(2, 4), st.integers(0, 999), st.booleans())
def test_the_figures_are_scikit_learns_with_tied_scores_and_weights(count, seed, weighted):
    rng = np.random.default_rng(seed)
    y = np.append(np.arange(count), rng.integers(count, size=60)).astype(np.int32)
    shares = rng.dirichlet(np.ones(count), 7)[rng.integers(7, size=len(y))]
    weights = rng.uniform(0.1, 5, len(y)) if weighted else None
    found = performance([measure(answers(shares), y, weights, count, 1)], list("abcd"[:count]), 1)
    predicted, given = shares.argmax(axis=1), {"sample_weight": weights}
    false_rate, true_rate, _ = metrics.roc_curve(y == 1, shares[:, 1], **given)
    expected = {
        "accuracy": metrics.accuracy_score(y, predicted, **given),
        "balanced_accuracy": metrics.balanced_accuracy_score(y, predicted, **given),
        "auc": np.mean([metrics.roc_auc_score(y == at, shares[:, at], **given) for at in range(count)]),
        "log_loss": metrics.log_loss(y, shares, **given),
        "average_precision": metrics.average_precision_score(y == 1, shares[:, 1], **given),
        "ks": (true_rate - false_rate).max(),
    }
    assert {name: getattr(found, name).mean for name in expected} == pytest.approx(expected)
    assert np.allclose(found.confusion_matrix, metrics.confusion_matrix(y, predicted, **given))
    curve = np.array([(point.false_positive_rate, point.true_positive_rate) for point in found.roc["b"]])
    area = metrics.roc_auc_score(y == 1, shares[:, 1], **given)
    assert np.trapezoid(curve[:, 1], curve[:, 0]) == pytest.approx(area, abs=0.02)


def test_the_figures_by_label_on_a_worked_example():
    found = performance([fold([[1, 0]] * 5 + [[0, 1]] * 3, [0, 0, 0, 0, 1, 0, 1, 1])], ["good", "bad"], 1)
    assert found.confusion_matrix == [[4, 1], [1, 2]]
    assert found.by_label["bad"].model_dump() == pytest.approx(
        {"rows": 3, "sensitivity": 2 / 3, "specificity": 4 / 5, "precision": 2 / 3}
    )
    assert (found.commonest_label, found.commonest_label_accuracy) == ("good", 5 / 8)


def test_a_fold_without_the_rare_label_does_not_flatter_balanced_accuracy():
    folds = [fold([[0.9, 0.1]] * 3, [0, 0, 1]), fold([[0.9, 0.1]] * 3, [0, 0, 0])]
    found = performance(folds, ["a", "b"], 1)
    assert found.balanced_accuracy.mean == found.auc.mean == 0.5
    assert found.by_label["b"].precision is None
    assert found.accuracy.std == pytest.approx(np.std([2 / 3, 1], ddof=1))


def test_a_label_that_training_lacked_is_an_error_but_no_infinite_loss():
    found = performance([fold([[0.2, 0.8], [0.8, 0.2], [0.7, 0.3]], [0, 2, 1], 3, known=[2, 0])], list("abc"), None)
    assert found.accuracy.mean == pytest.approx(2 / 3)
    assert found.log_loss.mean == pytest.approx(-np.log(0.8))
    assert list(found.roc) == ["a", "c"]


def test_folds_of_one_row_have_no_auc():
    found = performance([fold([[0.9, 0.1]], [0]), fold([[0.9, 0.1]], [1])], ["a", "b"], 1)
    assert (found.auc, found.ks, found.roc) == (None, None, {})


def test_calibration_sets_the_mean_probability_beside_the_rate():
    found = performance([fold([[0.75, 0.25]] * 4 + [[0.1, 0.9]], [0, 0, 1, 1, 1], positive=1)], ["a", "b"], 1)
    rows = [(row.above, row.at_most, row.rows, row.predicted, row.observed) for row in found.calibration]
    assert rows == [(0.2, 0.3, 4, 0.25, 0.5), (0.8, 0.9, 1, 0.9, 1.0)]


def test_votes_are_not_taken_for_probabilities():
    found = performance([fold([[1, 0], [0, 1]], [0, 1], probabilities=False)], ["a", "b"], 1)
    assert (found.log_loss, found.calibration, found.auc.mean) == (None, [], 1)
