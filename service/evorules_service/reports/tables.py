"""Which rows and columns each table of an evaluation, an assessment and a drift report has."""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, cast

from evorules.evaluation.estimates import Estimate, Figure
from evorules.evaluation.metrics import METRICS
from evorules.evaluation.report import (
    Baseline,
    ColumnFairness,
    Cutoff,
    Evaluation,
    Fairness,
    Gain,
    GroupFairness,
    LabelMetrics,
    Outcomes,
    Performance,
    Scores,
)
from evorules.monitoring.report import Drift, RuleShift, Shift
from evorules.rules.rule_set import RuleSet
from evorules.rules.text import rule_text
from evorules_service.reports.numbers import UNDEFINED, amount, counted, exact, fixed, percent, span, times
from evorules_service.reports.table import Cell, Column, ReportTable, table_of

if TYPE_CHECKING:
    from evorules.assessment.result import Assessment, Segment

MOST_LABELS_IN_A_MATRIX = 12
"""A larger matrix is too wide to read or print, so its largest errors are listed."""
_MISTAKES = 10
_MISSING = "(missing)"


def held_out_scores(evaluation: Evaluation, rule_set: RuleSet) -> list[ReportTable]:
    baselines = [(baseline.title, baseline) for baseline in evaluation.baselines]
    return _scores("These rules", evaluation, baselines, rule_set)


def assessed_scores(result: "Assessment", ours: str, theirs: str, rule_set: RuleSet | None) -> list[ReportTable]:
    """Returns the tables of metrics of an assessment on labelled rows. `ours` and `theirs` name the two models."""
    other = result.against.evaluation if result.against else None
    return _scores(ours, cast(Performance, result.evaluation), [(theirs, other)] if other else [], rule_set)


def _scores(
    name: str, own: Outcomes, others: Sequence[tuple[str, Scores]], rule_set: RuleSet | None
) -> list[ReportTable]:
    """Returns tables of every metric of some rules and of the classifiers beside them. Calibration has its own."""

    def classifier(row: tuple[str, Scores]) -> Cell:
        sampled = row[1].sampled_rows if isinstance(row[1], Baseline) else None
        return Cell(row[0], f"on a sample of {counted(sampled, 'row')}" if sampled else "")

    def metric(key: str, row: tuple[str, Scores]) -> Cell:
        return figure_cell(getattr(row[1], key), percent if METRICS[key].of_answers else fixed)

    def table(title: str, rows: list[tuple[str, Scores]], notes: list[str], *, of_risks: bool) -> ReportTable:
        columns: list[Column[tuple[str, Scores]]] = [Column("Classifier", classifier, "name")]
        for key, each in METRICS.items():
            if each.of_risks == of_risks:
                columns.append(Column(each.title, partial(metric, key)))
                notes.append(each.description)
                if key == "auc" and rule_set and rule_set.scale and rule_set.scale.sign < 0:
                    columns.append(Column("Gini", lambda row: figure_cell(_gini(row[1].auc), fixed)))
                    notes.append("Gini is twice the AUC, less 1.")
        return table_of(title, rows, columns, " ".join(notes))

    spread = []
    if own.accuracy.low is not None:
        spread = ["Under each figure stands its 95% interval."]
    elif own.accuracy.std:
        spread = ["These figures were stored without intervals: under each is its standard deviation over folds."]
    rows = [(name, own), *others]
    always = (
        f"Always answering {own.commonest_label}",
        Scores(accuracy=Figure(mean=own.commonest_label_accuracy, std=0)),
    )
    calibration = [table("Figures of calibration", rows, [], of_risks=True)] if own.brier else []
    return [table("Figures", [*rows, always], spread, of_risks=False), *calibration]


def _gini(auc: Figure | None) -> Figure | None:
    if auc is None:
        return None
    low, high = (None if end is None else 2 * end - 1 for end in (auc.low, auc.high))
    return Figure(mean=2 * auc.mean - 1, std=2 * auc.std, low=low, high=high)


def front(entries: Sequence[Mapping[str, Any]], *, with_option: bool = False) -> ReportTable:
    """The rule sets that a model was chosen from, as the API gives them."""
    columns: list[Column[Mapping[str, Any]]] = [
        Column("Size", lambda row: Cell(str(row["size"]), "this model" * row["chosen"]), "name"),
        Column("Rules", lambda row: str(row["rules"])),
        Column("Columns", lambda row: str(row["columns"])),
        Column("AUC", lambda row: figure_cell(row["auc"] and Figure(**row["auc"]), fixed), shown=entries[0]["auc"]),
        Column("--max-size", lambda row: str(row["params"]["max_size"]), shown=with_option),
    ]
    return table_of("Sizes", entries, columns)


def by_label(outcomes: Outcomes) -> ReportTable:
    columns: list[Column[tuple[str, LabelMetrics]]] = [
        Column("Label", lambda row: _label(row[0]), "name"),
        Column("Rows", lambda row: f"{row[1].rows:,}"),
        Column("Sensitivity", lambda row: percent(row[1].sensitivity)),
        Column("Specificity", lambda row: percent(row[1].specificity)),
        Column("Precision", lambda row: percent(row[1].precision)),
    ]
    note = (
        "Sensitivity is the share of a label's rows that get it, and specificity the share of the others that do not."
        " Precision is how often it is right when given."
    )
    return table_of("Figures by label", outcomes.by_label.items(), columns, note)


def confusion(outcomes: Outcomes) -> ReportTable:
    labels, matrix = outcomes.labels, outcomes.confusion_matrix

    def cell(predicted: int, actual: int) -> Cell:
        rows, total = matrix[actual][predicted], sum(matrix[actual])
        shade = math.ceil(5 * math.sqrt(rows / total)) if total else 0
        return Cell(_rows(rows), look=f"{'right' if predicted == actual else 'wrong'} shade-{shade}")

    columns = [Column("", partial(cell, at), subject=label) for at, label in enumerate(labels)]
    return table_of(
        "Confusion matrix", range(len(labels)), [Column("Actual", lambda at: _label(labels[at]), "name"), *columns]
    )


def mistakes(outcomes: Outcomes) -> ReportTable:
    """The largest cells off the confusion matrix's diagonal."""
    cells = [
        (actual, predicted, rows)
        for actual, counts in zip(outcomes.labels, outcomes.confusion_matrix, strict=True)
        for predicted, rows in zip(outcomes.labels, counts, strict=True)
        if rows and predicted != actual
    ]
    columns: list[Column[tuple[str, str, float]]] = [
        Column("Actual", lambda row: _label(row[0]), "name"),
        Column("Predicted", lambda row: _label(row[1]), "name"),
        Column("Rows", lambda row: _rows(row[2])),
    ]
    largest = sorted(cells, key=lambda cell: -cell[2])[:_MISTAKES]
    return table_of("Commonest mistakes", largest, columns, "" if cells else "No row was predicted wrongly.")


def cutoffs(figures: Performance) -> ReportTable:
    first, positive = figures.cutoffs[0], str(figures.positive)

    def flagged(row: Cutoff) -> Cell:
        stored = row.flagged_in_training
        return Cell(small_share(row.flagged), "" if stored is None else f"{small_share(stored)} stored")

    columns: list[Column[Cutoff]] = [
        Column("Probability above", lambda row: percent(row.probability), shown=first.probability is not None),
        Column("Score", lambda row: exact(row.score or 0), minor=True, shown=first.score is not None),
        Column("Cost of a miss", lambda row: exact(row.costs[positive]), minor=True),
        Column("Flagged", flagged),
        Column("Caught", lambda row: _gauge(row.recall, positive), "gauge"),
        Column("Right", lambda row: _gauge(row.precision), "gauge"),
        Column("Lift", lambda row: times(row.lift), minor=True),
        Column("Net benefit", lambda row: fixed(row.net_benefit), minor=True, shown=first.net_benefit is not None),
    ]
    note = (
        "Caught is the recall, and right the precision. The cost of a miss is counted in false alarms. Lift is how many"
        " times as common the label is among flagged rows as among all."
    )
    if first.flagged_in_training is not None:
        note += (
            " These held-out rows were scored by rules that were learned without them. The stored rules may flag"
            " another share, above all where many rows have one score, so their share of the training rows"
            " stands below."
        )
    if first.net_benefit is not None:
        note += " Net benefit is the share of all rows that are caught, less the false alarms at that cost."
    return table_of("Cut-offs", figures.cutoffs, columns, note)


def ranges(title: str, rows: Sequence[Gain], positive: str) -> ReportTable:
    """The rows in each band, or in each range of the score."""
    has_points, is_named = any(row.score_from is not None for row in rows), rows[0].band is not None

    def of_score(row: Gain) -> Cell | str:
        if has_points:
            return Cell(span(row.score_from, row.score_to).capitalize(), look="range")
        return f"{percent(row.probability_from)} to {percent(row.probability_to)}"

    columns: list[Column[Gain]] = [
        Column("Band", lambda row: str(row.band), "name", shown=is_named),
        Column("Score" if has_points else "Probability", of_score, "number" if is_named else "name", minor=is_named),
        Column("Rows", lambda row: f"{row.rows:,}", minor=True),
        Column("Share of rows", lambda row: small_share(row.share)),
        Column("Rate of", lambda row: _gauge(row.rate), "gauge", subject=positive),
        Column("Lift", lambda row: times(row.lift), minor=True),
        Column("Rows so far", lambda row: small_share(row.flagged), minor=True),
        Column("Caught so far", lambda row: _gauge(row.recall, positive), "gauge"),
    ]
    return table_of(title, rows, columns)


def fairness(found: Fairness, column: ColumnFairness) -> ReportTable:
    """The table of one protected column. Its note holds for those of the others too."""

    positive = found.positive or ""

    def group(row: GroupFairness) -> Cell:
        is_best = row.value is not None and row.value == column.best
        return Cell(_MISSING if row.value is None else row.value, "best treated" * is_best)

    columns: list[Column[GroupFairness]] = [
        Column("Group", group, "name"),
        Column("Rows", lambda row: f"{row.rows:,}"),
        Column("Gets", lambda row: _estimate(row.share, percent), subject=found.favourable),
        Column(
            "Ratio to the best",
            lambda row: _estimate(row.ratio, partial(fixed, digits=2), "worse" * row.under_four_fifths),
        ),
        Column("True positive rate for", lambda row: _estimate(row.true_positive_rate, percent), subject=positive),
        Column("False positive rate for", lambda row: _estimate(row.false_positive_rate, percent), subject=positive),
    ]
    note = (
        "Under each figure stands its 95% interval. A ratio is marked where it is below four fifths, a common bar for"
        f" review. The true positive rate is the share of a group's {found.positive} rows that get that answer, and the"
        " false positive rate that of its other rows."
    )
    return table_of(f"Fairness by {column.column}", column.groups, columns, note)


def segments(result: "Assessment", other: str) -> ReportTable:
    """The metrics for each value of the column `by`. `other` names the model that this one is compared with."""
    labels = list(result.predicted)
    positive = (result.evaluation.positive if result.evaluation else labels[-1] if len(labels) == 2 else None) or ""

    def mean(outcomes: Outcomes | None, metric: str) -> float | None:
        return figure.mean if (figure := getattr(outcomes, metric, None)) else None

    def of_positive(rate: str, row: "Segment") -> str:
        return percent(getattr(row.evaluation and row.evaluation.by_label.get(positive), rate, None))

    columns: list[Column[Segment]] = [
        Column("Value", lambda row: _MISSING if row.value is None else row.value, "name"),
        Column("Rows", lambda row: f"{row.rows:,}"),
        Column("Accuracy", lambda row: percent(mean(row.evaluation, "accuracy"))),
        Column("Accuracy of", lambda row: percent(mean(row.against, "accuracy")), subject=other, shown=result.against),
        Column("AUC", lambda row: fixed(mean(row.evaluation, "auc"))),
        Column("Predicted", lambda row: percent(row.predicted.get(positive, 0)), subject=positive, shown=positive),
        Column("Sensitivity", partial(of_positive, "sensitivity"), shown=positive),
        Column("Specificity", partial(of_positive, "specificity"), shown=positive),
    ]
    return table_of("Figures by segment", result.segments, columns)


def label_shares(result: "Assessment") -> ReportTable:
    predicted, actual = (result.drift.predicted, result.drift.actual or {}) if result.drift else ({}, {})

    def in_training(shifts: Mapping[str, Shift], label: str) -> Cell:
        return Cell(percent(own.training), drifted=own.drifted) if (own := shifts.get(label)) else Cell(UNDEFINED)

    columns: list[Column[str]] = [
        Column("Label", _label, "name"),
        Column("Predicted", lambda label: _gauge(result.predicted[label], label), "gauge"),
        Column("Predicted in training", partial(in_training, predicted), shown=predicted),
        Column("Actual", lambda label: percent(actual[label].now if label in actual else None), shown=actual),
        Column("Actual in training", partial(in_training, actual), shown=actual),
    ]
    return table_of("Shares of the labels", result.predicted, columns)


def rule_moves(drift: Drift, rule_set: RuleSet | None = None) -> ReportTable:
    """How often each rule matches, then and now, and what that did to the mean score."""

    texts = {rule.id: rule_text(rule, rule_set) for rule in rule_set.rules} if rule_set else {}

    def change(row: tuple[str, RuleShift]) -> str:
        return "+" * ((row[1].score_change or 0) > 0) + fixed(row[1].score_change, 2)

    columns: list[Column[tuple[str, RuleShift]]] = [
        Column("Rule", lambda row: Cell(row[0], texts.get(row[0], ""), drifted=row[1].drifted), "name"),
        Column("Matched in training", lambda row: percent(row[1].training)),
        Column("Now", lambda row: percent(row[1].now)),
        Column("Mean score", change, shown=any(own.score_change is not None for own in drift.rules.values())),
        Column("Moved by", lambda row: Cell(row[1].column or "", look="column"), "name"),
    ]
    return table_of("Rules", drift.rules.items(), columns)


def decision_moves(drift: Drift) -> ReportTable:
    """The share of the rows in each band, and that each override matches, then and now."""
    rows = [(f"Band {name}", own) for name, own in drift.bands.items()]
    rows += [(f"Override {name}", own) for name, own in drift.overrides.items()]
    columns: list[Column[tuple[str, Shift]]] = [
        Column("Rows of", lambda row: Cell(row[0], drifted=row[1].drifted), "name"),
        Column("In training", lambda row: small_share(row[1].training)),
        Column("Now", lambda row: small_share(row[1].now)),
    ]
    return table_of("Bands and overrides", rows, columns)


def small_share(share: float) -> str:
    return percent(share, 2 if 0 < share < 0.01 else 1)


def _label(name: str) -> Cell:
    return Cell(name, label=name)


def _gauge(share: float | None, label: str | None = None) -> Cell:
    return Cell(percent(share), share=share or 0, label=label)


def _rows(rows: float) -> str:
    """Returns a count of rows as text. With row weights, it need not be whole."""
    return f"{rows:,}" if isinstance(rows, int) else amount(rows)


def figure_cell(figure: Figure | None, written: Callable[[float], str]) -> Cell:
    if figure is None:
        return Cell(UNDEFINED)
    if figure.low is None or figure.high is None:
        return Cell(written(figure.mean), f"± {written(figure.std)}" if figure.std else "")
    return Cell(written(figure.mean), f"{written(figure.low)} to {written(figure.high)}")


def _estimate(found: Estimate | None, written: Callable[[float], str], look: str = "") -> Cell:
    if found is None:
        return Cell(UNDEFINED)
    interval = f"{written(found.low)} to {written(found.high)}" if found.low < found.high else ""
    return Cell(written(found.value), interval, look=look)
