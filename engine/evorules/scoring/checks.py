"""What a dataset's profile alone tells of scoring it. The file readers are not imported."""

from evorules.errors import InputError
from evorules.rules.rule_set import RuleSet
from evorules.tables.profile.schema import ColumnProfile, Profile, no_such_column
from evorules.tables.specs import unknown_scale
from evorules.tables.values.columns import NumberSpec
from evorules.warnings import DataWarning

_MOST_FRACTION = 5  # Past this, a plain number is likelier 5% than 500%.


def check_scoring(rule_set: RuleSet, profile: Profile) -> None:
    """Raises an InputError that names the columns which the rules use and the dataset lacks."""
    names = [column.name for column in profile.columns]
    present = set(names)
    if absent := [spec.name for spec in rule_set.used_columns if spec.name not in present]:
        listed = ", ".join(map(repr, absent[:20])) + (f" and {len(absent) - 20:,} more" if len(absent) > 20 else "")
        raise InputError(f"The rules use {listed}. {no_such_column(absent[0], names)}")


def scale_doubts(rule_set: RuleSet, profile: Profile) -> list[DataWarning]:
    """Warns where the numbers that the rules test may be a hundred or a thousand times off, which fails no row.

    Raises an InputError where percentages meet plain numbers whose scale cannot be told.
    """
    specs = {spec.name: spec for spec in rule_set.used_columns if isinstance(spec, NumberSpec)}
    doubts = [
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
    mixed = {warning.column for warning in doubts if warning.code == "mixed_units"}  # Their rows fail one by one.
    percents = (_percent_doubt(specs[column.name], column) for column in columns if column.name not in mixed)
    return [*doubts, *filter(None, percents)]


def _percent_doubt(spec: NumberSpec, column: ColumnProfile) -> DataWarning | None:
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
    """False where the model's own way of writing numbers settles what the file leaves open."""
    return spec.thousands is None and (spec.decimal == "." or (column.decimal, column.thousands) == (".", None))
