"""Refuses, from a dataset's profile alone, a file that could not be scored. The file readers are not imported."""

from evorules.errors import InputError
from evorules.rules.rule_set import RuleSet
from evorules.tables.profile import Profile, no_such_column


def check_scoring(rule_set: RuleSet, profile: Profile) -> None:
    """Raises an InputError that names the columns which the rules use and the dataset lacks."""
    names = [column.name for column in profile.columns]
    present = set(names)
    if absent := [spec.name for spec in rule_set.used_columns if spec.name not in present]:
        listed = ", ".join(map(repr, absent[:20])) + (f" and {len(absent) - 20:,} more" if len(absent) > 20 else "")
        raise InputError(f"The rules use {listed}. {no_such_column(absent[0], names)}")
