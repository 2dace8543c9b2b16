import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV
from sklearn.utils.estimator_checks import check_estimator

from evorules import RuleClassifier
from evorules.estimator import classifier
from evorules.methods.registry import METHODS
from tests.engine.training.datasets import loans, trained

QUICK = {"weighted": {}, "entropy": {"population": 30, "generations": 30}, "covering": {"generations": 20}}
EXCEPTIONS = {
    "check_sample_weight_equivalence_on_dense_data": (
        "A weight of 2 is not the row twice: the search draws rows at random, and evidence is counted in rows."
    ),
}


@pytest.fixture(scope="module")
def table():
    frame = pd.DataFrame(loans())
    frame.loc[::17, "income"] = np.nan
    frame.loc[::13, "purpose"] = None
    return frame.drop(columns="risk"), frame["risk"]


@pytest.fixture(scope="module")
def model(table):
    return RuleClassifier().fit(*table)


@pytest.mark.parametrize("method", METHODS)
def test_it_passes_scikit_learns_checks(method):
    results = check_estimator(RuleClassifier(method, **QUICK[method]), on_fail=None, on_skip=None)
    failed = {each["check_name"]: each["exception"] for each in results if each["status"] == "failed"}
    assert len(results) > 50
    assert failed.keys() <= EXCEPTIONS.keys(), failed


@pytest.mark.parametrize("method", METHODS)
def test_it_learns_the_same_rules_as_a_job(method):
    frame = pd.DataFrame(loans()).assign(w=np.arange(1500) % 4)
    job = trained(frame.to_dict("list"), method=method, params=QUICK[method], seed=3, weight="w")
    fitted = RuleClassifier(method, random_state=3, **QUICK[method])
    fitted.fit(frame.drop(columns=["risk", "w"]), frame["risk"], frame["w"])
    assert fitted.rule_set_.to_dict() == job.rule_set.to_dict()
    assert str(fitted.rule_set_) == str(job.rule_set)
    assert fitted.history_ == job.history


def test_pandas_polars_and_numpy_give_the_same_probabilities(table, model):
    X, y = table
    expected = model.predict_proba(X)
    for other, labels in [
        (pl.from_pandas(X), pl.from_pandas(y)),
        (X.astype({"purpose": "category"}), y.astype("category")),
        (X.convert_dtypes(), y.tolist()),
        (X.to_numpy(), y.to_numpy()),
        (X.to_numpy().tolist(), y.to_numpy(str)),
        (X.set_axis([7, 8, 9], axis=1), y),
    ]:
        assert np.array_equal(RuleClassifier().fit(other, labels).predict_proba(other), expected)
    assert np.array_equal(model.predict_proba(pl.from_pandas(X)), expected)


def test_without_names_on_one_side_columns_go_by_position(table, model):
    X, y = table
    with pytest.warns(UserWarning, match="feature names"):
        assert np.array_equal(model.predict_proba(X.to_numpy()), model.predict_proba(X))
    unnamed = RuleClassifier().fit(X.to_numpy(), y)
    with pytest.warns(UserWarning, match="feature names"):
        assert np.array_equal(unnamed.predict_proba(X), model.predict_proba(X))


def test_classes_are_sorted_and_keep_their_type(table, model):
    X, y = table
    for good, bad in [(10, 9), (False, True), (2.0, -1.0)]:
        labels = np.where(y == "bad", bad, good)
        fitted = RuleClassifier().fit(X, labels)
        assert fitted.classes_.tolist() == sorted([good, bad])
        assert fitted.predict(X).dtype == labels.dtype
        assert np.array_equal(fitted.predict(X) == bad, model.predict(X) == "bad")
        assert np.array_equal(fitted.predict_proba(X)[:, int(bad > good)], model.predict_proba(X)[:, 0])


def test_costs_are_keyed_by_the_values_of_y_and_move_only_the_decision(table):
    X, y = table[0], (table[1] == "bad").astype(float)
    plain, wary = RuleClassifier().fit(X, y), RuleClassifier(costs={1: np.int64(5)}).fit(X, y)
    assert np.abs(plain.predict_proba(X) - wary.predict_proba(X)).max() < 2e-16  # a tie's winner gets one float up
    assert np.array_equal(wary.predict(X), plain.predict_proba(X)[:, 1] > 1 / 6)


def test_monotone_takes_a_columns_name_or_position(table):
    X, y = table[0], table[1] == "bad"
    for column in ("months", 0):
        fitted = RuleClassifier(monotone={column: False}).fit(X, y)
        assert (fitted.predict_proba(X.assign(months=48))[:, 0] >= fitted.predict_proba(X)[:, 0]).all()


def test_threads_change_nothing(table, model, monkeypatch):
    expected = model.predict_proba(table[0])
    monkeypatch.setattr(classifier, "_ROWS_AT_ONCE", 400)
    threaded = RuleClassifier(n_jobs=3).fit(*table)
    assert threaded.rule_set_ == model.rule_set_
    assert np.array_equal(threaded.predict_proba(table[0]), expected)


def test_any_parameter_of_a_method_can_be_cloned_and_searched(table):
    assert clone(RuleClassifier("entropy", rules=3)).get_params()["rules"] == 3
    assert "rules=3" in repr(RuleClassifier("entropy", rules=3))
    search = GridSearchCV(RuleClassifier(), {"max_rules": np.array([1, 3]), "shrinkage": [4]}, cv=2, scoring="roc_auc")
    assert search.fit(*table).best_params_ == {"max_rules": 3, "shrinkage": 4}


def test_a_pickled_model_keeps_its_text(model):
    assert str(pickle.loads(pickle.dumps(model)).rule_set_) == str(model.rule_set_)
    assert str(model.rule_set_).startswith("risk:")


@pytest.mark.parametrize(
    ("params", "labels", "message"),
    [
        ({"max_rule": 3}, [0, 1, 1], "max_rule: .* takes: max_rules"),
        ({"method": "entropy", "costs": "balanced"}, [0, 1, 1], "costs"),
        ({"costs": {2: 1.0}}, [0, 1, 1], "There is no label '2'"),
        ({}, ["a", None, "b"], "missing label"),
        ({}, pd.array(["a", pd.NA, "b"], "string"), "missing label"),
        ({}, [0.5, 1.5, 2.5], "continuous"),
        ({}, np.array([1, "1", 2], object), "mixes"),
        ({}, ["a", "a", "a"], "only one class"),
    ],
)
def test_bad_input_is_refused_with_its_cause(params, labels, message):
    with pytest.raises(ValueError, match=message):
        RuleClassifier(**params).fit([[1], [2], [3]], labels)


@pytest.mark.parametrize(("dtype", "kind"), [("Int64", "i"), ("boolean", "b")])
def test_nullable_labels_keep_their_type(table, dtype, kind):
    X, y = table
    model = RuleClassifier().fit(X, (y == y[0]).astype(dtype))
    assert model.classes_.dtype.kind == model.predict(X).dtype.kind == kind


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
@pytest.mark.parametrize(("trained_as", "sent_as"), [(bool, int), (bool, float), (int, bool)])
def test_a_flag_is_the_same_as_a_boolean_or_a_number(frame, trained_as, sent_as):
    y = np.arange(100) % 3 == 0
    model = RuleClassifier().fit(frame({"flag": y.astype(trained_as)}), y)
    assert (model.predict(frame({"flag": y.astype(sent_as)})) == y).all()


def test_bands_from_cut_are_categories():
    ages = np.arange(200) % 90
    X, y = pd.DataFrame({"age": pd.cut(ages, [-1, 30, 60, 90])}), ages > 60
    model = RuleClassifier().fit(X, y)
    assert "(60, 90]" in model.rule_set_.columns[0].values
    assert (model.predict(X) == y).all()


@pytest.mark.parametrize("kind", ["pandas", "polars", "numpy"])
@pytest.mark.parametrize("floats", ["float64", "float32"])
def test_a_row_alone_gets_what_it_gets_in_a_large_table(kind, floats):
    rng = np.random.default_rng(0)
    ratio, kinds = rng.integers(1, 9, 400) / 10, rng.choice(["a", "b", None], 400).tolist()
    y = (ratio > 0.4) ^ (rng.random(400) < 0.1) | (np.array(kinds) == "a")
    ratio[::17] = np.nan
    columns = {"ratio": ratio.astype(floats), "kind": kinds, "count": rng.integers(0, 5, 400)}
    X = {"pandas": pd.DataFrame, "polars": pl.DataFrame, "numpy": lambda own: own["ratio"][:, None]}[kind](columns)
    model = RuleClassifier(start_from=f"IF {'x0' if kind == 'numpy' else 'ratio'} > 0.4 THEN True", locked="all").fit(
        X, y
    )
    for method in (model.predict, model.predict_proba, model.explain):
        alone = [np.asarray(method(X[at : at + 1])).tolist()[0] for at in range(60)]
        assert alone == np.asarray(method(X)).tolist()[:60]
