"""Accuracy, AUC, size and fit time beside the peers, on every CSV file in a folder. Row i is in fold i mod 5."""

from pathlib import Path
from typing import Annotated

import numpy as np
import pandas as pd
import typer
from rich.console import Console
from rich.progress import Progress
from sklearn.metrics import roc_auc_score
from threadpoolctl import threadpool_limits

from benchmarks import peers
from benchmarks.pages import write_tables
from benchmarks.report import DOCS, plot, tables_text
from benchmarks.tables import load

FOLDS = 5


def main(
    folder: Annotated[Path, typer.Argument(exists=True, file_okay=False, help="CSV files; the target comes last.")],
    docs: Annotated[bool, typer.Option(help="Write the tables and the plot into docs/benchmarks.md.")] = False,
    only: Annotated[list[str] | None, typer.Option(help="Run just this learner; may be repeated.")] = None,
    seed: int = 0,
) -> None:
    paths = sorted(folder.glob("*.csv"))
    if not paths:
        raise typer.BadParameter(f"{folder} holds no CSV file.")
    learners = {"evorules": peers.rules(seed=seed), "LightGBM": peers.lightgbm, "FIGS": peers.figs, "CART": peers.cart}
    if peers.has_weka():
        learners |= {name: peers.weka(name) for name in ("JRip", "PART")}
    else:
        typer.echo("JRip and PART are left out: they need Java, and WEKA_JAR to name weka.jar.", err=True)
    if unknown := set(only or ()) - set(learners):
        raise typer.BadParameter(f"No learner {', '.join(unknown)}. There are: {', '.join(learners)}.")
    results = measure(paths, {name: learners[name] for name in only or learners})
    text = tables_text(results)
    print(text)
    if docs:
        write_tables(DOCS / "benchmarks.md", {"accuracy": text})
        plot(results)


def measure(paths: list[Path], learners: dict[str, peers.Learner]) -> pd.DataFrame:
    """A row for each table, learner and fold."""
    results = []
    with threadpool_limits(1), Progress(console=Console(stderr=True), refresh_per_second=1) as bar:
        task = bar.add_task("Compiling", total=len(paths) * len(learners) * FOLDS)
        peers.warm_up()
        for path in paths:
            frame, y = load(path)
            for name, learner in learners.items():
                bar.update(task, description=f"{path.stem}: {name}")
                for fold in range(FOLDS):
                    test = np.arange(len(y)) % FOLDS == fold
                    outcome = learner(frame[~test], y[~test], frame[test])
                    results.append({"table": path.stem, "learner": name, **figures(outcome, y[~test], y[test])})
                    bar.advance(task)
    return pd.DataFrame(results)


def figures(outcome: peers.Outcome, trained_on: pd.Series, truth: pd.Series) -> dict[str, float]:
    """AUC is each label against the rest, averaged over the labels that the test rows can tell it for."""
    aucs = [
        roc_auc_score(truth == label, shares)
        for label, shares in zip(np.unique(trained_on), outcome.probabilities.T, strict=True)
        if 0 < (truth == label).sum() < len(truth)
    ]
    return {
        "accuracy": 100 * np.mean(outcome.labels == truth),
        "AUC": 100 * np.mean(aucs) if aucs else np.nan,
        "conditions": outcome.conditions,
        "seconds": outcome.seconds,
    }


if __name__ == "__main__":
    typer.run(main)
