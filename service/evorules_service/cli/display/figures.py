"""Tables of figures, for a model's evaluation and for an `evaluate` job."""

from collections.abc import Sequence
from typing import Any

from rich.text import Text

from evorules_service.cli.display.terminal import heading, percent, say, styled, table

_MATRIX_LABELS = 10
_FIGURES = {
    "accuracy": ("accuracy", ".1%"),
    "balanced_accuracy": ("balanced", ".1%"),
    "auc": ("AUC", ".3f"),
    "average_precision": ("avg. precision", ".3f"),
}


def show_scores(named: Sequence[tuple[str, Any]], outcomes: Any) -> None:
    """A row for each classifier with its intervals below, then one for always answering the commonest label."""
    rows: list[list[str | Text]] = []
    for at, (name, scores) in enumerate(named):
        own = [(scores[field], form) for field, (_, form) in _FIGURES.items()]
        rows.append(
            [name, *(styled(f"{one['mean']:{form}}" if one else "-", "" if at else "bold") for one, form in own)]
        )
        if scores["accuracy"].get("low") is not None:
            rows.append([styled("  95% interval", "dim"), *(styled(_between(*each), "dim") for each in own)])
    rows.append([f"Always {outcomes['commonest_label']}", percent(outcomes["commonest_label_accuracy"]), "", "", ""])
    table(["", *(title for title, _ in _FIGURES.values())], rows, right=(1, 2, 3, 4))


def show_caveats(evaluation: Any) -> None:
    """What holds of all of a model's figures."""
    if evaluation["note"]:
        say("", styled(evaluation["note"], "yellow"))
    if refit := evaluation["refit"]:
        options = "--repeats 1 " * (evaluation["folds"] > 1) + "--no-refit"
        say("", styled(f"{refit['message']} To store the rules that are tested, use {options}.", "yellow"))
    say(*(styled(text, "yellow") for text in evaluation["leaves_out"]))


def show_stability(evaluation: Any) -> None:
    if evaluation["folds"] > 1 and evaluation["stability"]:
        found = ", ".join(f"{rule} in {folds}" for rule, folds in evaluation["stability"].items())
        say("", f"Stability: of the {evaluation['folds']} folds, a like rule was found for {found}.", hang=2)


def show_fairness(fairness: Any) -> None:
    def cell(estimate: Any, form: str) -> str:
        if estimate is None:
            return "-"
        between = f" ({_between(estimate, form)})" if estimate["low"] < estimate["high"] else ""
        return f"{estimate['value']:{form}}{between}"

    favourable, rates = fairness["favourable"], ("true_positive_rate", "false_positive_rate")
    for column in fairness["columns"]:
        heading(f"Fairness by {column['column']}")
        rows = [
            [
                styled("missing", "italic") if group["value"] is None else group["value"],
                f"{group['rows']:,}",
                cell(group["share"], ".1%"),
                cell(group["ratio"], ".2f"),
                *(cell(group[rate], ".0%") for rate in rates),
            ]
            for group in column["groups"]
        ]
        titles = ["group", "rows", f"gets {favourable}", "ratio to the best", "true positives", "false positives"]
        table(titles, rows, right=(1,))
    say(styled(f"In brackets are 95% intervals. The last two are rates, of {fairness['positive']}.", "dim"))
    if fairness["favourable_is_default"]:
        say(styled(f"The favourable label is taken to be {favourable}. If it is not, name it in --favourable.", "dim"))
    if fairness["leaves_out"]:
        say(styled(fairness["leaves_out"], "yellow"))


def show_labels(outcomes: Any) -> None:
    """Each label's figures, and the confusion matrix where the labels are few."""
    labels, names = outcomes["labels"], ("sensitivity", "specificity", "precision")
    figures = [[label, *(percent(outcomes["by_label"][label][name]) for name in names)] for label in labels]
    say("")
    table(["label", *names], figures, right=(1, 2, 3))
    if len(labels) <= _MATRIX_LABELS:
        matrix = [
            [labels[true], *(styled(_amount(rows), "bold" if to == true else "") for to, rows in enumerate(counts))]
            for true, counts in enumerate(outcomes["confusion_matrix"])
        ]
        say("")
        table(["true \\ predicted", *labels], matrix, right=range(1, len(labels) + 1))


def _between(figure: Any, form: str) -> str:
    return f"{figure['low']:{form}} to {figure['high']:{form}}" if figure else ""


def _amount(rows: float) -> str:
    """With row weights, it need not be whole."""
    return f"{rows:,.0f}" if rows == round(rows) else f"{rows:,.1f}"
