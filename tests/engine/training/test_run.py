import threading

import numpy as np
import pytest

from evorules.evaluation.report import Evaluation
from evorules.methods.registry import METHODS
from evorules.training.request import TrainingRequest
from evorules.training.run import train
from tests.engine.training.datasets import codes, dataset, days, loans, trained

QUICK = {"weighted": {}, "entropy": {"population": 20, "generations": 10}, "covering": {"generations": 10}}


@pytest.fixture(scope="module")
def model():
    return trained(loans())


def test_a_default_job_is_cross_validated(model):
    figures = model.evaluation
    assert (figures.kind, figures.folds, figures.rows, figures.positive) == ("cv", 5, 1500, "bad")
    assert np.sum(figures.confusion_matrix, axis=1).tolist() == [np.sum(loans()["risk"] == r) for r in figures.labels]
    assert figures.auc.mean > 0.75
    assert model.warnings == []
    assert model.history
    assert Evaluation.model_validate_json(figures.model_dump_json()) == figures


def test_the_seed_decides_the_figures_and_the_evaluation_does_not_touch_the_rules(model):
    assert trained(loans()).evaluation == model.evaluation != trained(loans(), seed=1).evaluation
    unmeasured = trained(loans(), evaluation={"kind": "none"})
    assert (unmeasured.rule_set, unmeasured.evaluation) == (model.rule_set, None)


def test_a_holdout_is_repeated():
    figures = trained(loans(500), evaluation={"kind": "holdout", "test_share": 0.3, "repeats": 3}).evaluation
    assert (figures.folds, figures.rows) == (3, 450)


@pytest.mark.parametrize("method", METHODS)
def test_progress_rises_through_the_folds_to_the_end(method):
    steps = []
    request = TrainingRequest(target="risk", method=method, params=QUICK[method], evaluation={"kind": "cv", "folds": 3})
    figures = train(dataset(loans(300)), request, steps.append).evaluation
    done = [step.done for step in steps]
    assert done == sorted(done)
    assert (done[0], done[-1]) == (0, 1)
    assert list(dict.fromkeys(step.fold for step in steps if step.figures)) == [1, 2, 3, None]
    assert (figures.log_loss is not None) == bool(figures.calibration) == (method == "weighted")


def test_the_baselines_run_on_the_same_folds_and_can_be_watched():
    steps = []
    request = TrainingRequest(target="risk", baselines=True, evaluation={"kind": "cv", "folds": 2})
    figures = train(dataset(loans(600)), request, steps.append).evaluation
    assert [each.name for each in figures.baselines] == ["tree", "boosted_trees", "neural_network", "naive_bayes"]
    assert min(each.auc.mean for each in figures.baselines) > 0.62
    rises = np.diff([step.done for step in steps])
    assert rises.min() >= 0
    assert rises.max() < 0.1
    assert figures.auc == trained(loans(600), evaluation=request.evaluation).evaluation.auc


@pytest.mark.parametrize("method", METHODS)
def test_threads_change_neither_the_result_nor_the_steps(method):
    fields = {"params": QUICK[method], "baselines": method == "weighted", "evaluation": {"kind": "cv", "folds": 3}}
    request, table, steps = TrainingRequest(target="risk", method=method, **fields), dataset(loans(300)), ([], [])
    alone, together = (
        train(table, request, seen.append, threads=count) for count, seen in zip((1, 3), steps, strict=True)
    )
    assert alone == together
    assert steps[0] == steps[1]


def test_a_stop_ends_every_thread():
    def stop(step):
        if step.figures:
            running.extend(thread for thread in threading.enumerate() if thread.name.startswith("fit"))
            raise KeyboardInterrupt

    running, endless = [], {"population": 500, "generations": 10_000}
    with pytest.raises(KeyboardInterrupt):
        train(dataset(loans()), TrainingRequest(target="risk", method="entropy", params=endless), stop, threads=3)
    assert [thread.is_alive() for thread in running] == [False] * 3


@pytest.mark.parametrize("request_fields", [{}, {"target": "purpose", "positive": "tv"}])
def test_each_cutoff_is_what_its_costs_give(request_fields):
    table = {**loans(), "hint": np.where(np.arange(1500) % 3, loans()["purpose"], loans(seed=1)["purpose"])}
    cutoffs = trained(table, **request_fields).evaluation.cutoffs
    assert len(cutoffs) >= 2
    assert [row.flagged for row in cutoffs] == sorted(row.flagged for row in cutoffs)
    for row in cutoffs[:: len(cutoffs) // 2]:
        again = trained(table, params={"costs": row.costs}, **request_fields)
        figures, positive = again.evaluation, again.evaluation.positive
        flagged = np.sum(figures.confusion_matrix, axis=0)[figures.labels.index(positive)]
        found = figures.by_label[positive]
        assert (row.flagged, row.precision, row.recall) == (flagged / 1500, found.precision, found.sensitivity)
        assert row.lift == pytest.approx(found.precision / (found.rows / 1500))
        assert row.flagged_in_training == again.reference.predicted[positive] / 1500
        assert abs(row.flagged - row.flagged_in_training) <= 0.05 or set(row.costs.values()) == {1}


def test_a_real_pattern_is_found_in_every_fold(model):
    assert list(model.evaluation.stability) == [rule.id for rule in model.rule_set.rules]
    assert max(model.evaluation.stability.values()) == 5


def test_random_labels_score_near_half_with_a_warning():
    rng = np.random.default_rng(0)
    result = trained({**{f"u{at}": rng.random(2000) for at in range(5)}, "risk": rng.choice(["a", "b"], 2000)})
    assert abs(result.evaluation.accuracy.mean - 0.5) < 0.04
    assert codes(result) == {"no_better_than_chance": ["risk"]}


def test_labels_come_back_as_spelled():
    x = np.random.default_rng(0).random(300)
    result = trained({"x": x, "risk": np.array(["07", "7", "7.0x"])[(x * 3).astype(int)]})
    assert set(result.rule_set.labels) == set(result.evaluation.by_label) == {"07", "7", "7.0x"}


@pytest.mark.parametrize("method", METHODS)
def test_a_label_with_a_single_row_trains_with_a_warning(method):
    table = loans(300)
    table["risk"][17] = "odd"
    result = trained(table, method=method, params=QUICK[method], positive="odd")
    assert "odd" in result.rule_set.labels
    assert "single_row_label" in codes(result)
    assert result.evaluation.by_label["odd"].sensitivity == 0


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("rows", [2, 3, 4])
def test_a_tiny_table_gets_fewer_folds(method, rows):
    table = {"x": [0.5, 7.5, 1.5, 6.5][:rows], "risk": ["a", "b", "a", "b"][:rows]}
    result = trained(table, method=method, params=QUICK[method])
    assert result.evaluation.folds == rows
    assert "fewer_folds" in codes(result)


def test_rows_without_a_label_change_nothing_but_a_warning(model):
    extra = {**loans(40, seed=1), "risk": [None] * 40}
    result = trained({name: [*extra[name], *values] for name, values in loans().items()})
    assert (result.rule_set, result.evaluation) == (model.rule_set, model.evaluation)
    assert codes(result) == {"unlabelled_rows": ["risk"]}


def test_weights_count_in_training_and_in_the_figures():
    table = loans()
    weights = np.where(table["risk"] == "bad", 10, 1) * (np.arange(1500) >= 100)
    result = trained({**table, "w": weights}, weight="w")
    assert result.rule_set.labels == ("bad", "good")
    assert np.sum(result.evaluation.confusion_matrix) == weights.sum()
    assert result.evaluation.rows == 1400
    assert codes(result) == {"weightless_rows": ["w"]}


def test_customers_on_several_rows_do_not_flatter_the_figures():
    rng = np.random.default_rng(0)
    who = rng.permutation(np.repeat(np.arange(120), 25))
    table = {
        "customer_id": [f"C{each}" for each in who],
        "town": np.array([f"town {each}" for each in rng.integers(90, size=120)])[who],
        "u": rng.random(len(who)),
        "risk": rng.choice(["a", "b"], 120)[who],
    }
    result = trained(table)
    assert result.evaluation.group == "customer_id"
    assert result.evaluation.accuracy.mean < 0.62
    assert {"repeated_identifier", "no_better_than_chance"} <= set(codes(result))
    assert trained({name: table[name] for name in ("town", "u", "risk")}).evaluation.accuracy.mean > 0.7


def test_a_time_split_shows_a_pattern_that_stopped_holding():
    rng = np.random.default_rng(0)
    day, x = rng.permutation(500), rng.random(500)
    table = {"day": days(day), "x": x, "risk": np.where((x > 0.5) == (day < 400), "a", "b")}
    result = trained(table, evaluation={"kind": "time", "column": "day"})
    assert (result.evaluation.rows, result.evaluation.folds) == (100, 1)
    assert result.evaluation.accuracy.mean < 0.1
    assert "day" not in {warning.column for warning in result.warnings}


def test_a_model_is_still_trained_when_no_row_can_be_held_out():
    table = {**loans(200), "day": days(np.arange(200)), "branch": ["x", "y"] * 100}
    result = trained(table, group="branch", evaluation={"kind": "time", "column": "day"}, baselines=True)
    assert result.evaluation is None
    assert "not_evaluated" in codes(result)


def test_columns_that_give_a_rare_label_away_are_named_and_used():
    rng = np.random.default_rng(0)
    bad = rng.random(3000) < 0.03
    table = {
        "written_off": np.where(bad, rng.lognormal(5, 1, 3000).round(2), 0),
        "reason": np.where(bad, rng.choice(["fraud", "death", "other"], 3000), ""),
        "recovered": np.where(bad, rng.integers(900, size=3000).astype(str), ""),
        "strong": rng.normal(size=3000) + 2.5 * bad,
        "shop": [f"shop {each}" for each in rng.integers(1000, size=3000)],
        "risk": np.where(bad, "bad", "good"),
    }
    result = trained(table, include=["shop"])
    assert codes(result)["leak"] == ["written_off", "reason", "recovered"]
    assert result.evaluation.balanced_accuracy.mean > 0.98


def test_a_table_sorted_by_its_label_is_no_leak():
    table = loans()
    order = np.argsort(table["risk"])
    assert "leak" not in codes(trained({name: values[order] for name, values in table.items()}))
