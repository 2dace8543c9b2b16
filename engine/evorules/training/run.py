"""Runs a training job: measures the learner on held-out rows, and learns the stored rules from all rows."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import pairwise

import numpy as np

from evorules.arrays import Indices
from evorules.decisions.deriving import DecidedModel
from evorules.decisions.warnings import at_decision
from evorules.errors import InputError
from evorules.evaluation.at_decision import evaluation_at
from evorules.evaluation.changes import same_rules
from evorules.evaluation.evidence import Evidence
from evorules.evaluation.fairness import measure_fairness
from evorules.evaluation.grouping import Grouping, grouping
from evorules.evaluation.measures import Effects, design_effects, mean_and_std, performance
from evorules.evaluation.report import Baseline, Evaluation, Refit
from evorules.evaluation.score_table import ScoreTable
from evorules.monitoring.reference import reference_of
from evorules.progress import Progress, Step, silent, stage
from evorules.rules.rule_set import RuleSet
from evorules.tables.dataset import Dataset
from evorules.training.changes import Changes, changes
from evorules.training.fitting import FittedModel, TrainingRows, finish_model, fit_model, read_rows
from evorules.training.front import FrontEntry, front_entries
from evorules.training.holding_out import HeldOut, hold_out
from evorules.training.leaks import feature_leak_warnings, leak_warnings
from evorules.training.plan import plan_training
from evorules.training.proxies import proxy_warnings
from evorules.training.request import TrainingRequest
from evorules.training.spec import Parent, TrainingSpec
from evorules.training.stability import stability
from evorules.training.start_warnings import evaluation_note, optimism_warnings
from evorules.training.threads import Threads
from evorules.training.validation import Fold, start_folds, validate_baselines
from evorules.training.warnings import chance_warnings

# Each running fit has its own copy of its rows, so a huge table gets fewer threads.
_CELLS_AT_ONCE = 100_000_000


@dataclass(frozen=True, kw_only=True)
class TrainedModel(DecidedModel):
    """`rule_set.coverage` has the training counts. `history` is the final fit's. `warnings` has the dataset's too."""

    history: list[dict[str, float]]
    trained_with: TrainingSpec
    changes: Changes | None = None
    front: list[FrontEntry] = field(default_factory=list)

    @property
    def spec(self) -> TrainingSpec:
        """How it was trained, with the decision that it has now."""
        return self.trained_with.following(self)

    @property
    def request(self) -> TrainingRequest:
        """The request that trained its rules, with all that carried over from its start."""
        return self.trained_with.as_request()

    def as_parent(self) -> Parent:
        return Parent(self.rule_set, self.spec, self.reference.predicted if self.reference else {})


def train(
    dataset: Dataset,
    request: TrainingRequest,
    progress: Progress = silent,
    max_labels: int = 100,
    threads: int = 1,
    start: TrainedModel | Parent | RuleSet | None = None,
) -> TrainedModel:
    """Returns a model with its evaluation and its warnings. An InputError names the field of the request at fault.

    With `refit`, the stored rules depend on the table, the parameters and the seed, and not on the evaluation.
    `start` is the model that a job would name in `start_from`. A bare rule set is taken as one that was imported.
    `threads` run the folds, the baselines and the final fit side by side. Their number changes no result.
    """
    parent = start.as_parent() if isinstance(start, TrainedModel) else start
    parent = Parent.imported(parent) if isinstance(parent, RuleSet) else parent
    rows = read_rows(dataset, plan_training(request, dataset.profile, max_labels, parent), stage(progress, 0, 0.01))
    plan, spec, examples = rows.plan, rows.plan.spec, rows.examples
    leaks = leak_warnings(examples, stage(progress, 0.01, 0.02))
    rngs = np.random.default_rng([spec.seed, 1]).spawn(3)
    held_out = hold_out(dataset, rows, rngs[0])
    with Threads(min(threads, _CELLS_AT_ONCE // (len(examples) * len(examples.columns) + 1))) as pool:
        fits = _fit_all(rows, held_out, rngs[1:], progress, pool)
    protected = [grouping(dataset, name).take(rows.positions) for name in dict.fromkeys(spec.protected)]
    evidence = _evidence(rows, fits, protected, held_out.units)

    seen = rows if spec.refit else _rows_of(fits.folds[0], rows)
    model = finish_model(fits.final, seen, evidence)
    rule_set, evidence = model.rule_set, evidence.bounded(model.rule_set)
    tables = evidence.with_training(rule_set, model.patterns)
    evaluation = evaluation_at(tables, rule_set, by_share=spec.asked.by_share)

    used = {column.name for column in rule_set.columns}
    warnings = [warning for warning in plan.warnings if warning.code != "date" or warning.column not in used]
    warnings += [*leaks, *feature_leak_warnings(fits.final.learned.rule_set.features, examples, leaks)]
    warnings += [*proxy_warnings(rule_set, rows.columns, protected), *held_out.warnings, *model.warnings]
    if evaluation:
        warnings += chance_warnings(evaluation, held_out.splits, examples, held_out.units)
        warnings += optimism_warnings(plan.start) if plan.start else []
    y, labels, positive = seen.examples.y, examples.labels, None if rows.positive is None else spec.positive
    reference = reference_of(rule_set, seen.columns, y, labels, positive, None, model.patterns, seen.examples.weights)
    fronts = [(own, fold.by_size) for fold in fits.folds if (own := fold.model.learned.front)]
    progress(Step(1))
    return TrainedModel(
        rule_set=rule_set,
        evaluation=evaluation,
        warnings=at_decision(warnings, rule_set, evaluation, model.patterns),
        reference=reference.model_copy(update={"by_label": rule_set.counts}),
        decision=spec.asked,
        evidence=evidence,
        positive_is_toss_up=spec.positive_is == "a toss-up",
        table_columns=tuple(column.name for column in dataset.profile.columns),
        history=fits.final.learned.history,
        trained_with=spec,
        front=front_entries(fits.final.learned.front, spec, fronts, rows.positive, fits.design_effects),
        changes=changes(rule_set, plan.start) if plan.start else None,
    )


@dataclass(frozen=True, eq=False)
class _Fits:
    final: FittedModel
    folds: list[Fold]
    design_effects: Effects
    baselines: list[Baseline]
    baseline_scores: dict[str, ScoreTable]


def _fit_all(
    rows: TrainingRows, held_out: HeldOut, rngs: Sequence[np.random.Generator], progress: Progress, pool: Threads
) -> _Fits:
    """Fits the folds' models, the baselines and the final model, side by side."""
    spec = rows.plan.spec
    # Each gets about its share of the time.
    work = np.cumsum([0, 0.8 * len(held_out.splits), 6 * len(held_out.splits) * spec.baselines, 1])
    ends = (0.02 + 0.97 * work / work[-1]).tolist()
    in_folds, in_baselines, in_final = (stage(progress, start, end) for start, end in pairwise(ends))
    pending = start_folds(rows, held_out.splits, rngs[0], in_folds, pool)
    final = pool.start(partial(fit_model, rows, np.random.default_rng(spec.seed)), in_final) if spec.refit else None
    folds = list(pending)
    if not (final or folds):
        raise InputError("No rows could be held out, so there are no tested rules to store.", field="refit")
    units = [held_out.units[fold.split.test] for fold in folds]
    effects = design_effects([fold.measures for fold in folds], units) if folds else {}
    baselines = (
        ([], {})
        if not (spec.baselines and folds)
        else validate_baselines(rows, folds, rngs[1], effects, in_baselines, pool)
    )
    return _Fits(final() if final else folds[0].model, folds, effects, *baselines)


def _rows_of(fold: Fold, rows: TrainingRows) -> TrainingRows:
    """Returns the rows that a fold's rules were learned from. Raises InputError if they lack a label."""
    if lacking := set(rows.examples.labels) - set(fold.model.rule_set.labels):
        raise InputError(f"Only test rows have {min(lacking)!r}, so the tested rules do not know it.", field="refit")
    return rows.take(fold.split.train)


def _evidence(rows: TrainingRows, fits: _Fits, protected: Sequence[Grouping], units: Indices) -> Evidence:
    """Returns the folds' scores as one table, with the metrics of the answers that the folds gave."""
    spec, labels, folds, final = rows.plan.spec, rows.examples.labels, fits.folds, fits.final.rule_set
    if spec.evaluation.kind == "none" or not folds:
        return Evidence(rule_set=final)
    held_out, fairness = ScoreTable.joined([fold.held_out for fold in folds]), None
    if protected:
        tested = np.concatenate([fold.split.test for fold in folds])
        groups = [each.take(tested) for each in protected]
        held_out, fairness = measure_fairness(held_out, groups, units[tested], labels, spec.favourable)
    rule_sets = [fold.model.rule_set for fold in folds]
    is_refitted = spec.refit and spec.evaluation.kind != "cv" and final.rules
    evaluation = Evaluation(
        **dict(performance([fold.measures for fold in folds], labels, rows.positive, fits.design_effects)),
        kind=spec.evaluation.kind,
        folds=len(folds),
        group=rows.plan.group,
        weight=spec.weight,
        conditions=mean_and_std([each.size for each in rule_sets]),
        stability=stability(final, rule_sets, rows.examples),
        baselines=fits.baselines,
        design_effects=fits.design_effects,
        fairness=fairness,
        refit=Refit.of(len(final.rules), [same_rules(final, each) for each in rule_sets]) if is_refitted else None,
        note=evaluation_note(rows.plan.start) if rows.plan.start else None,
    )
    training = [fold.training for fold in folds if fold.training is not None]
    return Evidence(
        rule_set=final,
        evaluation=evaluation,
        held_out=held_out,
        folds_training=ScoreTable.joined(training) if training else None,
        baselines=fits.baseline_scores,
    )
