"""A request's decision as training applies it. Each fold's rules get it too, so the evaluation is of that model."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TypeVar

from evorules.decisions.applying import apply_decision, check_decision, check_worded, towards
from evorules.decisions.request import Decision
from evorules.errors import InputError
from evorules.methods.method import Constraints
from evorules.methods.registry import declared
from evorules.rules.conditions import Membership
from evorules.rules.definition import Override
from evorules.rules.features import Feature
from evorules.rules.rule_set import RuleSet
from evorules.rules.spelling import spelled
from evorules.scoring.features import Columns, with_features
from evorules.scoring.typical import with_range
from evorules.tables.profile.schema import MAX_LISTED_LABELS, Schema, no_such_column
from evorules.tables.specs import listed_specs
from evorules.tables.values.columns import CategorySpec, Spec
from evorules.training.spec import Parent, TrainingSpec
from evorules.warnings import DataWarning

_LEARNED_ID = re.compile(r"r\d+")
AnySpec = TypeVar("AnySpec", bound=Spec)


@dataclass(frozen=True, eq=False)
class DecisionPolicy:
    """The label of interest and the decision that learned rules are given."""

    decision: Decision
    positive: str | None
    features: Sequence[Feature] = ()
    """Those that an override may test."""
    inherited: Sequence[Override] = ()
    """The parent's overrides. A knock-out must outlast a table in which no row has the category that it names."""

    @property
    def columns(self) -> list[str]:
        """The names of the columns that the overrides need."""
        made_of = {feature.name: feature.of for feature in self.features}
        tested = (condition.column for override in self.decision.overrides or () for condition in override.conditions)
        return list(dict.fromkeys(name for own in tested for name in made_of.get(own, (own,))))

    def apply(self, rule_set: RuleSet, columns: Columns) -> RuleSet:
        """Returns the rules with all of the decision but its cut-off, which is solved on the scores that they give.

        The rules of a fold that lacks a label get only what they can take.
        """
        decision = self.decision.only("scale", "bands", "overrides", "column_wording")
        overrides = [each for each in decision.overrides or () if each.label in rule_set.labels]
        if not rule_set.scale or overrides != (decision.overrides or []):
            kept = [each.model_copy(update={"band": None}) for each in overrides]
            decision = decision.only("column_wording").model_copy(update={"overrides": kept} if kept else {})
        specs = [with_range(self.spec_for_model(columns[name].spec), columns[name]) for name in self.columns]
        return apply_decision(towards(rule_set, self.positive), decision, None, specs, self.features)

    def gap_warnings(self, columns: Columns) -> list[DataWarning]:
        """Warns of the rows that lack what an override needs. Raises InputError unless it says what those get."""
        tested = {name for override in self.decision.overrides or () for name in override.silent_columns}
        columns = with_features([each for each in self.features if each.name in tested], columns)
        return _gap_warnings(self.decision, {name: int(columns[name].missing().sum()) for name in tested})

    def widened(self, spec: AnySpec) -> AnySpec:
        """Returns a category's spec with the values that only the parent's overrides name."""
        if not isinstance(spec, CategorySpec) or not spec.values:
            return spec
        tests = (condition for override in self.inherited for condition in override.conditions)
        lacked = (value for condition in tests for value in spelled(condition, {spec.name: spec})[1])
        return spec.model_copy(update={"values": tuple(dict.fromkeys((*spec.values, *lacked)))})

    def spec_for_model(self, spec: Spec) -> Spec:
        """Returns the spec that a model keeps.

        Of very many values, such as ids, it has only those that overrides name.
        """
        if not isinstance(spec, CategorySpec) or 0 < len(spec.values) <= MAX_LISTED_LABELS:
            return spec
        tests = (condition for override in self.decision.overrides or () for condition in override.conditions)
        lists = (test.value for test in tests if test.column == spec.name and isinstance(test, Membership))
        values = tuple(dict.fromkeys(value for own in lists for value in own))
        spellings = {text: value for text, value in spec.spellings.items() if value in values and text not in values}
        return spec.model_copy(update={"values": values, "spellings": spellings})


def plan_policy(
    spec: TrainingSpec, schema: Schema, constraints: Constraints, features: Sequence[Feature], parent: Parent | None
) -> DecisionPolicy:
    """Returns the spec's policy. Raises an InputError for all that can be refused without the rows."""
    decision, labels = spec.decision, tuple(schema.column(spec.target).labels or ())
    policy = DecisionPolicy(decision, spec.positive, features, parent.rule_set.overrides if parent else ())
    if not decision.model_fields_set:
        return policy
    specs, weighted = listed_specs(schema), declared(spec.method).weighted
    check_decision(decision, spec.target, labels, features, weighted=weighted)
    check_worded(decision, [*specs, *(feature.name for feature in features)])
    _check_options(spec, constraints)
    for name in policy.columns:
        if name not in specs:
            raise InputError(no_such_column(name, list(specs)).fact, field="overrides")
    # The rest is checked by giving the decision to a model without rules.
    fields = {"target": spec.target, "labels": labels, "positive": spec.positive, "columns": (), "rules": ()}
    empty = RuleSet.model_validate({"policy": "weighted" if weighted else "majority", **fields})
    known = ["scale", "bands", "overrides"]
    # What a checklist's score stands for is known only once it is trained.
    if not (constraints.max_points and any(band.score is not None for band in decision.bands or ())):
        known += ["cutoff"] if decision.cutoff and not decision.cutoff.is_solved else []
        empty = empty.replace(costs=constraints.costs) if isinstance(constraints.costs, Mapping) else empty
    own = [policy.spec_for_model(policy.widened(specs[name])) for name in policy.columns]
    apply_decision(empty, decision.only(*known), None, own, features)
    gaps = {column.name: column.missing for column in schema.columns}
    _gap_warnings(decision, gaps | {each.name: max(gaps.get(name, 0) for name in each.of) for each in features})
    return policy


def _check_options(spec: TrainingSpec, constraints: Constraints) -> None:
    """Refuses a decision that is at odds with the rest of the request."""
    if spec.cutoff and constraints.costs:
        raise InputError("A cut-off and costs are two ways to say one thing. Give one of them.", field="cutoff")
    if spec.scale and constraints.max_points:
        raise InputError("A model is on a lender's scale or is a checklist, not both. Ask for one.", field="scale")
    if spec.cutoff and spec.cutoff.needs_held_out_rows and spec.evaluation.kind == "none":
        fact = f"A {spec.cutoff.kind} is solved on held-out rows, and none are held out. Ask for a share instead."
        raise InputError(fact, field=f"cutoff.{spec.cutoff.kind}")
    for override in spec.overrides or ():
        if _LEARNED_ID.fullmatch(override.id):
            raise InputError(f"The id {override.id!r} is kept for a rule. Take one such as 'k1'.", field="overrides")


def _gap_warnings(decision: Decision, gaps: Mapping[str, int]) -> list[DataWarning]:
    """Warns of rows that an override refuses. Raises InputError if it has not said what such rows get.

    `gaps` has the number of missing rows of each column or feature.
    """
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
