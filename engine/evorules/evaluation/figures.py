"""From evidence and a decision to the figures. Training, derived models and the pages all come here."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from evorules.arrays import Flags
from evorules.evaluation.changes import other_changes
from evorules.evaluation.evidence import Evidence
from evorules.evaluation.fairness import fairness_of_tallies
from evorules.evaluation.measures import Answers, Measures, measure, outcomes, scores
from evorules.evaluation.report import Baseline, Cutoff, Evaluation, Fairness
from evorules.evaluation.tallies import NEVER, Tally, bar_of
from evorules.evaluation.tradeoffs import COSTS, band_bars, bars_at, cutoff_at, decision_tables
from evorules.rules.rule_set import RuleSet

# The other figures are of the scores, which no cut-off or override moves.
_MOVED = ("accuracy", "balanced_accuracy")
_BUDGETS = (0.001, 0.002, 0.005, 0.01, 0.02, 0.05)
_LEAST_ROWS = 100  # on fewer, folds differ by chance alone


def figures(evidence: Evidence, rule_set: RuleSet, *, by_share: bool = False) -> Evaluation | None:
    """`rule_set` has the evidence's rules, with any costs, scale, bands and overrides.

    `by_share` says that its cut-off was solved for a share, which each fold is then held to as well.
    """
    measured, held_out = evidence.evaluation, evidence.held_out(rule_set)
    if measured is None:
        return None
    changes: dict[str, Any] = {"leaves_out": list(_left_out(evidence, rule_set))}
    if held_out is not None:
        changes |= decision_tables(rule_set, held_out, evidence.in_training(rule_set))
        if changes.get("cutoffs") and (more := list(_small_shares(evidence, rule_set, changes["cutoffs"]))):
            changes["cutoffs"] = sorted([*changes["cutoffs"], *more], key=lambda row: row.flagged_in_training)
    if by_share:
        evidence = evidence.at_the_same_share(rule_set)
    if _follows_the_decision(evidence, rule_set):
        changes |= _outcomes(evidence, rule_set, measured)
        changes["baselines"] = [_baseline(each, evidence, rule_set, measured) for each in measured.baselines]
    if measured.fairness:
        changes["fairness"] = _fairness(measured.fairness, evidence, rule_set)
    return measured.model_copy(update=changes)


def _small_shares(evidence: Evidence, rule_set: RuleSet, listed: Sequence[Cutoff]) -> Iterator[Cutoff]:
    """For the budgets that the stored rules can meet, but at no cost on which the folds agree."""
    training, positive = evidence.in_training(rule_set), str(rule_set.label_of_interest)
    if training is None or not evidence.folds_training:
        return
    stored = training.above(bars_at(rule_set, COSTS), training.ruled(rule_set))[0] / training.weight.sum()
    for budget in _BUDGETS:
        at = int(np.where(stored <= budget, stored, 0).argmax())
        is_listed = any(budget / 2 < (row.flagged_in_training or 0) < 1.5 * budget for row in listed)
        if is_listed or not 0.7 * budget < stored[at] <= budget or stored[at] * training.rows.sum() < _LEAST_ROWS:
            continue
        costly = rule_set.model_copy(update={"costs": {positive: COSTS[at]}})
        tested = evidence.at_the_same_share(costly).held_out(rule_set)
        if tested and (row := cutoff_at(rule_set, COSTS[at], tested, stored[at])).recall:
            yield row.model_copy(update={"share": row.flagged_in_training})


def _fairness(measured: Fairness, evidence: Evidence, rule_set: RuleSet) -> Fairness:
    if not evidence.groups:
        same = not {"costs", "overrides"}.intersection(other_changes(rule_set, evidence.rule_set))
        lacking = "These figures are those of the decision in training. They were not worked out for this model's own."
        return measured.model_copy(update={"leaves_out": None if same else lacking})
    tallies = [[evidence.under(rule_set, tally) for tally in own] for own in evidence.groups]
    uncounted = evidence.uncounted_overrides(rule_set)
    lacking = f"These figures leave out {_overrides(uncounted)}, which may treat the groups differently."
    return fairness_of_tallies(measured, tallies, rule_set).model_copy(
        update={"leaves_out": lacking if uncounted else None}
    )


def _follows_the_decision(evidence: Evidence, rule_set: RuleSet) -> bool:
    """A table's tallies tell less than the figures that came with it, so those stay while they hold."""
    if evidence.from_table:
        return _other_costs(evidence, rule_set)
    return bool(evidence.folds and rule_set.scale)


def _other_costs(evidence: Evidence, rule_set: RuleSet) -> bool:
    then, now = (own.model_copy(update={"costs": own.decision_costs}) for own in (evidence.rule_set, rule_set))
    return then.cost_thousandths() != now.cost_thousandths()


def _outcomes(evidence: Evidence, rule_set: RuleSet, measured: Evaluation) -> dict[str, Any]:
    positive = measured.labels.index(str(rule_set.label_of_interest))
    folds = [evidence.under(rule_set, fold) for fold in evidence.folds]
    measures = [_measures(fold, fold.flagged(rule_set), positive) for fold in folds]
    found = outcomes(measures, measured.labels, positive, measured.design_effects)
    by_label = {  # a table's tallies know only the rows' weights
        label: own.model_copy(update={"rows": measured.by_label[label].rows}) for label, own in found.by_label.items()
    }
    return {**{name: getattr(found, name) for name in (*_MOVED, "confusion_matrix")}, "by_label": by_label}


def _baseline(baseline: Baseline, evidence: Evidence, rule_set: RuleSet, measured: Evaluation) -> Baseline:
    if baseline.name not in evidence.baselines:
        return baseline
    positive, bar = measured.labels.index(str(rule_set.label_of_interest)), bar_of(rule_set, exact=True)
    measures = [_measures(fold, fold.middle > bar, positive) for fold in evidence.baselines[baseline.name]]
    found = scores(measures, positive, measured.design_effects)
    return baseline.model_copy(update={name: getattr(found, name) for name in _MOVED})


def _measures(tally: Tally, flagged: Flags, positive: int) -> Measures:
    """Each cell stands for its rows by its weight. Only the figures of the answers are to be read from it."""
    label = np.array([1 - positive, positive])
    known = label[[bool((tally.odds < NEVER).any()), bool((tally.odds > -NEVER).any())]]
    answers = Answers(label[flagged.astype(np.int64)], np.ones((len(flagged), len(known))), known, probabilities=False)
    rows = np.bincount(label[tally.positive], tally.rows, 2).astype(np.int64)
    return replace(measure(answers, label[tally.positive], tally.weight, 2, positive), rows=rows)


def _left_out(evidence: Evidence, rule_set: RuleSet) -> Iterator[str]:
    then, tallied = evidence.rule_set, bool(evidence.folds and rule_set.scale)
    if uncounted := evidence.uncounted_overrides(rule_set):
        yield f"The figures leave out {_overrides(uncounted)}, as the held-out rows were not kept."
    now = {(each.tested_conditions, each.label) for each in rule_set.overrides}
    if not tallied and (
        gone := [each.id for each in then.overrides if (each.tested_conditions, each.label) not in now]
    ):
        yield f"The figures still count {_overrides(gone)} as in training, and leave out the change since."
    if then.calibration != rule_set.calibration:
        moved = "the rounding to this scale" if rule_set.calibration else "the change from points to weights"
        yield f"The figures leave out {moved}, which can move a record that is close to the cut-off or a band's edge."
    if not _other_costs(evidence, rule_set) and not rule_set.bands:
        return
    if not tallied and _other_costs(evidence, rule_set):
        yield "Accuracy and the confusion matrix leave out the new costs: they are those at the costs of training."
    if evidence.from_table and _other_costs(evidence, rule_set):
        yield (
            "The model was stored without the counts of its held-out rows, so accuracy and the confusion matrix come"
            " from its table of cut-offs, and lack the spread between folds. Any baselines leave out the new cut-off."
        )
    moved_cut = np.array([bar_of(rule_set)] if tallied and _other_costs(evidence, rule_set) else [])
    for what, own in {"cut-off": moved_cut, "bands": band_bars(rule_set)}.items():
        if tallied and any(fold.straddles(own).any() for fold in evidence.folds):
            yield f"The figures of the {what} are those at the nearest probability for which counts were kept."


def _overrides(ids: Sequence[str]) -> str:
    return f"the override{'s' * (len(ids) > 1)} {', '.join(ids)}"
