"""What a dataset's profile alone tells of scoring it. The file readers are not imported."""

from collections.abc import Iterable, Sequence

from evorules.errors import InputError
from evorules.rules.rule_set import RuleSet
from evorules.tables.profile.schema import ColumnProfile, Profile, closest_name
from evorules.tables.specs import fractions_for_percentages, unknown_scale
from evorules.tables.values.columns import CategorySpec, NumberSpec
from evorules.warnings import DataWarning

# A column's other warnings tell what training would make of it, and a model reads it by its own spec.
_OF_ANY_READING = ("absent_key", "taken_as_missing", "unnamed_column", "unreadable_column")
_MOST_FRACTION = 5  # Past this, a plain number is likelier 5% than 500%.


def check_scoring(rule_set: RuleSet, profile: Profile, field: str | None = None) -> None:
    """Raises an InputError that names the columns which the rules use and the dataset lacks."""
    used, names = [spec.name for spec in rule_set.used_columns], [column.name for column in profile.columns]
    present = set(names)
    if absent := [name for name in used if name not in present]:
        spare = sorted(present - {*used, rule_set.target})
        listed = ", ".join(map(repr, absent[:20])) + (f" and {len(absent) - 20:,} more" if len(absent) > 20 else "")
        hints = [f" Is {close!r} meant as {name!r}?" for name in absent[:5] if (close := closest_name(name, spare))]
        raise InputError(f"The dataset lacks {listed}, which the rules use.{''.join(hints)}", field=field)


def dataset_warnings(
    rule_sets: Sequence[RuleSet], profile: Profile, also: Iterable[str | None] = ()
) -> list[DataWarning]:
    """Returns the dataset's warnings that concern a job which applies these rules and `also` reads some columns.

    The first rule set's `scale_warnings` are among them.
    """
    specs = {spec.name: spec for rule_set in rule_sets for spec in rule_set.used_columns}
    read = {*specs, *also}

    def holds(warning: DataWarning) -> bool:
        if warning.column is None:
            return warning.code != "duplicate_rows"
        if warning.code == "taken_as_missing" and isinstance(spec := specs.get(warning.column), CategorySpec):
            column = profile.column(spec.name)
            return column.quotes_keep or not set(column.missing_markers) <= set(spec.values)
        return warning.column in read and warning.code in _OF_ANY_READING

    return [*filter(holds, profile.warnings), *scale_warnings(rule_sets[0], profile)]


def scale_warnings(rule_set: RuleSet, profile: Profile) -> list[DataWarning]:
    """Warns where the numbers that the rules test may be a hundred or a thousand times off, which fails no row.

    Raises an InputError where percentages meet plain numbers whose scale cannot be told.
    """
    specs = {spec.name: spec for spec in rule_set.used_columns if isinstance(spec, NumberSpec)}
    warnings = [
        warning
        for warning in profile.warnings
        if warning.column in specs
        and (
            warning.code in ("mixed_decimal_marks", "mixed_units")
            or (
                warning.code == "ambiguous_decimal"
                and _guess_stands(specs[warning.column], profile.column(warning.column))
            )
        )
    ]
    columns = (column for column in profile.columns if column.name in specs and column.type == "number")
    mixed = {warning.column for warning in warnings if warning.code == "mixed_units"}  # Their rows fail one by one.
    for name in filter(None, mixed):
        if specs[name].percent == profile.column(name).percent == "whole":
            raise fractions_for_percentages(name)
    percents = (_percent_warning(specs[column.name], column) for column in columns if column.name not in mixed)
    return [*warnings, *filter(None, percents)]


def _percent_warning(spec: NumberSpec, column: ColumnProfile) -> DataWarning | None:
    name, here = spec.name, column.percent in ("whole", "fraction")
    if here and spec.percent == "unseen":
        raise unknown_scale(name)
    if here and spec.percent is None:
        taken = 12 if column.percent == "whole" else 0.12
        fact = f"{name!r} has percentages, and 12% was read as {taken}. The model does not say what its scale is."
    elif not here and spec.percent in ("whole", "fraction"):
        known, most = 12 if spec.percent == "whole" else 0.12, max(abs(column.min or 0), abs(column.max or 0))
        fact = (
            f"{name!r} had percentages in training, where 12% was {known}, and has plain numbers up to {most:g} here."
        )
        if (most <= 1 and not column.whole) if spec.percent == "whole" else most > _MOST_FRACTION:
            raise InputError(f"{fact} Their scale cannot be told. Write them as percentages, such as 12%.")
        fact += " They were taken to be on that scale."
    else:
        return None
    return DataWarning.of("percent", fact, column=name)


def _guess_stands(spec: NumberSpec, column: ColumnProfile) -> bool:
    """Whether a guess at the file's way of writing numbers still stands, as the model's own way does not settle it."""
    return spec.thousands is None and (spec.decimal == "." or (column.decimal, column.thousands) == (".", None))
