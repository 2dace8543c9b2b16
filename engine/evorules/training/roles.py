"""Checks the roles that a request gives to a table's columns, and finds the columns that are left for the rules."""

from dataclasses import dataclass

from evorules.errors import InputError
from evorules.remedies import Remedy
from evorules.tables.labels import listed
from evorules.tables.profile.left_out import choose_group
from evorules.tables.profile.schema import Schema, no_such_column
from evorules.training.request import TrainingOptions

LARGEST_WEIGHT = 1e15


@dataclass(frozen=True)
class ColumnRoles:
    """What each column of one table is used for."""

    types: dict[str, str]
    """`number` or `category` for each column that a rule may test, and `date` for each that a feature may use."""
    barred: dict[str, str]
    """For every other column, why not, as the end of a sentence."""
    group: str | None
    """The named group, or else an identifier that repeats."""


def column_roles(options: TrainingOptions, schema: Schema) -> ColumnRoles:
    """Raises an InputError that names the field at fault."""
    roles = named_roles(options, schema)
    for check in (_check_protected, _check_weight, _check_evaluation, _check_choice):
        check(options, schema)
    group, include = _group(options, schema), set(options.include)
    barred = {column.name: "is left out unless it is included" for column in schema.columns if column.left_out}
    barred |= dict.fromkeys(options.exclude, "is excluded") | dict.fromkeys(options.protected, "is protected")
    barred |= {name: f"is the {role.replace('evaluation.column', 'time')}" for name, role in roles.items()}
    dates = _usable_dates(options, schema, group)
    types: dict[str, str] = {
        column.name: "number" if column.type == "number" else "category"
        for column in schema.columns
        if (column.name in include or column.name not in barred) and column.name not in dates
    }
    types |= dict.fromkeys(dates, "date")
    return ColumnRoles(types, {name: why for name, why in barred.items() if name not in types}, group)


def named_roles(options: TrainingOptions, schema: Schema) -> dict[str, str]:
    """Returns, by column, the field that gives it a job other than being trained on."""
    named = {"target": options.target, "weight": options.weight, "count": options.count, "group": options.group}
    roles: dict[str, str] = {}
    for field, name in (named | {"evaluation.column": options.time_column}).items():
        if name is None:
            continue
        _check_exist(field, [name], schema)
        if name in roles and (roles[name], field) != ("group", "evaluation.column"):
            raise InputError(f"{name!r} is already the {roles[name]}. Choose another column.", field=field)
        roles.setdefault(name, field)
    return roles


def nothing_left(options: TrainingOptions, schema: Schema) -> InputError:
    """Returns the error for a request that leaves the rules no column."""
    roles = named_roles(options, schema)
    left_out = [column.name for column in schema.columns if column.left_out and column.name not in roles]
    fact = f"No column is left to learn {options.target!r} from."
    if left_out:
        return InputError(f"{fact} Left out by default: {listed(left_out)}.", Remedy("To keep one", "include"))
    return InputError(f"{fact} Add one.")


def _check_exist(field: str, names: list[str], schema: Schema) -> None:
    known = dict.fromkeys(column.name for column in schema.columns)
    for name in names:
        if name not in known:
            raise InputError(no_such_column(name, list(known)).fact, field=field)


def _check_protected(options: TrainingOptions, schema: Schema) -> None:
    _check_exist("protected", options.protected, schema)
    if options.target in options.protected:
        raise InputError(f"The target {options.target!r} cannot be protected. Choose another.", field="protected")
    if both := sorted(set(options.protected) & set(options.include)):
        raise InputError(f"A column cannot be both included and protected: {listed(both)}.", field="include")
    if options.favourable is not None and not options.protected:
        raise InputError("It is for the fairness of protected columns, and none is named.", field="favourable")


def _check_weight(options: TrainingOptions, schema: Schema) -> None:
    """Checks the column of weights, and that of counts."""
    for field, name in {"weight": options.weight, "count": options.count}.items():
        if name is None:
            continue
        column = schema.column(name)
        if column.type != "number" or column.min is None or column.max is None:
            raise InputError(f"{name!r} does not hold numbers. Choose a number column.", field=field)
        if column.min < 0 or not 0 < column.max <= LARGEST_WEIGHT:
            raise InputError(
                f"{name!r} runs from {column.min:g} to {column.max:g}. {field.capitalize()}s must not be negative or"
                f" above {LARGEST_WEIGHT:g}, and not all 0.",
                field=field,
            )
        if column.missing > schema.column(options.target).missing:
            fact = f"{name!r} is missing in {column.missing:,} of the rows."
            raise InputError(f"{fact} Give every row a {field}, and 0 to leave one out.", field=field)
        if field == "count" and not column.whole:
            raise InputError(f"{name!r} has fractions, so it counts no rows. Name it as the weight.", field=field)


def _check_evaluation(options: TrainingOptions, schema: Schema) -> None:
    if options.baselines and options.evaluation.kind == "none":
        raise InputError("Baselines are measured on test rows, and this job has no evaluation.", field="baselines")
    if options.group is not None and schema.column(options.group).distinct < 2:
        raise InputError(f"{options.group!r} has fewer than two values, so no group could be held out.", field="group")
    if options.time_column is not None:
        column = schema.column(options.time_column)
        if fault := column.time_fault:
            raise InputError(fault.fact, *fault.remedies, field="evaluation.column")
        if column.distinct < 2:
            raise InputError(
                f"{column.name!r} has fewer than two values, so no row is the latest.", field="evaluation.column"
            )


def _check_choice(options: TrainingOptions, schema: Schema) -> None:
    _check_exist("exclude", options.exclude, schema)
    _check_exist("include", options.include, schema)
    if both := sorted(set(options.exclude) & set(options.include)):
        raise InputError(f"A column cannot be both included and excluded: {listed(both)}.", field="include")
    if options.target in options.include:
        raise InputError(f"The target {options.target!r} cannot predict itself. Remove it.", field="include")


def _usable_dates(options: TrainingOptions, schema: Schema, group: str | None) -> list[str]:
    """An included date is a category, unless a listed feature needs it. The column of a time split may be used."""
    asked = (
        {name for feature in options.features for name in feature.of} if isinstance(options.features, list) else set()
    )
    barred = {
        options.target,
        options.weight,
        options.count,
        group,
        *options.exclude,
        *options.protected,
        *(set(options.include) - asked),
    }
    dates = (column for column in schema.columns if column.type == "date" and not column.date_fault)
    return [column.name for column in dates if column.name not in barred and column.left_out != "logged"]


def _group(options: TrainingOptions, schema: Schema) -> str | None:
    """Returns the named group, or else an identifier that repeats.

    A time split takes none by itself, since a model in use meets its old customers again too.
    """
    if options.group is not None or options.evaluation.kind in ("time", "none"):
        return options.group

    taken = {options.target, options.weight, options.count, *options.include}
    return choose_group((column for column in schema.columns if column.name not in taken), schema.rows)
