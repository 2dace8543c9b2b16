"""Tables of figures, for a model's evaluation and for an `evaluate` job."""

from collections.abc import Sequence
from typing import Any

from rich.text import Text

from evorules_service.cli.display.terminal import percent, say, styled, table

_MATRIX_LABELS = 10


def show_scores(named: Sequence[tuple[str, Any]], outcomes: Any, spread: bool = False) -> None:
    """A row for each classifier, then one for always answering the commonest label of `outcomes`."""

    def cell(figure: Any, form: str) -> str:
        if figure is None:
            return "-"
        return f"{figure['mean']:{form}}" + (f" ± {figure['std']:{form}}" if spread else "")

    forms = {"accuracy": ".1%", "balanced_accuracy": ".1%", "auc": ".3f"}
    rows: list[list[str | Text]] = [
        [name, *(styled(cell(scores[field], form), "" if at else "bold") for field, form in forms.items())]
        for at, (name, scores) in enumerate(named)
    ]
    rows.append([f"Always {outcomes['commonest_label']}", percent(outcomes["commonest_label_accuracy"]), "", ""])
    table(["", "accuracy", "balanced", "AUC"], rows)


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


def _amount(rows: float) -> str:
    """With row weights, it need not be whole."""
    return f"{rows:,.0f}" if rows == round(rows) else f"{rows:,.1f}"
