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
    """Each true label's figures, and, where the labels are few, its row of the confusion matrix."""
    labels = outcomes["labels"]
    shown = labels if len(labels) <= _MATRIX_LABELS else []
    rows = []
    for at, (label, counts) in enumerate(zip(labels, outcomes["confusion_matrix"], strict=True)):
        figures = outcomes["by_label"][label]
        shares = [percent(figures[name]) for name in ("sensitivity", "specificity", "precision")]
        cells = [styled(_amount(counts[to]), "bold" if to == at else "") for to in range(len(shown))]
        rows.append([label, *shares, *cells])
    titles = ["true label", "sensitivity", "specificity", "precision", *(f"as {label}" for label in shown)]
    say("")
    table(titles, rows, right=range(1, len(titles)))


def _amount(rows: float) -> str:
    """With row weights, it need not be whole."""
    return f"{rows:,.0f}" if rows == round(rows) else f"{rows:,.1f}"
