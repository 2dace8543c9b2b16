"""The results of `benchmarks.accuracy`, as Markdown tables and a plot."""

from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from benchmarks.pages import markdown

DOCS = Path(__file__).parent.parent / "docs"


def tables_text(results: pd.DataFrame) -> str:
    by_table = results.groupby(["table", "learner"], sort=False).mean()
    summary = markdown(
        ["mean over the tables", "accuracy", "AUC", "conditions", "fit, seconds"],
        (
            [name, f"{row.accuracy:.2f}", f"{row.AUC:.2f}", f"{row.conditions:,.1f}", f"{row.seconds:.3f}"]
            for name, row in _means(results).iterrows()
        ),
    )
    cells = by_table.apply(
        lambda row: f"{row.accuracy:.1f} / {row.AUC:.1f} / {row.conditions:,.0f} / {row.seconds:.2f}", axis=1
    )
    learners, tables = list(results.learner.unique()), results.table.unique()
    detail = markdown(["table", *learners], ([table, *(cells[table, name] for name in learners)] for table in tables))
    return f"{summary}\n\nEach cell is accuracy / AUC / conditions / seconds for one fit.\n\n{detail}"


def plot(results: pd.DataFrame) -> None:
    figure = Figure(figsize=(7, 3.8), layout="constrained")
    axes = figure.subplots()
    for name, row in _means(results).iterrows():
        colour = "#0b6e4f" if name == "evorules" else "#5c677d"
        axes.scatter(row.conditions, row.accuracy, color=colour, s=50)
        axes.annotate(name, (row.conditions, row.accuracy), (7, 3), textcoords="offset points", color=colour)
    axes.set(xscale="log", xlabel="mean conditions in a model", ylabel="mean accuracy, %")
    axes.margins(0.15)
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)
    figure.savefig(DOCS / "images" / "accuracy.png", dpi=110, metadata={"Software": None})


def _means(results: pd.DataFrame) -> pd.DataFrame:
    return results.drop(columns="table").groupby("learner", sort=False).mean()
