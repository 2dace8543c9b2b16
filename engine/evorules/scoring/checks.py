"""What a dataset's profile alone tells of scoring it. The file readers are not imported."""

from collections.abc import Iterable

from evorules.errors import InputError
from evorules.rules.rule_set import RuleSet
from evorules.tables.profile.schema import ColumnProfile, Profile, no_such_column
from evorules.tables.values.columns import NumberSpec
from evorules.warnings import DataWarning


def check_scoring(rule_set: RuleSet, profile: Profile) -> None:
    """Raises an InputError that names the columns which the rules use and the dataset lacks."""
    names = [column.name for column in profile.columns]
    present = set(names)
    if absent := [spec.name for spec in rule_set.used_columns if spec.name not in present]:
        listed = ", ".join(map(repr, absent[:20])) + (f" and {len(absent) - 20:,} more" if len(absent) > 20 else "")
        raise InputError(f"The rules use {listed}. {no_such_column(absent[0], names)}")


def scale_doubts(rule_set: RuleSet, profile: Profile, of_model: Iterable[DataWarning]) -> list[DataWarning]:
    """Warns where the numbers that the rules test may be a hundred or a thousand times off, which fails no row."""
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
    trained, here = ({w.column for w in warnings if w.code == "percent"} for warnings in (of_model, profile.warnings))
    for name in specs:
        if name in trained - here:
            message = f"{name!r} had percent signs in training, and has none here. The rules take 12% as 12, so 0.12,"
            message += " which is how a workbook stores it, gives wrong predictions. Check the scale."
        elif name in here - trained:
            message = f"{name!r} has percent signs here, and 12% was read as 12. If the model knows it as 0.12, as it"
            message += " would from a workbook, the predictions are wrong. Check the scale."
        else:
            continue
        doubts.append(DataWarning(code="percent", column=name, message=message))
    return doubts


def _guess_stands(spec: NumberSpec, column: ColumnProfile) -> bool:
    """False where the model's own way of writing numbers settles what the file leaves open."""
    return spec.thousands is None and (spec.decimal == "." or (column.decimal, column.thousands) == (".", None))
