"""A model's front: the best rule set at each of several sizes, from which a user may choose another."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from pydantic import Field

from evorules.decisions.applying import apply_decision, towards
from evorules.errors import InputError
from evorules.evaluation.estimates import Figure, ReportPart
from evorules.evaluation.measures import Effects, Measures, scores
from evorules.methods.method import Front
from evorules.rules.rule_set import RuleSet
from evorules.rules.text import feature_text, listing
from evorules.training.spec import TrainingSpec


class FrontEntry(ReportPart):
    """The best rule set of one size."""

    size: int = Field(description="Its conditions. An interval or steps are two, and a feature is one more.")
    columns: int = Field(description="How many of the table's columns it reads.")
    rules: int
    auc: Figure | None = Field(description="Of the rule sets of like size in the same folds. Null without a test.")
    text: str
    params: dict[str, Any] = Field(description="Training with these gives exactly its rules.")
    chosen: bool = Field(description="Whether it is this model.")


def front_entries(
    front: Front | None,
    spec: TrainingSpec,
    folds: Sequence[tuple[Front, Mapping[int, Measures]]] = (),
    positive: int | None = None,
    effects: Effects | None = None,
) -> list[FrontEntry]:
    """Returns the entries, smallest first. `folds` has each fold's own front, and how each of its sizes did."""
    entries: dict[int, FrontEntry] = {}
    for size, rule_set in front.rule_sets.items() if front else ():
        is_chosen = front is not None and size == front.chosen
        tested = [found[own.chosen if is_chosen else own.nearest(size)] for own, found in folds]
        entry = FrontEntry(
            size=rule_set.size,
            columns=len(rule_set.columns),
            rules=len(rule_set.rules),
            auc=scores(tested, positive, effects).auc if tested else None,
            text=_text(rule_set, spec),
            params=spec.params | {"max_size": size},
            chosen=is_chosen,
        )
        if is_chosen or entry.size not in entries:  # two sets can come to one size as they are written down
            entries[entry.size] = entry
    return sorted(entries.values(), key=lambda entry: entry.size)


def _text(rule_set: RuleSet, spec: TrainingSpec) -> str:
    """Returns the rules on the model's scale. The rest of its decision is worked out when they are trained."""
    rule_set = towards(rule_set, spec.positive)
    if spec.scale:
        with suppress(InputError):  # training them would say why they do not fit it
            rule_set = apply_decision(rule_set, spec.decision.only("scale"))
    return str(replace(listing(rule_set, None), notes=[*map(feature_text, rule_set.features)]))
