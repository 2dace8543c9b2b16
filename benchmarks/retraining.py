"""Retraining on 35% more rows, from the earlier model and afresh, and on only the rows that a model approved.

`python -m benchmarks.retraining FOLDER` holds out each fifth of each table in turn. Shuffle 0 is the one that is
reported; tune on others.
"""

import warnings
from pathlib import Path
from typing import Annotated

import numpy as np
import pandas as pd
import typer
from sklearn.metrics import roc_auc_score
from threadpoolctl import threadpool_limits

from benchmarks.accuracy import FOLDS
from benchmarks.tables import load
from evorules import RuleClassifier
from evorules.evaluation.changes import same_rules

GROWTH = 1.35
DECLINED = 0.25


def retrain(frame: pd.DataFrame, labels: pd.Series, rows: np.ndarray, test: np.ndarray) -> dict[str, float]:
    """In per cent: the first model's rules that stay, the AUC, and the test rows whose label changes."""
    earlier = rows[: round(len(rows) / GROWTH)]
    first = RuleClassifier().fit(frame.iloc[earlier], labels.iloc[earlier])
    new, actual = frame.iloc[test], labels.iloc[test].to_numpy()
    found = {}
    for name, start in (("started", first.rule_set_), ("fresh", None)):
        model = RuleClassifier(start_from=start).fit(frame.iloc[rows], labels.iloc[rows])
        rules = len(first.rule_set_.rules)
        found[f"kept, {name}"] = 100 * same_rules(model.rule_set_, first.rule_set_) / rules if rules else np.nan
        found[f"AUC, {name}"] = _auc(model, new, actual)
        found[f"changed, {name}"] = 100 * float(np.mean(model.predict(new) != first.predict(new)))
        found[f"size, {name}"] = model.rule_set_.size
    return dict(sorted(found.items()))


def on_the_approved(frame: pd.DataFrame, labels: pd.Series, rows: np.ndarray, test: np.ndarray) -> dict[str, float]:
    """A model of half the rows declines a quarter, and is trained again on those of the other half that it approves."""
    earlier, later = np.array_split(rows, 2)
    first = RuleClassifier(cutoff={"share": DECLINED}).fit(frame.iloc[earlier], labels.iloc[earlier])
    declined = first.rule_set_.label_of_interest
    approved = later[first.predict(frame.iloc[later]).astype(str) != declined]
    new, actual = frame.iloc[test], labels.iloc[test].to_numpy()
    found = {"approved: AUC of the start": _auc(first, new, actual)}
    for name, start in (("started", first.rule_set_), ("fresh", None)):
        model = RuleClassifier(start_from=start).fit(frame.iloc[approved], labels.iloc[approved])
        found[f"approved: AUC, {name}"] = _auc(model, new, actual)
    return found


def _auc(model: RuleClassifier, new: pd.DataFrame, actual: np.ndarray) -> float:
    shares = zip(model.classes_, model.predict_proba(new).T, strict=True)
    return 100 * float(np.mean([roc_auc_score(actual == label, share) for label, share in shares if label in actual]))


def measure(folder: Path, shuffles: list[int], folds: int) -> pd.DataFrame:
    """By table, the means over the shuffles and folds."""
    results = []
    for path in sorted(folder.glob("*.csv")):
        frame, labels = load(path)
        for shuffle in shuffles:
            order = np.random.default_rng(shuffle).permutation(len(labels))
            for fold in range(folds):
                held_out = np.arange(len(order)) % FOLDS == fold
                split = frame, labels, order[~held_out], order[held_out]
                results.append({"table": path.stem, **retrain(*split), **on_the_approved(*split)})
    return pd.DataFrame(results).groupby("table").mean()


def main(
    folder: Annotated[Path, typer.Argument(exists=True, file_okay=False)],
    shuffle: Annotated[list[int] | None, typer.Option(help="Repeat it for several. Default: 0.")] = None,
    folds: Annotated[int, typer.Option(min=1, max=FOLDS, help="Run only the first folds.")] = FOLDS,
) -> None:
    with threadpool_limits(1), warnings.catch_warnings(action="ignore", category=UserWarning):
        table = measure(folder, shuffle or [0], folds)
    table.loc["mean"] = table.mean()
    print(table.round(2).to_string())


if __name__ == "__main__":
    typer.run(main)
