"""What a rule set may lack of its training rows: fills for missing values, and the means that measure its reasons."""

from collections.abc import Iterable

from evorules.rules.conditions import by_column, speaks_of_missing
from evorules.rules.definition import Definition, Rule
from evorules.rules.features import Feature
from evorules.tables.values.columns import DateSpec


def tested_for_missing(rules: Iterable[Rule], features: Iterable[Feature]) -> set[str]:
    """The columns and features that must get no fill, because a rule says what a missing value does there.

    The inputs of such a feature are among them, since with fills it would no longer be missing.
    """
    names = {each.column for rule in rules for each in rule.conditions if speaks_of_missing(each)}
    return names.union(*(feature.of for feature in features if feature.name in names))


def fillable(rule_set: Definition) -> list[str]:
    """The columns and then the features that the rules read, and in which they leave a missing value to chance."""
    plain = rule_set.model_copy(update={"overrides": ()})
    spoken_for = tested_for_missing(rule_set.rules, rule_set.features)
    read = (*plain.used_columns, *plain.used_features)
    return [each.name for each in read if not isinstance(each, DateSpec) and each.name not in spoken_for]


def unfilled(rule_set: Definition) -> list[str]:
    """The fillable columns, and features of dates, that training seldom or never lacked and that have no fill."""
    whole = {spec.name: spec for spec in rule_set.columns if not spec.had_missing}
    of_dates = {
        feature.name
        for feature in rule_set.features
        if all(isinstance(whole.get(name), DateSpec) for name in feature.of)
    }
    fills = rule_set.fills
    return [name for name in fillable(rule_set) if (name in whole or name in of_dates) and name not in fills]


def has_means(rule_set: Definition) -> bool:
    """Whether `means` covers every rule's conditions on each of its columns."""
    known = {mean.conditions for mean in rule_set.means}
    return all(own in known for rule in rule_set.rules for own in by_column(rule.conditions).values())
