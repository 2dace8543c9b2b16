"""What breeding adds: the defaults beside a search of founders alone, also one that is given as much time."""

from pathlib import Path
from typing import Annotated

import pandas as pd
import typer

from benchmarks import peers
from benchmarks.accuracy import folds, measure, tables_in
from benchmarks.pages import markdown, write_tables
from benchmarks.report import DOCS, suite_means

SETTINGS = {
    "the defaults": {},
    "`generations` 0": {"generations": 0},
    "`generations` 0, `population` 24": {"generations": 0, "population": 24},
    '`features` "none"': {"features": "none"},
}


def main(
    folders: Annotated[list[Path], typer.Argument(exists=True, file_okay=False)],
    docs: Annotated[bool, typer.Option(help="Write the table into docs/benchmarks.md.")] = False,
) -> None:
    learners = {name: peers.rules(**params) for name, params in SETTINGS.items()}
    means = suite_means(pd.concat(measure(tables_in(f), learners, folds).assign(suite=f.name) for f in folders))
    seconds = means.seconds.groupby("learner", sort=False).sum()

    def cell(row: pd.Series) -> str:
        return f"{row.accuracy:.2f} / {row.AUC:.2f} / {row.conditions:.1f}"

    text = markdown(
        ["accuracy / AUC / conditions", *(folder.name for folder in folders), "time"],
        (
            [name, *(cell(means.loc[folder.name, name]) for folder in folders), f"{time / seconds.iloc[0]:.2f}"]
            for name, time in seconds.items()
        ),
    )
    print(text)
    if docs:
        write_tables(DOCS / "benchmarks.md", {"evolution": text})


if __name__ == "__main__":
    typer.run(main)
