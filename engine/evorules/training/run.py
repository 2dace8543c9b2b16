"""Runs a training job: measures the method on held-out rows, then learns the stored rules from all of them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import cast

import numpy as np

from evorules.arrays import Codes, Indices
from evorules.decisions.applying import check_side
from evorules.decisions.deriving import DecidedModel
from evorules.decisions.request import Asked, Decision
from evorules.decisions.treatment import Treatment
from evorules.errors import InputError
from evorules.evaluation.changes import same_rules
from evorules.evaluation.figures import figures
from evorules.evaluation.grouping import grouping
from evorules.evaluation.influence import units_of
from evorules.evaluation.measures import effects_of, figure, performance
from evorules.evaluation.report import Baseline, Evaluation, Refit
from evorules.evaluation.schemes import CrossValidation, Holdout, NoEvaluation, Scheme
from evorules.evaluation.splits import Split, fold_splits, holdout_splits, time_splits
from evorules.evaluation.stability import stability
from evorules.evaluation.stages import stage
from evorules.evaluation.tallies import Tally
from evorules.evaluation.threads import Threads
from evorules.evaluation.validation import Fold, start_folds, validate_baselines
from evorules.fitting import Fit, fit
from evorules.monitoring.reference import reference_of
from evorules.progress import Progress, Step, silent
from evorules.rules.rule_set import RuleSet
from evorules.scoring.scorer import Decisions
from evorules.starting.changes import Changes, changes
from evorules.starting.completing import planned
from evorules.starting.doubts import figures_note, flattery_warnings, unsupported_warnings
from evorules.starting.origin import Origin, with_features_of, with_values_of
from evorules.tables.dataset import Dataset
from evorules.tables.examples import Examples
from evorules.tables.values.columns import NumberColumn
from evorules.training.doubts import chance_warnings, split_warnings, unused_label_warnings
from evorules.training.leaks import feature_leak_warnings, leak_warnings
from evorules.training.plan import Plan
from evorules.training.protection import with_fairness
from evorules.training.proxies import proxy_warnings
from evorules.training.request import TrainingRequest
from evorules.warnings import DataWarning

# Each running fit has its own copy of its rows, so a huge table gets fewer threads.
_CELLS_AT_ONCE = 100_000_000


@dataclass(frozen=True, kw_only=True)
class TrainedModel(DecidedModel):
    """`rule_set.coverage` has the training counts. `history` is the final fit's. `warnings` has the dataset's too."""

    history: list[dict[str, float]]
    request: TrainingRequest  # with all that carried over from its start
    changes: Changes | None = None
    last_number: int = 0  # the highest in the ids of its forebears' rules

    @property
    def origin(self) -> Origin:
        asked = self.request.model_dump(mode="json")
        return Origin(rule_set=self.rule_set, request=asked, decision=self.decision, last_number=self.last_number)


def train(
    dataset: Dataset,
    request: TrainingRequest,
    progress: Progress = silent,
    max_labels: int = 100,
    threads: int = 1,
    start: TrainedModel | Origin | RuleSet | None = None,
) -> TrainedModel:
    """With `refit`, the stored rules depend on the table, the parameters and the seed, and not on the evaluation.

    `start` is the model that a job would name in `start_from`. A bare rule set is taken as one that was imported.
    `threads` run the folds, the baselines and the final fit side by side. Their number changes no result.
    """
    origin = start.origin if isinstance(start, TrainedModel) else start
    origin = Origin(rule_set=origin) if isinstance(origin, RuleSet) else origin
    request, plan = planned(request, origin, dataset.profile, max_labels)
    examples, rows, row_warnings = _examples(dataset, request, plan, stage(progress, 0, 0.01))
    if request.positive is None and len(examples.labels) == 2 and examples.weights is not None:
        check_side(Decision.of(request), examples.label_weights)
        plan = replace(plan, positive=examples.labels[1])  # the rarer by weight
        examples = replace(examples, positive=plan.positive)
    begun = plan.start and plan.start.on(examples)
    examples = replace(examples, given=begun.given) if begun else examples
    leaks = leak_warnings(examples, stage(progress, 0.01, 0.02))
    treatment = _treatment(dataset, request, plan, examples, rows)
    row_warnings += treatment.gap_warnings()
    groups = None if plan.group is None else dataset.labels(plan.group).codes[rows]
    units = np.arange(len(rows)) if groups is None else units_of(groups)
    rngs = np.random.default_rng([request.seed, 1]).spawn(3)
    splits = _splits(request.evaluation, dataset, examples, rows, groups, rngs[0])
    tested = replace(examples, given=begun.for_folds) if begun else examples
    with Threads(min(threads, _CELLS_AT_ONCE // (len(examples) * len(examples.columns) + 1))) as pool:
        fits = _fit_all(request, plan, examples, tested, treatment, splits, units, rngs[1:], progress, pool)
    final, folds = fits.final, fits.folds

    rule_set = treatment.apply(final.rule_set)
    learned, of_learned = (examples, treatment) if request.refit else _seen_by(folds[0], examples, treatment)
    rule_set, evidence = of_learned.settle(
        rule_set,
        learned,
        evaluation=_evaluation(request, plan, examples, fits, rule_set),
        folds=[fold.tally for fold in folds if fold.tally is not None],
        folds_training=[fold.outline for fold in folds if fold.outline is not None],
        baselines=fits.tallies,
    )
    protected = [grouping(dataset, name).take(rows) for name in dict.fromkeys(request.protected)]
    if protected:
        evidence = with_fairness(evidence, protected, plan.favourable, examples, units, folds, treatment)
        evidence = evidence.bounded(rule_set)
    asked = Asked(cutoff=request.cutoff, scale=request.scale)
    evaluation = figures(evidence, rule_set, by_share=asked.by_share)

    used = {spec.name for spec in rule_set.columns}
    warnings = [warning for warning in plan.warnings if warning.code != "date" or warning.column not in used]
    warnings += [*row_warnings, *leaks, *feature_leak_warnings(final.rule_set.features, examples, leaks)]
    warnings += proxy_warnings(rule_set, treatment.inputs(examples), protected)
    warnings += split_warnings(request.evaluation, splits, examples)
    warnings += _weakness_warnings(rule_set, of_learned.decide(rule_set, learned), evaluation, splits, examples)
    warnings += unsupported_warnings(final.rule_set, learned, plan.params)
    warnings += flattery_warnings(begun) if begun and evaluation else []
    reference = reference_of(rule_set, of_learned.inputs(learned), learned.y, learned.labels, treatment.positive)
    progress(Step(1))
    return TrainedModel(
        rule_set=rule_set,
        evaluation=evaluation,
        warnings=warnings,
        reference=reference,
        decision=asked,
        evidence=evidence,
        positive_is_named=request.positive is not None,
        table_columns=tuple(column.name for column in dataset.profile.columns),
        history=final.history,
        request=request,
        changes=changes(rule_set, begun) if begun else None,
        last_number=examples.given.last_number,
    )


@dataclass(frozen=True, eq=False)
class _Fits:
    final: Fit
    folds: list[Fold]
    design_effects: dict[str, float]
    baselines: list[Baseline]
    tallies: dict[str, list[Tally]]  # the baselines'


def _fit_all(
    request: TrainingRequest,
    plan: Plan,
    examples: Examples,
    tested: Examples,
    treatment: Treatment,
    splits: Sequence[Split],
    units: Indices,
    rngs: Sequence[np.random.Generator],
    progress: Progress,
    pool: Threads,
) -> _Fits:
    """`tested` are the examples with only those given rules that the folds may take."""
    in_folds, in_baselines, in_final = _stages(progress, len(splits), request.baselines)
    positive = _positive(plan, examples)

    def fit_final(report: Progress) -> Fit:
        report(Step(0))
        return fit(examples, request.method, plan.params, np.random.default_rng(request.seed), report)

    pending = start_folds(tested, splits, request.method, plan.params, rngs[0], positive, treatment, in_folds, pool)
    final = pool.start(fit_final, in_final) if request.refit else None
    folds = list(pending)
    effects = _design_effects(folds, units, positive)
    compared = folds if request.baselines else []
    baselines = validate_baselines(examples, compared, rngs[1], positive, effects, in_baselines, pool)
    return _Fits(final() if final else folds[0].fit, folds, effects, *baselines)


def _positive(plan: Plan, examples: Examples) -> int | None:
    return examples.labels.index(plan.positive) if plan.positive in examples.labels else None


def _weakness_warnings(
    rule_set: RuleSet, decisions: Decisions, evaluation: Evaluation | None, splits: Sequence[Split], examples: Examples
) -> list[DataWarning]:
    by_chance = chance_warnings(evaluation, splits, examples) if evaluation else []
    # No cut-off mends scores that say nothing.
    return by_chance + ([] if by_chance and rule_set.weighted else unused_label_warnings(rule_set, decisions))


def _seen_by(fold: Fold, examples: Examples, treatment: Treatment) -> tuple[Examples, Treatment]:
    """Of the rows that its rules were learned from."""
    if lacking := set(examples.labels) - set(fold.rule_set.labels):
        raise InputError(f"Only test rows have {min(lacking)!r}, so the tested rules do not know it.", field="refit")
    columns = {name: column.take(fold.split.train) for name, column in treatment.columns.items()}
    return examples.take(fold.split.train), replace(treatment, columns=columns)


def _treatment(dataset: Dataset, request: TrainingRequest, plan: Plan, examples: Examples, rows: Indices) -> Treatment:
    known, origin = examples.by_name, plan.start.origin if plan.start else None
    columns = {
        name: known[name] if name in known else (dataset.dates(name) or dataset.column(name)).take(rows)
        for name in plan.overridden
    }
    positive = plan.positive if plan.positive in examples.labels else None
    columns = {name: with_values_of(origin, column) for name, column in columns.items()}
    features = with_features_of(origin, () if plan.features == "auto" else plan.features)
    return Treatment(Decision.of(request), positive, columns, features)


def _examples(
    dataset: Dataset, request: TrainingRequest, plan: Plan, progress: Progress
) -> tuple[Examples, Indices, list[DataWarning]]:
    """The rows that have a label and some weight, and their positions in the dataset."""
    columns = []
    for at, name in enumerate(plan.columns):
        progress(Step(at / len(plan.columns)))
        columns.append(dataset.column(name))
    target = dataset.labels(request.target)
    weights = None if request.weight is None else cast(NumberColumn, dataset.column(request.weight)).values
    labelled = target.codes >= 0
    rows = np.flatnonzero(labelled if weights is None else labelled & (weights > 0))
    dates = tuple(filter(None, map(dataset.dates, plan.dates)))
    labels = request.target, target.spec.values, target.codes
    examples = Examples(tuple(columns), *labels, weights, dates, plan.features, plan.positive)
    examples = (examples if len(rows) == len(examples) else examples.take(rows)).by_frequency()
    if len(examples.labels) < 2:
        fact = f"The rows with a weight above 0 in {request.weight!r} have fewer than two labels."
        raise InputError(fact, field="weight")
    warnings = []
    if weightless := np.count_nonzero(labelled) - len(rows):
        message = f"{request.weight!r} is 0 or missing in {weightless:,} of the labelled rows, which are left out."
        warnings.append(DataWarning.of("weightless_rows", message, column=request.weight, rows=int(weightless)))
    return examples, rows, warnings


def _splits(
    scheme: Scheme, dataset: Dataset, examples: Examples, rows: Indices, codes: Codes | None, rng: np.random.Generator
) -> list[Split]:
    if isinstance(scheme, NoEvaluation):
        return []
    groups = None if codes is None else np.where(codes >= 0, codes, -1 - rows)  # a row without one is a group by itself
    if isinstance(scheme, CrossValidation):
        return fold_splits(examples.y, scheme.folds, rng, groups)
    if isinstance(scheme, Holdout):
        return holdout_splits(examples.y, scheme.test_share, scheme.repeats, rng, groups)
    return time_splits(dataset.times(scheme.column)[rows], scheme.test_share, groups)


def _stages(progress: Progress, folds: int, baselines: bool) -> list[Progress]:
    """For the folds, the baselines and the final fit, each with about its share of the time."""
    work = np.cumsum([0, 0.8 * folds, 6 * folds * baselines, 1])
    return [stage(progress, start, end) for start, end in pairwise((0.02 + 0.97 * work / work[-1]).tolist())]


def _design_effects(folds: Sequence[Fold], units: Indices, positive: int | None) -> dict[str, float]:
    tested = [units[fold.split.test] for fold in folds]
    return effects_of([fold.measures for fold in folds], tested, positive) if folds else {}


def _evaluation(
    request: TrainingRequest, plan: Plan, examples: Examples, fits: _Fits, final: RuleSet
) -> Evaluation | None:
    folds, effects, positive = fits.folds, fits.design_effects, _positive(plan, examples)
    if not folds or isinstance(request.evaluation, NoEvaluation):
        return None
    refitted = request.refit and request.evaluation.kind != "cv" and final.rules
    return Evaluation(
        **dict(performance([fold.measures for fold in folds], examples.labels, positive, effects)),
        kind=request.evaluation.kind,
        folds=len(folds),
        group=plan.group,
        weight=request.weight,
        conditions=figure([fold.rule_set.size for fold in folds]),
        stability=stability(final, [fold.rule_set for fold in folds], examples),
        baselines=fits.baselines,
        design_effects=effects,
        refit=Refit.of(len(final.rules), [same_rules(final, fold.rule_set) for fold in folds]) if refitted else None,
        note=figures_note(plan.start) if plan.start else None,
    )
