"""What only a file can get wrong or need a word about. A data frame's columns come with their types."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from evorules.errors import InputError
from evorules.remedies import Remedy
from evorules.rules.rule_set import RuleSet
from evorules.scoring.checks import scale_warnings
from evorules.tables.profile.left_out import LEFT_OUT_CODES, as_group, left_out_warning, never_repeats
from evorules.tables.profile.schema import ColumnProfile, Profile
from evorules.tables.values.columns import NumberSpec
from evorules.training.roles import named_roles
from evorules.training.spec import Parent, TrainingSpec
from evorules.training.target import label_warnings
from evorules.warnings import DataWarning


def file_warnings(
    spec: TrainingSpec,
    profile: Profile,
    labels: Mapping[str, int],
    columns: Sequence[str],
    group: str | None,
    parent: Parent | None,
) -> list[DataWarning]:
    """Returns the file's warnings that hold for this training, and those about its target and its included `columns`.

    Raises InputError if a column mixes units, or has percentages on another scale than the parent's.
    """
    named = {*named_roles(spec, profile), *spec.include, *({*spec.exclude, *spec.protected} - {group})}
    used = set(columns)
    for warning in profile.warnings:
        if warning.code == "mixed_units" and warning.column in used - set(spec.include):
            remedies = (Remedy("To leave it out", "exclude"), Remedy("To take the numbers as they are", "include"))
            raise InputError(warning.fact, *(replace(each, column=warning.column) for each in remedies))
    texts = [each for each in profile.columns if each.name in used and each.left_out and each.type != "number"]
    return [
        *_dataset_warnings(profile, named, group),
        *label_warnings(profile.column(spec.target), {} if spec.count else labels),
        *(_unusable(column) for column in texts if never_repeats(column, profile.rows)),
        *(_percent_warnings(parent.rule_set, profile) if parent else ()),
    ]


def _dataset_warnings(profile: Profile, named: set[str], group: str | None) -> Iterator[DataWarning]:
    """What a dataset says of a column that is left out by default need not hold for this job."""
    for warning in profile.warnings:
        if warning.code in LEFT_OUT_CODES and warning.column in named:
            continue
        if warning.code == "repeated_identifier" and warning.column:
            plain = left_out_warning(warning.column, "group")
            yield as_group(plain) if warning.column == group else plain.with_fact(f"{plain.fact} It is not the group.")
        else:
            yield warning


def _unusable(column: ColumnProfile) -> DataWarning:
    message = (
        f"{column.name!r} is included as a category, but its values hardly repeat, so rules can only test whether it"
        " is missing. Derive a column that can be used, such as an age in days or a keyword flag."
    )
    return DataWarning(code="unusable_column", column=column.name, message=message)


def _percent_warnings(start: RuleSet, profile: Profile) -> list[DataWarning]:
    """Returns the warnings about percentages, and raises InputError if the start read them on another scale.

    Training reads a column as the table has it, so one of the start's thresholds would be a hundred times off.
    """
    percents = {column.name: column.percent for column in profile.columns}
    for spec in start.used_columns:
        if isinstance(spec, NumberSpec) and {spec.percent, percents.get(spec.name)} == {"whole", "fraction"}:
            then, now = (12, 0.12) if spec.percent == "whole" else (0.12, 12)
            fact = f"In {spec.name!r}, 12% was {then} to the start, and is {now} here. Use the same kind of file."
            raise InputError(fact, field="start_from")
    return [warning for warning in scale_warnings(start, profile) if warning.code == "percent"]
