"""Works out a model's evaluation at any decision from its table of scores, in training and in `derive` alike."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from evorules.arrays import Flags
from evorules.evaluation.changes import other_changes
from evorules.evaluation.evidence import Evidence
from evorules.evaluation.fairness import fairness_at
from evorules.evaluation.measures import Measures, measure, outcomes, scores
from evorules.evaluation.metrics import METRICS_OF_ANSWERS, Answers
from evorules.evaluation.report import Baseline, Cutoff, Evaluation, Fairness
from evorules.evaluation.score_table import NEVER, ScoreTable, threshold_of
from evorules.evaluation.tradeoffs import COSTS, band_thresholds, cutoff_at, decision_tables, thresholds_at
from evorules.rules.rule_set import RuleSet

_BUDGETS = (0.001, 0.002, 0.005, 0.01, 0.02, 0.05)
_LEAST_ROWS = 100  # on fewer, folds differ by chance alone


def evaluation_at(evidence: Evidence, rule_set: RuleSet, *, by_share: bool = False) -> Evaluation | None:
    """Returns the evaluation of a rule set that has the evidence's rules, with any costs, scale, bands and overrides.

    `by_share` says that its cut-off was solved for a share, which each fold is then held to as well.
    """
    if (measured := evidence.evaluation) is None:
        return None
    changes: dict[str, Any] = {"leaves_out": list(_left_out(evidence, rule_set))}
    if tested := evidence.tested(rule_set):
        changes |= decision_tables(rule_set, tested, evidence.in_training(rule_set))
        if changes.get("cutoffs") and (more := list(_small_shares(evidence, rule_set, changes["cutoffs"]))):
            changes["cutoffs"] = sorted([*changes["cutoffs"], *more], key=lambda row: row.flagged_in_training)
    if by_share:
        evidence = evidence.at_the_same_share(rule_set)
    if rule_set.scale and (tested := evidence.tested(rule_set)):
        changes["baselines"] = [_baseline(each, evidence, rule_set, measured) for each in measured.baselines]
        if (tested.answers(rule_set) != tested.predicted).any():
            changes |= _outcomes(tested, rule_set, measured)
            changes["leaves_out"] += evidence.caveats
    if measured.fairness:
        changes["fairness"] = _fairness(measured.fairness, measured.labels, evidence, rule_set)
    return measured.model_copy(update=changes)


def _small_shares(evidence: Evidence, rule_set: RuleSet, listed: Sequence[Cutoff]) -> Iterator[Cutoff]:
    """Yields a cut-off for each small budget that the stored rules can meet, but at no cost that the folds share."""
    training, positive = evidence.in_training(rule_set), str(rule_set.label_of_interest)
    if training is None or not evidence.folds_training:
        return
    stored = training.above(thresholds_at(rule_set, COSTS), training.ruled(rule_set))[0] / training.weight.sum()
    for budget in _BUDGETS:
        at = int(np.where(stored <= budget, stored, 0).argmax())
        is_listed = any(budget / 2 < (row.flagged_in_training or 0) < 1.5 * budget for row in listed)
        if is_listed or not 0.7 * budget < stored[at] <= budget or stored[at] * training.rows.sum() < _LEAST_ROWS:
            continue
        costly = rule_set.model_copy(update={"costs": {positive: COSTS[at]}})
        tested = evidence.at_the_same_share(costly).tested(rule_set)
        if tested and (row := cutoff_at(rule_set, COSTS[at], tested, stored[at])).recall:
            yield row.model_copy(update={"share": row.flagged_in_training})


def _fairness(measured: Fairness, labels: Sequence[str], evidence: Evidence, rule_set: RuleSet) -> Fairness:
    if not (rule_set.scale and evidence.held_out):  # its answers cannot be worked out again from scores
        same = not {"costs", "overrides"}.intersection(other_changes(rule_set, evidence.rule_set))
        lacking = "These figures are those of the decision in training. They were not worked out for this model's own."
        return measured.model_copy(update={"leaves_out": None if same else lacking})
    table, uncounted = evidence.under(rule_set, evidence.held_out), evidence.uncounted_overrides(rule_set)
    lacking = f"These figures leave out {_overrides(uncounted)}, which may treat the groups differently."
    found = fairness_at(measured, table, table.answers(rule_set), labels)
    return found.model_copy(update={"leaves_out": lacking if uncounted else None})


def _outcomes(tested: ScoreTable, rule_set: RuleSet, measured: Evaluation) -> dict[str, Any]:
    """Returns the fields of an evaluation that depend on the answers."""
    measures = [_measures(fold, fold.flagged(rule_set)) for fold in tested.by_fold()]
    found = outcomes(measures, measured.labels, tested.positive, measured.design_effects)
    by_label = {
        label: own.model_copy(update={"rows": measured.by_label[label].rows}) for label, own in found.by_label.items()
    }
    return {**{name: getattr(found, name) for name in (*METRICS_OF_ANSWERS, "confusion_matrix")}, "by_label": by_label}


def _baseline(baseline: Baseline, evidence: Evidence, rule_set: RuleSet, measured: Evaluation) -> Baseline:
    if (table := evidence.baselines.get(baseline.name)) is None:
        return baseline
    threshold = threshold_of(rule_set, exact=True)
    measures = [_measures(fold, fold.middle > threshold) for fold in table.by_fold()]
    found = scores(measures, table.positive, measured.design_effects)
    return baseline.model_copy(update={name: getattr(found, name) for name in METRICS_OF_ANSWERS})


def _measures(fold: ScoreTable, flagged: Flags) -> Measures:
    """Measures a fold of two labels, in which each cell stands for its rows. Only the metrics of the answers hold."""
    label = np.array([1 - fold.positive, fold.positive])
    known = label[[bool((fold.low < NEVER).any()), bool((fold.low > -NEVER).any())]]
    answers = Answers(label[flagged.astype(np.int64)], np.ones((len(flagged), len(known))), known, probabilities=False)
    rows = np.bincount(fold.label, fold.rows, 2).astype(np.int64)
    return replace(measure(answers, fold.label, fold.weight, 2, fold.positive), rows=rows)


def _left_out(evidence: Evidence, rule_set: RuleSet) -> Iterator[str]:
    """Yields a sentence for each part of the decision that cannot be worked out from the counts."""
    then, tested = evidence.rule_set, evidence.tested(rule_set) if rule_set.scale else None
    if uncounted := evidence.uncounted_overrides(rule_set):
        yield f"The figures leave out {_overrides(uncounted)}, as the held-out rows were not kept."
    now = {(each.tested_conditions, each.label) for each in rule_set.overrides}
    if not tested and (gone := [each.id for each in then.overrides if (each.tested_conditions, each.label) not in now]):
        yield f"The figures still count {_overrides(gone)} as in training, and leave out the change since."
    if then.calibration != rule_set.calibration:
        moved = "the rounding to this scale" if rule_set.calibration else "the change from points to weights"
        yield f"The figures leave out {moved}, which can move a record that is close to the cut-off or a band's edge."
    before, after = (own.model_copy(update={"costs": own.decision_costs}) for own in (then, rule_set))
    has_other_costs = before.cost_thousandths() != after.cost_thousandths()
    if not tested:
        if has_other_costs:
            yield "Accuracy and the confusion matrix leave out the new costs: they are those at the costs of training."
        return
    moved_cut = np.array([threshold_of(rule_set)] * has_other_costs)
    for what, own in {"cut-off": moved_cut, "bands": band_thresholds(rule_set)}.items():
        if tested.straddles(own).any():
            yield f"The figures of the {what} are those at the nearest probability for which counts were kept."


def _overrides(ids: Sequence[str]) -> str:
    return f"the override{'s' * (len(ids) > 1)} {', '.join(ids)}"
