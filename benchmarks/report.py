"""The results of `benchmarks.accuracy`, as Markdown tables and a plot."""

from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from benchmarks.pages import markdown

DOCS = Path(__file__).parent.parent / "docs"
_SHAPE = ("columns", "combinations", "combinations with steps", "thresholds")
_IN_DETAIL = ("evorules", "EBM", "CatBoost", "LightGBM", "logistic")


def tables_text(results: pd.DataFrame) -> str:
    """`results` has a suite, a table, a learner and their figures in each row."""
    means, suites, learners = suite_means(results), results.suite.unique(), results.learner.unique()
    summary = markdown(
        ["accuracy / AUC / conditions", *suites],
        ([name, *(_cell(means, (suite, name), 2, " / ") for suite in suites)] for name in learners),
    )
    # The first suite that has a table is the one with all its rows.
    whole = results[results.suite == results.groupby("table").suite.transform("first")]
    by_table = whole.drop(columns="suite").groupby(["table", "learner"]).mean()
    shown = [name for name in learners if name in _IN_DETAIL] or list(learners)
    rows = ([table, *(_cell(by_table, (table, name), 1, "/") for name in shown)] for table in whole.table.unique())
    parts = [name for name in _SHAPE if name in means and "evorules" in learners]
    shape = ([name, *(f"{means.loc[suite, 'evorules'][name]:.1f}" for suite in suites)] for name in parts)
    tables = [summary, *[markdown(["in a mean model of evorules", *suites], shape)] * bool(parts)]
    return "\n\n".join([*tables, markdown(["table", *shown], rows)])


def suite_means(results: pd.DataFrame) -> pd.DataFrame:
    """By suite and learner. Each table counts once, however many splits it has."""
    by_table = results.groupby(["suite", "learner", "table"], sort=False).mean()
    return by_table.groupby(["suite", "learner"], sort=False).mean()


def plot(results: pd.DataFrame) -> None:
    """Of the first suite, and the learners that have conditions to count."""
    figure = Figure(figsize=(7, 3.8), layout="constrained")
    axes = figure.subplots()
    for name, row in suite_means(results).loc[results.suite.iloc[0]].dropna(subset="conditions").iterrows():
        colour = "#0b6e4f" if name == "evorules" else "#5c677d"
        axes.scatter(row.conditions, row.accuracy, color=colour, s=50)
        axes.annotate(name, (row.conditions, row.accuracy), (7, 3), textcoords="offset points", color=colour)
    axes.set(xscale="log", xlabel="mean conditions in a model", ylabel="mean accuracy, %")
    axes.margins(0.15)
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)
    figure.savefig(DOCS / "images" / "accuracy.png", dpi=110, metadata={"Software": None})


def _cell(means: pd.DataFrame, key: tuple[str, str], decimals: int, between: str) -> str:
    if key not in means.index:
        return ""
    row = means.loc[key]
    size = [] if pd.isna(row.conditions) else [f"{row.conditions:,.{decimals - 1}f}"]
    return between.join([f"{row.accuracy:.{decimals}f}", f"{row.AUC:.{decimals}f}", *size])
