"""Retraining on 35% more rows, from the earlier model and afresh.

`python -m benchmarks.retraining FOLDER` holds out each fifth of each table in turn. Shuffle 0 is the one that is
reported; tune on others.
"""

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


def retrain(frame: pd.DataFrame, labels: pd.Series, rows: np.ndarray, test: np.ndarray) -> dict[str, float]:
    """In per cent: the first model's rules that stay, the AUC, and the test rows whose label changes."""
    earlier = rows[: round(len(rows) / GROWTH)]
    first = RuleClassifier().fit(frame.iloc[earlier], labels.iloc[earlier])
    new, actual = frame.iloc[test], labels.iloc[test].to_numpy()
    found = {}
    for name, start in (("started", first.rule_set_), ("fresh", None)):
        model = RuleClassifier(start_from=start).fit(frame.iloc[rows], labels.iloc[rows])
        shares = zip(model.classes_, model.predict_proba(new).T, strict=True)
        aucs = [roc_auc_score(actual == label, share) for label, share in shares if label in actual]
        rules = len(first.rule_set_.rules)
        found[f"kept, {name}"] = 100 * same_rules(model.rule_set_, first.rule_set_) / rules if rules else np.nan
        found[f"AUC, {name}"] = 100 * float(np.mean(aucs))
        found[f"changed, {name}"] = 100 * float(np.mean(model.predict(new) != first.predict(new)))
        found[f"size, {name}"] = model.rule_set_.size
    return dict(sorted(found.items()))


def measure(folder: Path, shuffles: list[int], folds: int) -> pd.DataFrame:
    """By table, the means over the shuffles and folds."""
    results = []
    for path in sorted(folder.glob("*.csv")):
        frame, labels = load(path)
        for shuffle in shuffles:
            order = np.random.default_rng(shuffle).permutation(len(labels))
            for fold in range(folds):
                held_out = np.arange(len(order)) % FOLDS == fold
                results.append({"table": path.stem, **retrain(frame, labels, order[~held_out], order[held_out])})
    return pd.DataFrame(results).groupby("table").mean()


def main(
    folder: Annotated[Path, typer.Argument(exists=True, file_okay=False)],
    shuffle: Annotated[list[int] | None, typer.Option(help="Repeat it for several. Default: 0.")] = None,
    folds: Annotated[int, typer.Option(min=1, max=FOLDS, help="Run only the first folds.")] = FOLDS,
) -> None:
    with threadpool_limits(1):
        table = measure(folder, shuffle or [0], folds)
    table.loc["mean"] = table.mean()
    print(table.round(2).to_string())


if __name__ == "__main__":
    typer.run(main)
