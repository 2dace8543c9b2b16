"""The learners that evorules is measured against. None is a dependency of the product."""

import os
import re
import shutil
import subprocess
import tempfile
import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from time import process_time
from typing import Any

import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

from evorules import RuleClassifier, RuleSet
from evorules.rules.conditions import by_column, thresholds

WEKA_JAR = Path(os.environ.get("WEKA_JAR", "/usr/share/java/weka.jar"))


@dataclass(frozen=True)
class Outcome:
    """`labels` and `probabilities` are for the test rows; the latter's columns are the sorted training labels."""

    labels: np.ndarray
    probabilities: np.ndarray
    conditions: float
    seconds: float
    shape: Mapping[str, float] = field(default_factory=dict)
    """What else a reader must take in, for our own rules."""


Learner = Callable[[pd.DataFrame, pd.Series, pd.DataFrame], Outcome]
"""Takes the training columns, their labels and the test columns."""


def lightgbm_model() -> LGBMClassifier:
    return LGBMClassifier(n_estimators=200, learning_rate=0.04, n_jobs=1, verbose=-1, random_state=0)


def plain_names(frame: pd.DataFrame) -> pd.DataFrame:
    """LightGBM refuses some characters in column names."""
    return frame.set_axis([f"c{at}" for at in range(frame.shape[1])], axis=1)


def warm_up() -> None:
    """Loads the kernels of `weighted`, which a worker does once as it starts."""
    table = pd.DataFrame(np.random.default_rng(0).random((5000, 3)))
    RuleClassifier().fit(table, table.sum(axis=1) > 1.5)


def rules(method: str = "weighted", seed: int = 0, **params: Any) -> Learner:
    def learn(train: pd.DataFrame, y: pd.Series, test: pd.DataFrame) -> Outcome:
        model = RuleClassifier(method=method, random_state=seed, n_jobs=1, **params)
        outcome = _run(model, train, y, test, lambda: model.rule_set_.size)
        return replace(outcome, shape=shape_of(model.rule_set_))

    return learn


def shape_of(rule_set: RuleSet) -> dict[str, float]:
    """A combination is a rule on several columns. Each of a rule's steps is a threshold."""
    combinations = [rule for rule in rule_set.rules if len(by_column(rule.conditions)) > 1]
    return {
        "columns": len(rule_set.columns),
        "combinations": len(combinations),
        "combinations with steps": sum(rule.steps > 1 for rule in combinations),
        "thresholds": sum(len(thresholds(each)) for rule in rule_set.rules for each in rule.conditions),
    }


def lightgbm(train: pd.DataFrame, y: pd.Series, test: pd.DataFrame) -> Outcome:
    model = lightgbm_model()

    def splits() -> int:
        return int(model.booster_.feature_importance("split").sum())

    return _run(model, plain_names(train), y, plain_names(test), splits)


def ebm(train: pd.DataFrame, y: pd.Series, test: pd.DataFrame) -> Outcome:
    """Quicker than its defaults. It has no interactions for more than two labels."""
    from interpret.glassbox import ExplainableBoostingClassifier  # slow to import, like the other large peers

    model = ExplainableBoostingClassifier(
        outer_bags=2,
        interactions=5 if y.nunique() == 2 else 0,
        learning_rate=0.04,
        smoothing_rounds=30,
        max_bins=256,
        n_jobs=1,
        random_state=0,
    )
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # about plots that would hide missing values
        return _run(model, train, y, test)


def catboost(train: pd.DataFrame, y: pd.Series, test: pd.DataFrame) -> Outcome:
    from catboost import CatBoostClassifier

    categories = list(train.select_dtypes("category"))
    model = CatBoostClassifier(
        500, 0.03, one_hot_max_size=64, cat_features=categories, thread_count=1, verbose=0, allow_writing_files=False
    )
    train, test = (part.assign(**{name: part[name].cat.codes for name in categories}) for part in (train, test))
    return _run(model, train, y, test)


def logistic(train: pd.DataFrame, y: pd.Series, test: pd.DataFrame) -> Outcome:
    numbers, test_numbers = _one_hot(train, test)
    measured = list(range(train.select_dtypes("number").shape[1]))  # they come before the one-hot columns
    scaler = make_column_transformer((StandardScaler(), measured), remainder="passthrough")
    return _run(make_pipeline(scaler, LogisticRegression(C=0.3, max_iter=1000)), numbers, y, test_numbers)


def cart(train: pd.DataFrame, y: pd.Series, test: pd.DataFrame) -> Outcome:
    model = DecisionTreeClassifier(max_leaf_nodes=_splits(y) + 1, random_state=0)
    numbers, test_numbers = _one_hot(train, test)
    return _run(model, numbers, y, test_numbers, lambda: model.get_n_leaves() - 1)


def figs(train: pd.DataFrame, y: pd.Series, test: pd.DataFrame) -> Outcome:
    from imodels import FIGSClassifier

    model = FIGSClassifier(max_rules=_splits(y), random_state=0)
    numbers, test_numbers = _one_hot(train, test)
    return _run(model, numbers, y, test_numbers, lambda: model.complexity_)


def has_weka() -> bool:
    return shutil.which("java") is not None and WEKA_JAR.exists()


def weka(name: str) -> Learner:
    """JRip or PART at Weka's defaults. The time is Weka's own figure for building the model."""

    def learn(train: pd.DataFrame, y: pd.Series, test: pd.DataFrame) -> Outcome:
        classes, codes = np.unique(y, return_inverse=True)
        with tempfile.TemporaryDirectory() as folder:
            files = Path(folder, "train.arff"), Path(folder, "test.arff")
            _write_arff(files[0], train, codes, len(classes))
            _write_arff(files[1], test, np.zeros(len(test), int), len(classes))
            command = ["java", "-cp", WEKA_JAR, Path(__file__).with_name("WekaPeer.java"), name, *files]
            output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
        model, _, figures = output.partition("=== figures ===\n")
        seconds, *rows = figures.splitlines()
        probabilities = np.array([row.split() for row in rows], float)
        conditions = len(re.findall(r"\bc\d+ [<>=]", model))
        return Outcome(classes[probabilities.argmax(axis=1)], probabilities, conditions, float(seconds))

    return learn


def _run(model: Any, train: Any, y: pd.Series, test: Any, conditions: Callable[[], float] = lambda: np.nan) -> Outcome:
    start = process_time()
    model.fit(train, y)
    seconds = process_time() - start
    return Outcome(np.ravel(model.predict(test)), model.predict_proba(test), conditions(), seconds)


def _splits(y: pd.Series) -> int:
    """About as many splits as a small rule set has rules."""
    return 5 * y.nunique()


def _one_hot(train: pd.DataFrame, test: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    numbers = pd.get_dummies(train, dtype=float)
    medians = numbers.median().fillna(0)
    test_numbers = pd.get_dummies(test, dtype=float).reindex(columns=numbers.columns, fill_value=0)
    return numbers.fillna(medians).to_numpy(float), test_numbers.fillna(medians).to_numpy(float)


def _write_arff(path: Path, frame: pd.DataFrame, y: np.ndarray, labels: int) -> None:
    """Names and categories become numbers, so that nothing needs quoting."""
    header, cells = ["@relation table"], {}
    for name, column in plain_names(frame).items():
        if isinstance(column.dtype, pd.CategoricalDtype):
            header.append(f"@attribute {name} {{{','.join(map(str, range(len(column.cat.categories))))}}}")
            cells[name] = column.cat.codes.astype("Int64").mask(column.isna())
        else:
            header.append(f"@attribute {name} numeric")
            cells[name] = column
    header += [f"@attribute label {{{','.join(map(str, range(labels)))}}}", "@data", ""]
    rows = pd.DataFrame(cells).assign(label=y).to_csv(header=False, index=False, na_rep="?")
    path.write_text("\n".join(header) + rows)
