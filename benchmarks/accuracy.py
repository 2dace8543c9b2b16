"""Accuracy, AUC, size and fit time beside the peers, on every CSV file in some folders."""

from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Annotated

import numpy as np
import pandas as pd
import typer
from rich.console import Console
from rich.progress import track
from sklearn.metrics import roc_auc_score
from threadpoolctl import threadpool_limits

from benchmarks import peers
from benchmarks.pages import write_tables
from benchmarks.report import DOCS, plot, tables_text
from benchmarks.tables import load

FOLDS = 5
SMALL_ROWS, SMALL_TEST_ROWS, SMALL_LEAST_SHARE = 200, 5000, 0.09

Splitter = Callable[[pd.Series], Iterable[tuple[np.ndarray, np.ndarray]]]
"""From a table's labels to the rows for training and for testing, of each of its splits."""


def main(
    folders: Annotated[list[Path], typer.Argument(exists=True, file_okay=False, help="CSV files; the target is last.")],
    small: Annotated[Path | None, typer.Option(help="Also train on 200 rows of each table in this folder.")] = None,
    only: Annotated[list[str] | None, typer.Option(help="Run just this learner; may be repeated.")] = None,
    table: Annotated[list[str] | None, typer.Option(help="Run just this table; may be repeated.")] = None,
    earlier: Annotated[
        Path | None, typer.Option(help="Means that are not run again: a CSV of table,peer,accuracy,auc,conditions.")
    ] = None,
    docs: Annotated[bool, typer.Option(help="Write the tables and the plot into docs/benchmarks.md.")] = False,
    seed: int = 0,
) -> None:
    learners = chosen_learners(only, seed)
    known = pd.read_csv(earlier).rename(columns={"peer": "learner", "auc": "AUC"}) if earlier else None
    parts = []
    for folder in folders:
        paths = tables_in(folder, table)
        means = known[known.table.isin([path.stem for path in paths])] if known is not None else None
        have = set() if means is None else set(means.learner)
        measured = measure(paths, {name: learners[name] for name in learners if name not in have}, folds)
        wanted = None if means is None else means[means.learner.isin(learners)]
        parts.append(pd.concat([measured, wanted]).assign(suite=folder.name))
    if small:
        parts.append(measure(tables_in(small, table), learners, small_splits).assign(suite=f"{SMALL_ROWS} rows"))
    results = pd.concat(parts)
    if results.empty:
        raise typer.BadParameter("The folders hold no such CSV file.")
    text = tables_text(results)
    print(text)
    if "seconds" in results:  # earlier means have no times
        seconds = results.dropna(subset="seconds").pivot_table("seconds", "learner", "suite", "sum")
        print(f"\nCPU seconds of all fits\n{seconds.round(1).to_string()}")
    if docs:
        write_tables(DOCS / "benchmarks.md", {"accuracy": text})
        plot(results)


def chosen_learners(only: list[str] | None, seed: int) -> dict[str, peers.Learner]:
    learners = {
        "evorules": peers.rules(seed=seed),
        "EBM": peers.ebm,
        "CatBoost": peers.catboost,
        "LightGBM": peers.lightgbm,
        "logistic": peers.logistic,
        "FIGS": peers.figs,
        "CART": peers.cart,
    }
    if peers.has_weka():
        learners |= {name: peers.weka(name) for name in ("JRip", "PART")}
    elif not only:
        typer.echo("JRip and PART are left out: they need Java, and WEKA_JAR to name weka.jar.", err=True)
    if unknown := set(only or ()) - set(learners):
        raise typer.BadParameter(f"No learner {', '.join(unknown)}. There are: {', '.join(learners)}.")
    return {name: learners[name] for name in only or learners}


def tables_in(folder: Path, names: list[str] | None = None) -> list[Path]:
    return [path for path in sorted(folder.glob("*.csv")) if not names or path.stem in names]


def folds(y: pd.Series) -> Iterable[tuple[np.ndarray, np.ndarray]]:
    """Row i is in fold i mod 5."""
    rows = np.arange(len(y))
    return [(rows[rows % FOLDS != fold], rows[fold::FOLDS]) for fold in range(FOLDS)]


def small_splits(
    y: pd.Series, rows: int = SMALL_ROWS, seeds: Iterable[int] = range(5)
) -> Iterable[tuple[np.ndarray, np.ndarray]]:
    """None for a table with too rare a label."""
    if y.value_counts(normalize=True).min() < SMALL_LEAST_SHARE:
        return []
    orders = (np.random.default_rng(seed).permutation(len(y)) for seed in seeds)
    return [(order[:rows], order[rows : rows + SMALL_TEST_ROWS]) for order in orders]


def measure(paths: list[Path], learners: Mapping[str, peers.Learner], splitter: Splitter) -> pd.DataFrame:
    """A row for each table, learner and split. The learners take turns, to share any slow spell."""
    results = []
    with threadpool_limits(1):
        peers.warm_up()
        for path in track(paths, "Tables", console=Console(stderr=True), refresh_per_second=1):
            frame, y = load(path)
            for train, test in splitter(y):
                for name, learner in learners.items():
                    outcome = learner(frame.iloc[train], y.iloc[train], frame.iloc[test])
                    results.append(
                        {"table": path.stem, "learner": name, **figures(outcome, y.iloc[train], y.iloc[test])}
                    )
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
        **outcome.shape,
    }


if __name__ == "__main__":
    typer.run(main)
