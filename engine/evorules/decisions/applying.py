"""Gives a set of rules a decision. Training, derived models and the estimator all come here."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

from evorules.decisions.request import Decision, LenderScale
from evorules.decisions.solving import solve
from evorules.errors import InputError
from evorules.evaluation.evidence import Evidence
from evorules.rules.definition import Band, Calibration, ColumnWording, Override
from evorules.rules.features import Feature, feature_named, features_named
from evorules.rules.rule_set import RuleSet
from evorules.rules.scale import probability_of, signed_worth
from evorules.rules.spelling import spelled, with_new_values
from evorules.rules.tidying import tidy
from evorules.tables.labels import no_such_label
from evorules.tables.profile.schema import no_such_column
from evorules.tables.values.columns import CategorySpec, Spec

_NEED_A_SCALE = {"cutoff": "A cut-off needs", "scale": "A scale of points needs", "bands": "Bands need"}
_MOST_SHARE_OF_A_GUESS = 0.4


def apply_decision(
    rule_set: RuleSet,
    decision: Decision,
    evidence: Evidence | None = None,
    columns: Iterable[Spec] = (),
    features: Iterable[Feature] = (),
) -> RuleSet:
    """Returns the same rules and coverage with the decision. `columns` and `features` are for the overrides.

    An InputError names the field at fault. The cut-off is solved last, as it depends on the points and the overrides.
    """
    features = tuple(features)
    check_decision(
        decision, rule_set.target, rule_set.labels, (*rule_set.features, *features), weighted=rule_set.weighted
    )
    given, before = decision.model_fields_set, rule_set
    overrides = (decision.overrides or ()) if "overrides" in given else rule_set.overrides
    # Each part is checked against the others as it is added, so those that will change are taken out first.
    if "cutoff" in given:
        rule_set = rule_set.model_copy(update={"costs": None})
    if given & {"bands", "overrides"}:
        rule_set = rule_set.model_copy(update={"overrides": (), "bands": () if "bands" in given else rule_set.bands})
    if given & {"cutoff", "bands"}:
        rule_set = rule_set.model_copy(update={"labels_ignore_bands": False})
    if "scale" in given:
        rule_set = _on_scale(rule_set, decision.scale, evidence)
    if "bands" in given:
        rule_set = _replace(rule_set, "bands", bands=decision.bands or ())
    if given & {"bands", "overrides"}:
        rule_set = _with_overrides(rule_set, overrides, columns, features)
    if "cutoff" in given:
        costs = decision.cutoff and solve(decision.cutoff, rule_set, evidence, before.costs)
        rule_set = _replace(rule_set, "cutoff", costs=costs)
    if "column_wording" in given:
        rule_set = _replace(rule_set, "column_wording", column_wording=_reworded(rule_set, decision.column_wording))
    return rule_set.counted_as(before)


def check_decision(
    decision: Decision, target: str, labels: Sequence[str], features: Iterable[Feature], *, weighted: bool
) -> None:
    """Refuses what can be told to be wrong before there are rules. `features` are those that an override may test."""
    for field, needs in _NEED_A_SCALE.items():
        if getattr(decision, field) and not (weighted and len(labels) == 2):
            has = f"{target!r} has {len(labels)}" if weighted else "these rules vote instead"
            raise InputError(f"{needs} a scorecard (rules with points) for two labels, and {has}.", field=field)
    for label in (decision.cutoff and decision.cutoff.costs) or ():
        if label not in labels:
            raise InputError(no_such_label(label, labels), field="cutoff.costs")
    of_the_target = {target, *(feature.name for feature in features if target in feature.of)}
    for override in decision.overrides or ():
        if any(condition.column in of_the_target for condition in override.conditions):
            fact = f"The override {override.id} tests {target!r}, which is what the model predicts."
            raise InputError(fact, field="overrides")


def check_side(decision: Decision, *, is_toss_up: bool) -> None:
    """Refuses a scale or bands if nobody named the label of interest, and neither label is rare.

    Being the rarer then says nothing, and a wrong guess would turn the scale and the bands upside down.
    """
    if is_toss_up and (decision.scale or decision.bands):
        needs = "A scale needs" if decision.scale else "Bands need"
        fact = f"{needs} to know which label is the risk, and neither is rare: each has over 40% of the rows. Name it."
        raise InputError(fact, field="positive")


def neither_is_rare(weights: Collection[float]) -> bool:
    """Whether there are two labels of these weights, and the rarer has too much to be taken for the one of interest."""
    return len(weights) == 2 and min(weights) > _MOST_SHARE_OF_A_GUESS * sum(weights)


def check_worded(decision: Decision, columns: Collection[str]) -> None:
    """Refuses a wording for what is none of the `columns`, nor a feature of them under its usual name."""
    for name, wording in (decision.column_wording or {}).items():
        if wording and name not in columns and not feature_named(name, columns):
            raise InputError(no_such_column(name, list(columns)).fact, field="column_wording")


def _reworded(rule_set: RuleSet, given: Mapping[str, ColumnWording | None] | None) -> dict[str, ColumnWording]:
    """Returns the columns' wording with the `given` merged in. What is left out is kept, and None removes it."""
    wordings = {} if given is None else dict(rule_set.column_wording)
    for name, wording in (given or {}).items():
        kept = wordings.get(name, ColumnWording())
        wordings[name] = kept.model_copy(update=wording.model_dump(exclude_unset=True)) if wording else ColumnWording()
    return {name: wording for name, wording in wordings.items() if wording.code or wording.reason}


def towards(rule_set: RuleSet, positive: str | None) -> RuleSet:
    """Returns a rule set of the same answers, whose scale rises towards this label, if it is one of its own."""
    if positive not in rule_set.labels or positive == rule_set.positive:
        return rule_set
    fields: dict[str, Any] = {"positive": positive}
    if (calibration := rule_set.calibration) and positive != rule_set.label_of_interest:
        fields |= {
            "base": None,
            "base_points": -(rule_set.base_points or 0),
            "calibration": Calibration(intercept=-calibration.intercept, per_point=calibration.per_point),
            "rules": [rule.model_copy(update={"points": -(rule.points or 0)}) for rule in rule_set.rules],
        }
    return rule_set.replace(**fields).counted_as(rule_set)


def _on_scale(rule_set: RuleSet, wanted: LenderScale | None, evidence: Evidence | None) -> RuleSet:
    """Returns the rule set with points, or without. They come from the weights of training, so it is rounded once."""
    rule_set = rule_set.model_copy(update={"bands": _by_probability(rule_set)})
    if evidence is not None and evidence.rule_set.calibration != rule_set.calibration:
        then = evidence.rule_set
        worths = ({"weight": rule.weight, "points": rule.points} for rule in then.rules)
        rules = [rule.model_copy(update=own) for rule, own in zip(rule_set.rules, worths, strict=True)]
        rule_set = rule_set.replace(
            rules=rules, base=then.base, base_points=then.base_points, calibration=then.calibration
        )
    if (scale := rule_set.scale) is None or (wanted is None and scale.sign > 0):
        return rule_set
    if wanted is None:
        rules = [rule.model_copy(update={"points": None}) for rule in rule_set.rules]
        return rule_set.replace(rules=rules, base_points=None, calibration=None)
    new, per_unit = wanted.calibration, rule_set.calibration.per_point if rule_set.calibration else 1
    exact = [signed_worth(rule, rule_set) * per_unit / new.per_point for rule in rule_set.rules]
    points = [round(own) or (1 if own > 0 else -1) for own in exact]  # a rule without points would be dropped
    try:
        return rule_set.with_points(round((scale.log_odds(scale.start) - new.intercept) / new.per_point), points, new)
    except InputError as error:
        raise InputError(f"These weights do not fit this scale: {error.fact}", field="scale") from None


def _by_probability(rule_set: RuleSet) -> tuple[Band, ...]:
    """Returns the bands with probabilities for starts, as a score would mean another risk on another scale."""
    if not (rule_set.bands and rule_set.scale):
        return rule_set.bands
    first, *later = rule_set.bands
    starts = (min(max(probability_of(odds), 1e-300), 1 - 1e-16) for odds in rule_set.scale.band_log_odds)
    return first, *(
        band if band.score is None else Band(name=band.name, start=start)
        for band, start in zip(later, starts, strict=True)
    )


def _with_overrides(
    rule_set: RuleSet, overrides: Sequence[Override], columns: Iterable[Spec], features: Iterable[Feature]
) -> RuleSet:
    specs = {spec.name: spec for spec in rule_set.columns}
    for spec in columns:
        specs[spec.name] = _widened(specs.get(spec.name, spec), spec)
    tested = dict.fromkeys(condition.column for override in overrides for condition in override.conditions)
    made = list(rule_set.features)
    made += (each for each in features if each.name in tested and each.anew() not in map(Feature.anew, made))
    made += features_named([name for name in tested if all(name != each.name for each in made)], specs)
    known = {*specs, *(feature.name for feature in made)}
    overrides = [
        each.model_copy(update={"conditions": tuple(spelled(condition, specs)[0] for condition in each.conditions)})
        for each in overrides
    ]
    for override in overrides:
        for name in (condition.column for condition in override.conditions if condition.column not in known):
            fact = f"The override {override.id} tests {name!r}, which no rule uses. Describe it in 'columns'."
            raise InputError(fact, field="overrides")
    rule_set = _replace(rule_set, "overrides", overrides=overrides, columns=tuple(specs.values()), features=made)
    try:
        tidied = tidy(rule_set)[0]
    except InputError as error:
        raise InputError(error.fact, field="overrides") from None
    return tidied.model_copy(update={"rules": rule_set.rules})


def _widened(own: Spec, given: Spec) -> Spec:
    """The rules go on reading their columns as they did, but an override may name more categories."""
    if own.type != given.type:
        raise InputError(f"The model reads {own.name!r} as a {own.type}, not as a {given.type}.", field="columns")
    if isinstance(own, CategorySpec) and isinstance(given, CategorySpec):
        return own if own is given else with_new_values(own, given.values)
    return own


def _replace(rule_set: RuleSet, field: str, /, **fields: Any) -> RuleSet:
    try:
        return rule_set.replace(**fields)
    except InputError as error:
        raise InputError(error.fact, field=field) from None
