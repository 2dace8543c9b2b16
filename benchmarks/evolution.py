"""The front of `weighted`, with evolved rule sets and with greedy ones that are given as much time."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import pandas as pd
import typer
from threadpoolctl import threadpool_limits

from benchmarks import peers
from benchmarks.accuracy import figures, folds, tables_in
from benchmarks.pages import markdown, write_tables
from benchmarks.report import DOCS
from benchmarks.tables import load
from benchmarks.tuning import front_outcomes
from evorules.methods.weighted.params import WeightedParams
from evorules.methods.weighted.tuning import TUNING

SETTINGS = {
    "evolved": (TUNING, WeightedParams()),
    "greedy": (replace(TUNING, voters=TUNING.voters + 1), WeightedParams(generations=0)),
}
SIZES = (3, 5, 7, 10, 14, 20, 28, 40)


def main(
    folders: Annotated[list[Path], typer.Argument(exists=True, file_okay=False)],
    docs: Annotated[bool, typer.Option(help="Write the table into docs/benchmarks.md.")] = False,
) -> None:
    with threadpool_limits(1):
        peers.warm_up()
        results = pd.DataFrame([row for folder in folders for path in tables_in(folder) for row in measured(path)])
    keys = ["suite", "sets"]
    means = results.groupby([*keys, "table"], sort=False).mean().groupby(keys, sort=False).mean()
    rows = (
        [
            f"{suite}, {sets}",
            *(f"{row[size]:.2f}" for size in SIZES),
            f"{row.AUC:.2f} in {row.conditions:.1f}",
            f"{row.seconds / means.seconds[suite, 'evolved']:.2f}",
        ]
        for (suite, sets), row in means.iterrows()
    )
    text = markdown(["mean AUC within a size of", *map(str, SIZES), "the default", "time"], rows)
    print(text)
    if docs:
        write_tables(DOCS / "benchmarks.md", {"evolution": text})


def measured(path: Path) -> list[dict]:
    """A row for each fold and setting, with the default's figures and the AUC of the largest set within each size."""
    (frame, y), rows = load(path), []
    for train, test in folds(y):
        for sets, (tuning, params) in SETTINGS.items():
            outcomes, chosen = front_outcomes(frame.iloc[train], y.iloc[train], frame.iloc[test], tuning, 0, params)
            found = {size: figures(outcome, y.iloc[train], y.iloc[test]) for size, outcome in outcomes.items()}
            within = {
                size: found[max((own for own in found if own <= size), default=min(found))]["AUC"] for size in SIZES
            }
            rows.append({"suite": path.parent.name, "table": path.stem, "sets": sets, **found[chosen], **within})
    return rows


if __name__ == "__main__":
    typer.run(main)
