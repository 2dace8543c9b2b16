"""Writes a scorecard as the rule set that people read."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from evorules.methods.binning import BinnedTable, NumberBins
from evorules.methods.decoding import Draft, assemble, decode, without_needless
from evorules.methods.thresholds import round_threshold
from evorules.methods.weighted.candidates import Candidate, Found
from evorules.methods.weighted.params import WeightedParams
from evorules.methods.weighted.scorecard import Scorecard
from evorules.methods.weighted.steps import Steps
from evorules.rules.conditions import Comparison, Condition, step_count
from evorules.rules.definition import Rule
from evorules.rules.rule_set import RuleSet


def write_rule_sets(table: BinnedTable, cards: Sequence[Scorecard], params: WeightedParams) -> list[RuleSet]:
    """Returns a rule set for each scorecard. A rule that several of them have is put into words once."""
    rules = dict.fromkeys(rule for card in cards for rule in card.rules if not rule.given)
    conditions = {rule: without_needless(table, _conditions(table, rule.found)) for rule in rules}
    return [_rule_set(table, card, conditions, params) for card in cards]


def _rule_set(
    table: BinnedTable, card: Scorecard, conditions: Mapping[Candidate, Sequence[Condition]], params: WeightedParams
) -> RuleSet:
    """Returns the rule set, led by the rule that can add most. With over two labels, rules are grouped by label.

    Weights and bases have two decimals, and the lowest base is 0.
    """
    bases = card.bases.copy()
    found: list[Draft] = []
    drafts: list[Draft | Rule] = []
    for rule, weight in zip(card.rules, card.weights.tolist(), strict=True):
        rounded = _rounded(rule, weight)
        bases[rule.label] += (weight - rounded) * rule.times.mean()
        if isinstance(rule.source, Found):
            found.append(Draft(rule.label, conditions[rule], rounded, is_tidy=True))
        else:
            drafts.append(rule.source.model_copy(update={"weight": rounded}))
    drafts += _without_shared_thresholds(found)
    drafts.sort(key=lambda draft: _place(table, draft))
    base = {label: round(float(value), 2) for label, value in zip(table.labels, bases - bases.min(), strict=True)}
    return assemble(table, "weighted", drafts, base=base, costs=_costs(table, card, params))


def _rounded(rule: Candidate, weight: float) -> float:
    """Returns the weight with two decimals, or with three if it is small and counts many times."""
    return round(weight, 3 if weight < 0.1 and rule.most_times > 1 else 2)


def _place(table: BinnedTable, draft: Draft | Rule) -> tuple[int, float]:
    label = draft.label if isinstance(draft, Draft) else table.labels.index(draft.label)
    return label * (len(table.labels) > 2), -(draft.weight or 0) * max(map(step_count, draft.conditions))


def _without_shared_thresholds(drafts: list[Draft]) -> list[Draft]:
    """Returns the rules with the first step of one moved into a plain rule that tests the same. No score changes."""
    alone = {(draft.label, draft.conditions[0]): at for at, draft in enumerate(drafts) if len(draft.conditions) == 1}
    merged = list(drafts)
    for (label, steps), at in alone.items():
        if not isinstance(steps, Comparison) or steps.step is None:
            continue
        plain = Comparison(column=steps.column, op=steps.op, value=steps.value, or_missing=steps.missing_steps > 0)
        if (twin := alone.get((label, plain))) is None:
            continue
        _, second, *further = steps.thresholds
        missing = max(steps.missing_steps - 1, 0)
        if further:
            rest = steps.model_copy(update={"value": second, "missing_steps": missing})
        else:
            rest = plain.model_copy(update={"value": second, "or_missing": missing > 0})
        if (label, rest) in alone:
            continue
        merged[twin] = replace(merged[twin], weight=round((merged[twin].weight or 0) + (drafts[at].weight or 0), 3))
        merged[at] = replace(drafts[at], conditions=[rest])
    return merged


def _conditions(table: BinnedTable, found: Found) -> list[Condition]:
    """Returns a rule's conditions in the order of the columns, with an interval's lower end first and steps last."""
    conditions: list[Condition] = []
    columns, accepted, _ = found.genes
    for slot in sorted(np.flatnonzero(columns >= 0).tolist(), key=lambda slot: (columns[slot], accepted[slot, 0])):
        column = table.columns[columns[slot]]
        if slot in found.thresholds:
            assert isinstance(column, NumberBins)
            threshold = round_threshold(column.values, found.thresholds[slot])
            or_missing = bool(accepted[slot, len(column.counts) - 1] and column.counts[-1])
            op = "<=" if accepted[slot, 0] else ">"
            conditions.append(Comparison(column=column.spec.name, op=op, value=threshold, or_missing=or_missing))
        else:
            conditions += decode(column, accepted[slot, : len(column.counts)])
    return [*conditions, _stepped(table, found.steps)] if found.steps else conditions


def _stepped(table: BinnedTable, steps: Steps) -> Comparison:
    lowest, second, highest = steps.thresholds[0], steps.thresholds[1], steps.thresholds[-1]
    return Comparison(
        column=table.columns[steps.column].spec.name,
        op=">" if steps.above else "<=",
        value=float(lowest if steps.above else highest),
        step=float(second - lowest),
        last=float(highest if steps.above else lowest),
        missing_steps=steps.missing,
    )


def _costs(table: BinnedTable, card: Scorecard, params: WeightedParams) -> dict[str, float] | None:
    if params.costs != "balanced":
        return {label: cost for label, cost in (params.costs or {}).items() if label in table.labels} or None
    totals = card.sheet.design.counts.sum(axis=1)
    return {label: float(f"{totals.max() / total:.3g}") for label, total in zip(table.labels, totals, strict=True)}
