"""The spec of a column, from what is known of it. Files, frames and the editor all come here.

Only a category's spec needs the cells, to merge their spellings: `values/categories.py` builds it with `markers_of`.
"""

from evorules.errors import InputError
from evorules.tables.options import ReadOptions
from evorules.tables.profile.schema import ColumnProfile, Profile, Schema
from evorules.tables.values.columns import CategorySpec, DateSpec, NumberSpec, Spec
from evorules.tables.values.scalars import category_key, loose_key

NO_CATEGORY = ("?",)
"""What is missing among categories, beside an empty cell, unless a file shows more."""
_GUESS = ReadOptions()


def number_spec(column: ColumnProfile, options: ReadOptions = _GUESS) -> NumberSpec:
    return NumberSpec(
        name=column.name,
        decimal=column.decimal or ".",
        thousands=column.thousands,
        percent=column.percent,
        binary=bool(column.whole) and column.min in (0, 1) and column.max in (0, 1),
        currency=column.currency,
        bounds=bool(column.bounds),
        missing_markers=options.missing or (),
        had_missing=column.missing > 0,
    )


def date_spec(column: ColumnProfile, options: ReadOptions) -> DateSpec:
    """Returns how a date column is read. The column must have no `date_fault`."""
    return DateSpec(
        name=column.name,
        order=column.date_order,
        zone=column.date_zone,
        unit=column.date_unit,
        last_year=column.last_year,
        missing_markers=options.missing or (),
        had_missing=column.missing > 0,
    )


def listed_spec(column: ColumnProfile, in_file: tuple[str, ...], options: ReadOptions) -> CategorySpec:
    """Reads as training's spec would, for a column whose profile lists its values."""
    values = tuple(column.labels or ())
    kept_apart = len({loose_key(category_key(value, False)) for value in values}) < len(values)
    return CategorySpec(
        name=column.name,
        values=values,
        case_sensitive=bool(options.case_sensitive) or kept_apart,
        missing_markers=markers_of(column, in_file, options),
        had_missing=column.missing > 0,
    )


def listed_specs(schema: Schema) -> dict[str, Spec]:
    """Returns each column's type and values, which is enough to check a rule. Too many values are given as none."""

    def spec(column: ColumnProfile) -> Spec:
        if column.type == "number":
            return NumberSpec(name=column.name)
        if column.type == "date" and not column.date_fault:
            return DateSpec(name=column.name)
        return CategorySpec(name=column.name, values=tuple(column.labels or ()))

    return {column.name: spec(column) for column in schema.columns}


def profiled_specs(profile: Profile, options: ReadOptions) -> dict[str, Spec]:
    """Returns the specs for columns that are added to a model by hand, with the fills and ranges that a profile tells.

    A category with more values than a profile lists has none.
    """
    return {
        column.name: _profiled_spec(column, profile, options)
        for column in profile.columns
        if not (column.type == "date" and column.date_fault)
    }


def _profiled_spec(column: ColumnProfile, profile: Profile, options: ReadOptions) -> Spec:
    if column.type == "date":
        return date_spec(column, options)
    spec: Spec
    if column.type == "number":
        extent = None if column.min is None else (column.min, column.max)
        spec = number_spec(column, options).model_copy(update={"fill": column.median, "range": extent})
    else:
        spec = listed_spec(column, profile.reading.missing, options)
        spec = spec.model_copy(update={"fill": next(iter(spec.values), None)})
    has_gaps = column.missing >= enough_rows(profile.rows)
    return spec.model_copy(update={"fill": None} if has_gaps else {"had_missing": False})


def enough_rows(rows: int) -> int:
    """How many of a table's rows must lack a value for a method to learn from that."""
    return min(max(rows // 50, 3), 5)


def markers_of(column: ColumnProfile, in_file: tuple[str, ...], options: ReadOptions) -> tuple[str, ...]:
    """What is missing where the column is read as categories. `in_file` is `Reading.missing`."""
    if column.type in ("number", "date"):
        return tuple(dict.fromkeys((*column.missing_markers, *(options.missing or NO_CATEGORY))))
    return tuple(text for text in in_file if text not in column.kept_markers)


def unknown_scale(name: str) -> InputError:
    return InputError(
        f"{name!r} has percentages here, but had plain numbers in training, so it cannot be told whether 12% is 12 or"
        " 0.12 to the model. Write them as plain numbers, on the scale of training."
    )


def fractions_for_percentages(name: str) -> InputError:
    return InputError(
        f"{name!r} had percentages in training, where 12% was 12, and has plain numbers of at most 1 here. Their scale"
        " cannot be told. Write them as percentages, such as 12%."
    )
