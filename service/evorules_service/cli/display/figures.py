"""The figures of a model's evaluation. An `evaluate` job shows most of them too."""

from collections.abc import Mapping, Sequence
from typing import Any

from evorules.evaluation.report import Evaluation, Fairness, Outcomes, Performance
from evorules.rules.rule_set import RuleSet
from evorules_service.cli.display.report_table import show_table
from evorules_service.cli.display.terminal import heading, percent, say, styled
from evorules_service.reports import tables
from evorules_service.reports.numbers import counted
from evorules_service.reports.table import ReportTable


def show_evaluation(evaluation: Evaluation, rule_set: RuleSet) -> None:
    folds = evaluation.folds
    how = {
        "cv": f"cross-validated in {folds} folds",
        "holdout": counted(folds, "random hold-out"),
        "time": "the latest",
    }
    grouped = "" if evaluation.group is None else f", grouped by {evaluation.group}"
    weighted = "" if evaluation.weight is None else f", weighted by {evaluation.weight}"
    _show_caveats(evaluation)
    if evaluation.rare:
        show_trade_offs(evaluation, " on unseen rows")
    heading(f"On unseen rows ({how[evaluation.kind]}{grouped}{weighted})")
    show_scores(tables.held_out_scores(evaluation, rule_set))
    show_labels(evaluation)
    if folds > 1 and evaluation.stability:
        found = ", ".join(f"{rule} in {times}" for rule, times in evaluation.stability.items())
        say("", f"Stability: of the {folds} folds, a like rule was found for {found}.", hang=2)
    if not evaluation.rare:
        show_trade_offs(evaluation)
    if evaluation.fairness:
        show_fairness(evaluation.fairness)


def show_scores(found: Sequence[ReportTable]) -> None:
    show_table(found[0], with_note=True)
    for further in found[1:]:
        heading(further.title)
        show_table(further, with_note=True)


def show_front(entries: Sequence[Mapping[str, Any]]) -> None:
    heading("Other sizes")
    show_table(tables.front(entries, with_option=True))
    say(styled("For one of them, train again with --max-size N. With --json, each has its text.", "dim"))


def show_labels(outcomes: Outcomes) -> None:
    """Shows each label's figures, and the confusion matrix or its largest errors."""
    say("")
    show_table(tables.by_label(outcomes))
    if len(outcomes.labels) <= tables.MOST_LABELS_IN_A_MATRIX:
        heading("Confusion matrix, with a column for each answer")
        show_table(tables.confusion(outcomes))
    else:
        heading("Commonest mistakes")
        show_table(tables.mistakes(outcomes), with_note=True)


def show_trade_offs(figures: Performance, where: str = "") -> None:
    """Shows what a decision flags and catches: the bands, the cut-offs and the gains."""
    positive = str(figures.positive)
    if figures.bands:
        heading(f"Bands{where}")
        show_table(tables.ranges("Bands", figures.bands, positive))
    if figures.cutoffs:
        heading(f"Cut-offs for {positive}{where}")
        show_table(tables.cutoffs(figures), with_note=True)
        matrix, own = figures.confusion_matrix, figures.by_label[positive]
        flagged = sum(row[figures.labels.index(positive)] for row in matrix) / sum(map(sum, matrix))
        caught = f", at a precision of {percent(own.precision)} and a recall of {percent(own.sensitivity)}"
        say(styled(f"This model flags {tables.small_share(flagged)}{caught if flagged else ''}.", "bold"))
    if len(figures.gains) > 1:
        heading(f"Gains by score{where}")
        show_table(tables.ranges("Gains", figures.gains, positive))


def show_fairness(fairness: Fairness) -> None:
    for column in fairness.columns:
        found = tables.fairness(fairness, column)
        heading(found.title)
        show_table(found, with_note=column is fairness.columns[-1])
    if fairness.favourable_is_default:
        hint = f"The favourable label is taken to be {fairness.favourable}. If it is not, name it in --favourable."
        say(styled(hint, "dim"))
    if fairness.leaves_out:
        say(styled(fairness.leaves_out, "yellow"))


def _show_caveats(evaluation: Evaluation) -> None:
    if evaluation.note:
        say("", styled(evaluation.note, "yellow"))
    if refit := evaluation.refit:
        options = "--repeats 1 " * (evaluation.folds > 1) + "--no-refit"
        say("", styled(f"{refit.message} To store the rules that are tested, use {options}.", "yellow"))
    say(*(styled(text, "yellow") for text in evaluation.leaves_out))
