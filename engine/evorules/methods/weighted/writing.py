"""Writes a scorecard as the rule set that people read."""

from dataclasses import replace

import numpy as np

from evorules.methods.binning import BinnedTable, NumberBins
from evorules.methods.decoding import Draft, assemble, decode
from evorules.methods.thresholds import round_threshold
from evorules.methods.weighted.params import WeightedParams
from evorules.methods.weighted.scorecard import Candidate, Scorecard
from evorules.rules.conditions import Comparison, Condition
from evorules.rules.rule_set import RuleSet


def write_rule_set(table: BinnedTable, card: Scorecard, params: WeightedParams) -> RuleSet:
    """The strongest rule comes first. Weights and bases have two decimals, and the lowest base is 0."""
    bases, drafts = card.bases.copy(), []
    for rule, weight in zip(card.rules, card.weights.tolist(), strict=True):
        if _reads_better_turned(table, rule):
            bases[rule.label] += weight
            rule = replace(rule, label=1 - rule.label, genes=rule.genes._replace(accepted=~rule.genes.accepted))
        drafts.append(Draft(rule.label, _conditions(table, rule), round(weight, 2)))
    drafts.sort(key=lambda draft: -(draft.weight or 0))
    base = {label: round(float(value), 2) for label, value in zip(table.labels, bases - bases.min(), strict=True)}
    return assemble(table, "weighted", drafts, base=base, costs=_costs(table, card, params))


def _reads_better_turned(table: BinnedTable, rule: Candidate) -> bool:
    """With two labels, one condition says the same as its opposite for the other label. A rule names the exception."""
    if len(table.labels) != 2 or rule.size != 1:
        return False
    slot = rule.genes.columns.argmax()
    column = table.columns[rule.genes.columns[slot]]
    accepted = rule.genes.accepted[slot, : len(column.counts)]
    of_values = accepted[:-1][column.counts[:-1] > 0]
    if of_values.all() or not of_values.any():
        return not accepted[-1]
    return bool(2 * column.counts[accepted].sum() > len(table.y))


def _conditions(table: BinnedTable, rule: Candidate) -> list[Condition]:
    """In the order of the table's columns, and an interval from its lower end."""
    conditions: list[Condition] = []
    columns, accepted = rule.genes
    for slot in sorted(np.flatnonzero(columns >= 0).tolist(), key=lambda slot: (columns[slot], accepted[slot, 0])):
        column = table.columns[columns[slot]]
        if slot in rule.thresholds:
            assert isinstance(column, NumberBins)
            threshold = round_threshold(column.values, rule.thresholds[slot])
            or_missing = bool(accepted[slot, len(column.counts) - 1] and column.counts[-1])
            op = "<=" if accepted[slot, 0] else ">"
            conditions.append(Comparison(column=column.spec.name, op=op, value=threshold, or_missing=or_missing))
        else:
            conditions += decode(column, accepted[slot, : len(column.counts)])
    return conditions


def _costs(table: BinnedTable, card: Scorecard, params: WeightedParams) -> dict[str, float] | None:
    if params.costs != "balanced":
        return {label: cost for label, cost in (params.costs or {}).items() if label in table.labels} or None
    totals = card.counts.sum(axis=0)
    return {label: float(f"{totals.max() / total:.3g}") for label, total in zip(table.labels, totals, strict=True)}
