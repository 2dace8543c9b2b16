"""Measures changes to the constants of `weighted`, on shuffles that are not reported on.

    python -m benchmarks.tuning DATASETS EVERYDAY --small EVERYDAY --vary l2_per_noise=7,14 --vary least_price=0,1

Any change to the search moves a mean AUC by about 0.05 by chance, which is as much as most constants do. So all
are varied at once, by the rows of a Hadamard matrix: each effect is then the difference between two halves of the runs.
"""

import ast
from dataclasses import replace
from functools import partial
from pathlib import Path
from time import process_time
from typing import Annotated, Any

import numpy as np
import pandas as pd
import typer
from scipy.linalg import hadamard

from benchmarks import peers
from benchmarks.accuracy import FOLDS, Splitter, measure, small_splits, tables_in
from benchmarks.report import suite_means
from evorules.methods.binning import bin_table
from evorules.methods.examples import Examples
from evorules.methods.features import with_gaps_filled
from evorules.methods.fitting import with_fills
from evorules.methods.weighted.learner import learn
from evorules.methods.weighted.params import WeightedParams
from evorules.methods.weighted.search import binning_for
from evorules.methods.weighted.tuning import TUNING, Tuning
from evorules.progress import silent
from evorules.scoring.scorer import predict
from evorules.tables.frames import columns_as, columns_from

FIRST_SEED = 100
MOST_TRAINING_ROWS = 12_000


def main(
    folders: Annotated[list[Path], typer.Argument(exists=True, file_okay=False)],
    vary: Annotated[list[str], typer.Option(help="NAME=ONE,OTHER of a field of Tuning; may be repeated.")],
    small: Annotated[Path | None, typer.Option(help="Also train on 200, 500 and 1,000 rows of these tables.")] = None,
    table: Annotated[list[str] | None, typer.Option(help="Run just this table; may be repeated.")] = None,
) -> None:
    levels = {name: ast.literal_eval(values) for name, values in (each.split("=") for each in vary)}
    design = hadamard(max(8, 2 ** len(levels).bit_length()))[:, 1 : len(levels) + 1] < 0
    learners = {
        str(run): tuned(
            replace(TUNING, **{name: levels[name][side] for name, side in zip(levels, sides, strict=True)}), run
        )
        for run, sides in enumerate(design.tolist())
    }
    suites: dict[str, tuple[Path, Splitter]] = {folder.name: (folder, shuffles) for folder in folders}
    for rows in (200, 500, 1000) if small else ():
        seeds = range(FIRST_SEED, FIRST_SEED + 2400 // rows)
        suites[f"{rows} rows"] = (small, partial(small_splits, rows=rows, seeds=seeds))
    for suite, (folder, splitter) in suites.items():
        means = suite_means(measure(tables_in(folder, table), learners, splitter).assign(suite=suite)).loc[suite]
        effects = {
            f"{name}: {one} to {other}": means[sides].mean() - means[~sides].mean()
            for (name, (one, other)), sides in zip(levels.items(), design.T, strict=True)
        }
        print(pd.DataFrame({f"{suite}: mean": means.mean(), **effects}).T.round(3).to_string(), end="\n\n")


def shuffles(y: pd.Series) -> list[tuple[np.ndarray, np.ndarray]]:
    """More splits of a small table, where a fit is cheap and a figure noisy, and part of a large one."""
    splits = []
    for split in range(10 if len(y) < 1500 else 4 if len(y) < MOST_TRAINING_ROWS else 1):
        order = np.random.default_rng(FIRST_SEED + split // FOLDS).permutation(len(y))
        tested = np.arange(len(y)) % FOLDS == split % FOLDS
        splits.append((order[~tested][:MOST_TRAINING_ROWS], order[tested]))
    return splits


def tuned(tuning: Tuning, seed: int, **params: Any) -> peers.Learner:
    def run(train: pd.DataFrame, y: pd.Series, test: pd.DataFrame) -> peers.Outcome:
        outcomes, chosen = front_outcomes(train, y, test, tuning, seed, WeightedParams(**params))
        return outcomes[chosen]

    return run


def front_outcomes(
    train: pd.DataFrame, y: pd.Series, test: pd.DataFrame, tuning: Tuning, seed: int, params: WeightedParams
) -> tuple[dict[int, peers.Outcome], int]:
    """Returns how each size on the front does, and the size that is chosen."""
    start = process_time()
    labels, codes = np.unique(y, return_inverse=True)
    examples = Examples(columns_from(train), "y", tuple(labels), codes.astype(np.int32), features="auto")
    table = bin_table(with_gaps_filled(examples), binning_for(tuning))
    front = learn(table, params, np.random.default_rng(seed), silent, tuning)
    seconds, outcomes = process_time() - start, {}
    columns = columns_as(test, [column.spec for column in examples.columns])
    for size, learned in front.rule_sets.items():
        rule_set = with_fills(learned, examples, params)
        shares = predict(rule_set, columns, len(test)).shares[:, np.argsort(rule_set.labels)]
        outcomes[size] = peers.Outcome(labels[shares.argmax(axis=1)], shares, rule_set.size, seconds)
    return outcomes, front.chosen


if __name__ == "__main__":
    typer.run(main)
