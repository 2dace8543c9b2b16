"""Checklists of 7 rules and at most 5 points, beside the same rules with free weights and beside FasterRisk.

`python -m benchmarks.checklists FOLDER...` runs the two-label tables. Row i is in fold i mod 5.
"""

import time
from pathlib import Path
from types import SimpleNamespace
from typing import Annotated

import numpy as np
import pandas as pd
import typer
from sklearn.metrics import roc_auc_score
from threadpoolctl import threadpool_limits

from benchmarks.accuracy import FOLDS
from benchmarks.tables import load
from evorules import RuleClassifier

RULES, POINTS = 7, 5
# FasterRisk takes minutes on a large table, so its rows and its thresholds are limited.
PEER_ROWS, PEER_CUTS, PEER_VALUES = 5000, 9, 20


def ours(train: pd.DataFrame, y: np.ndarray, test: pd.DataFrame) -> dict[str, np.ndarray]:
    models = {
        "free weights": RuleClassifier(max_rules=RULES),
        "checklist": RuleClassifier(max_rules=RULES, max_points=POINTS),
    }
    return {name: model.fit(train, y).predict_proba(test)[:, 1] for name, model in models.items()}


class _Array(np.ndarray):
    tostring = np.ndarray.tobytes


def faster_risk(train: pd.DataFrame, y: np.ndarray, test: pd.DataFrame) -> dict[str, np.ndarray]:
    from fasterrisk import rounding
    from fasterrisk.fasterrisk import RiskScoreClassifier, RiskScoreOptimizer

    # Its rounding calls `tostring` on an array of zeros, which NumPy now names `tobytes`.
    rounding.np = SimpleNamespace(**vars(np) | {"zeros": lambda *shape, **more: np.zeros(*shape, **more).view(_Array)})
    rows = np.random.default_rng(0).permutation(len(y))[:PEER_ROWS]
    known, new = _indicators(train.iloc[rows], test)
    search = RiskScoreOptimizer(known, np.where(y[rows], 1, -1), k=RULES, lb=-POINTS, ub=POINTS, select_top_m=10)
    search.optimize()
    multipliers, intercepts, points = search.get_models()
    return {"FasterRisk": RiskScoreClassifier(multipliers[0], intercepts[0], points[0]).predict_prob(new)}


def _indicators(train: pd.DataFrame, test: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """Each number above its deciles, each of the commonest categories, and being missing."""
    both, flags = pd.concat([train, test]), []
    for name, column in train.items():
        flags.append(both[name].isna())
        if pd.api.types.is_numeric_dtype(column):
            shares = np.linspace(0, 1, PEER_CUTS + 2)[1:-1]
            flags += [both[name] > cut for cut in column.quantile(shares, interpolation="lower").unique()]
        else:
            flags += [both[name] == value for value in column.value_counts().index[:PEER_VALUES]]
    table = np.column_stack(flags).astype(float)
    table = table[:, table[: len(train)].std(axis=0) > 0]
    return table[: len(train)], table[len(train) :]


def main(
    folders: Annotated[list[Path], typer.Argument(exists=True, file_okay=False)],
    peer: Annotated[bool, typer.Option(help="Run FasterRisk too.")] = True,
    folds: Annotated[int, typer.Option(min=1, max=FOLDS, help="Run only the first folds.")] = FOLDS,
) -> None:
    results = []
    with threadpool_limits(1):
        for path in (path for folder in folders for path in sorted(folder.glob("*.csv"))):
            frame, labels = load(path)
            y = (labels == labels.value_counts().index[-1]).to_numpy()
            for fold in range(folds if labels.nunique() == 2 else 0):
                test = np.arange(len(y)) % FOLDS == fold
                for learner in (ours, faster_risk)[: 1 + peer]:
                    start = time.process_time()
                    for name, risks in learner(frame[~test], y[~test], frame[test]).items():
                        auc, seconds = 100 * roc_auc_score(y[test], risks), time.process_time() - start
                        results.append({"table": path.stem, "learner": name, "AUC": auc, "seconds": seconds})
    table = pd.DataFrame(results).pivot_table("AUC", "table", "learner", sort=False, margins=True, margins_name="mean")
    print(table.drop(columns="mean").round(2).to_string())
    print(pd.DataFrame(results).groupby("learner").seconds.mean().round(2).to_string())


if __name__ == "__main__":
    typer.run(main)
