"""A decision in training. Each fold's rules are given it too, so that the evaluation measures just that model."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from evorules.arrays import Indices
from evorules.decisions.applying import apply_decision, check_decision, check_worded, towards
from evorules.decisions.request import Decision
from evorules.errors import InputError
from evorules.evaluation.evidence import Evidence
from evorules.evaluation.tallies import Tally, odds_of, patterns_of
from evorules.methods.method import Params
from evorules.rules.conditions import Membership
from evorules.rules.features import Feature
from evorules.rules.rule_set import RuleSet
from evorules.scoring.features import Columns, with_features
from evorules.scoring.scorer import Decisions, predict
from evorules.scoring.typical import with_range
from evorules.tables.examples import Examples
from evorules.tables.profile.schema import MAX_LISTED_LABELS, ColumnProfile, Profile, no_such_column
from evorules.tables.values.columns import CategorySpec, DateSpec, NumberSpec, Spec
from evorules.warnings import DataWarning

_OUTLINED_ROWS = 100_000
_LEARNED_ID = re.compile(r"r\d+")


@dataclass(frozen=True, eq=False)
class Treatment:
    """All of a decision but its cut-off, which is solved on the counts that this gives.

    `columns` are those that the overrides need, for all rows, and `features` those that they may test.
    """

    decision: Decision
    positive: str | None
    columns: Columns = field(default_factory=dict)
    features: Sequence[Feature] = ()

    def apply(self, rule_set: RuleSet) -> RuleSet:
        """A fold that lacks a label gets only what its rules can take."""
        decision = self.decision.only("scale", "bands", "overrides", "column_wording")
        overrides = [each for each in decision.overrides or () if each.label in rule_set.labels]
        if not rule_set.scale or overrides != (decision.overrides or []):
            kept = [each.model_copy(update={"band": None}) for each in overrides]
            decision = decision.only("column_wording").model_copy(update={"overrides": kept} if kept else {})
        specs = [with_range(_listing(column.spec, self.decision), column) for column in self.columns.values()]
        return apply_decision(towards(rule_set, self.positive), decision, None, specs, self.features)

    def gap_warnings(self) -> list[DataWarning]:
        """Of the training rows that lack what an override needs. Raises InputError unless it says what those get."""
        tested = {name for override in self.decision.overrides or () for name in override.silent_columns}
        columns = with_features([each for each in self.features if each.name in tested], self.columns)
        return check_gaps(self.decision, {name: int(columns[name].missing().sum()) for name in tested})

    def inputs(self, examples: Examples, rows: Indices | None = None) -> Columns:
        """All that a treated rule set reads. `rows` are the positions of `examples`, if they are only some."""
        own = {name: column if rows is None else column.take(rows) for name, column in self.columns.items()}
        return {**own, **examples.by_name}

    def decide(self, rule_set: RuleSet, examples: Examples, rows: Indices | None = None) -> Decisions:
        return predict(rule_set, self.inputs(examples, rows), len(examples))

    def tally(
        self, rule_set: RuleSet, decisions: Decisions, examples: Examples, part: Indices | slice = slice(None)
    ) -> Tally | None:
        """Of a `part` of the rows. None where there is no label of interest, or the rules have no weights."""
        return self._tally(rule_set, decisions, examples, part, None)

    def outline(self, rule_set: RuleSet, examples: Examples, rows: Indices) -> Tally | None:
        """Of a fold's training `rows`, or an even sample of very many. None unless a share could be asked for."""
        if len(examples.labels) != 2 or not rule_set.weighted:
            return None
        rows = rows[:: 1 + len(rows) // _OUTLINED_ROWS]
        sample = examples.take(rows)
        tally = self.tally(rule_set, self.decide(rule_set, sample, rows), sample)
        return tally.outline() if tally else None

    def settle(self, rule_set: RuleSet, examples: Examples, **held_out: Any) -> tuple[RuleSet, Evidence]:
        """The treated rules of all rows with the cut-off too, and their evidence, whose other fields are given."""
        decisions = self.decide(rule_set, examples)
        training = self._tally(rule_set, decisions, examples, slice(None), patterns_of(rule_set, decisions))
        evidence = Evidence(rule_set=rule_set, training=training, **held_out)
        rule_set = apply_decision(rule_set, self.decision.only("cutoff"), evidence)
        return rule_set, evidence.bounded(rule_set)

    def _tally(
        self, rule_set: RuleSet, decisions: Decisions, rows: Examples, part: Indices | slice, patterns: Indices | None
    ) -> Tally | None:
        if self.positive is None or self.positive not in rows.labels or not rule_set.weighted:
            return None
        ids = [each.id for each in self.decision.overrides or rule_set.overrides]
        override = np.array([*(ids.index(each.id) for each in rule_set.overrides), -1])[decisions.overrides]
        odds, wanted = odds_of(rule_set, decisions, self.positive), rows.y == rows.labels.index(self.positive)
        weights = None if rows.weights is None else rows.weights[part]
        return Tally.of(odds[part], wanted[part], weights, override[part], patterns)


def check_training(
    decision: Decision,
    target: str,
    labels: Sequence[str],
    params: Params,
    specs: Mapping[str, Spec],
    features: Sequence[Feature] = (),
    *,
    held_out: bool,
    positive: str | None,
) -> list[str]:
    """Refuses what can be refused without the rows, and names the columns that the overrides need."""
    weighted = "costs" in type(params).model_fields
    check_decision(decision, target, labels, features, weighted=weighted)
    check_worded(decision, [*specs, *(feature.name for feature in features)])
    if decision.cutoff and getattr(params, "costs", None):
        raise InputError("A cut-off and costs are two ways to say one thing. Give one of them.", field="cutoff")
    if decision.scale and getattr(params, "max_points", None):
        raise InputError("A model is on a lender's scale or is a checklist, not both. Ask for one.", field="scale")
    if decision.cutoff and decision.cutoff.needs_held_out_rows and not held_out:
        fact = f"A {decision.cutoff.kind} is solved on held-out rows, and none are held out. Ask for a share instead."
        raise InputError(fact, field=f"cutoff.{decision.cutoff.kind}")
    for override in decision.overrides or ():
        if _LEARNED_ID.fullmatch(override.id):
            raise InputError(f"The id {override.id!r} is kept for a rule. Take one such as 'k1'.", field="overrides")
    if not decision.model_fields_set:
        return []
    needed = list(dict.fromkeys(_inputs(decision, features)))
    for name in needed:
        if name not in specs:
            raise InputError(no_such_column(name, list(specs)).fact, field="overrides")
    policy = "weighted" if weighted else "majority"
    empty = RuleSet(policy=policy, target=target, labels=tuple(labels), positive=positive, columns=(), rules=())
    own, known = [_listing(specs[name], decision) for name in needed], ["scale", "bands", "overrides"]
    # What a checklist's score stands for is known only once it is trained.
    if not (getattr(params, "max_points", None) and any(band.score is not None for band in decision.bands or ())):
        known += ["cutoff"] if decision.cutoff and not decision.cutoff.is_solved else []
        empty = empty.replace(costs=costs) if isinstance(costs := getattr(params, "costs", None), dict) else empty
    apply_decision(empty, decision.only(*known), None, own, features)
    return needed


def check_gaps(decision: Decision, gaps: Mapping[str, int]) -> list[DataWarning]:
    """`gaps` has the missing rows of each column or feature. Raises InputError for an override that must choose."""
    warnings = []
    for override in decision.overrides or ():
        for name in filter(gaps.get, override.silent_columns if override.missing == "refuse" else ()):
            fact = f"The override {override.id} tests {name!r}, which is missing in {gaps[name]:,} of the rows."
            if "missing" not in override.model_fields_set:
                choices = "'refuse' (they get no answer), 'match' (the condition holds) or 'pass' (it does not)"
                raise InputError(
                    f"{fact} Say what such records get: set its 'missing' to {choices}.", field="overrides"
                )
            fact += " The model refuses such a record. The figures count those rows as if the override did not match."
            warnings.append(DataWarning.of("refused_rows", fact, column=name, rows=gaps[name]))
    return warnings


def outline(profile: Profile) -> dict[str, Spec]:
    """Each column's type and values, for `check_training`."""

    def spec(column: ColumnProfile) -> Spec:
        if column.type == "number":
            return NumberSpec(name=column.name)
        if column.type == "date" and not column.date_fault:
            return DateSpec(name=column.name)
        return CategorySpec(name=column.name, values=tuple(column.labels or ()))

    return {column.name: spec(column) for column in profile.columns}


def _inputs(decision: Decision, features: Sequence[Feature]) -> Iterator[str]:
    made_of = {feature.name: feature.of for feature in features}
    for override in decision.overrides or ():
        for condition in override.conditions:
            yield from made_of.get(condition.column, (condition.column,))


def _listing(spec: Spec, decision: Decision) -> Spec:
    """Of very many values, such as customers' ids, a model keeps only those that its overrides name."""
    if not isinstance(spec, CategorySpec) or 0 < len(spec.values) <= MAX_LISTED_LABELS:
        return spec
    tests = (condition for override in decision.overrides or () for condition in override.conditions)
    named = (
        value for test in tests if test.column == spec.name and isinstance(test, Membership) for value in test.value
    )
    values = tuple(dict.fromkeys(named))
    spellings = {text: value for text, value in spec.spellings.items() if value in values and text not in values}
    return spec.model_copy(update={"values": values, "spellings": spellings})
