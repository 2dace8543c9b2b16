"""`X`, `y` and `sample_weight` as one table, which training reads as it reads a file."""

import math
from collections.abc import Container
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import check_array, column_or_1d

from evorules.arrays import Codes, Floats
from evorules.errors import InputError
from evorules.tables.frames import columns_from
from evorules.tables.profile.left_out import LEFT_OUT
from evorules.tables.profile.roles import text_role
from evorules.tables.profile.schema import MAX_LISTED_LABELS, ColumnProfile, LeftOut, Schema
from evorules.tables.values.columns import CategoryColumn, CategorySpec, Column, DateColumn, NumberColumn, NumberSpec
from evorules.training.roles import LARGEST_WEIGHT
from evorules.warnings import DataWarning


class FrameTable:
    """The columns of `X` under their `names`, and those of the labels and the weights under `target` and `weight`."""

    def __init__(self, X: Any, y: Any, sample_weight: Any) -> None:
        self._columns = {column.spec.name: column for column in columns_from(X, dates=True)}
        self.names = list(self._columns)
        self.classes, codes = _encode_labels(y)
        if len(codes) != X.shape[0]:
            raise InputError(f"X has {X.shape[0]:,} rows and y has {len(codes):,}: inconsistent numbers of samples.")
        labels = tuple(map(str, self.classes))
        self._label_of = dict(zip(self.classes.tolist(), labels, strict=True))
        profiles = [_profile(column) for column in self._columns.values()]

        self.target = _unused(
            name if isinstance(name := getattr(y, "name", None), str) and name else "y", self._columns
        )
        self._columns[self.target] = CategoryColumn(
            CategorySpec.model_construct(name=self.target, values=labels), codes
        )
        counts = dict(
            sorted(zip(labels, np.bincount(codes).tolist(), strict=True), key=lambda pair: (-pair[1], pair[0]))
        )
        profiles.append(
            ColumnProfile(name=self.target, type="category", missing=0, distinct=len(labels), labels=counts)
        )

        self.weight = None
        if (weights := _check_weights(sample_weight, len(codes))) is not None:
            self.weight = _unused("sample_weight", self._columns)
            self._columns[self.weight] = column = NumberColumn(NumberSpec(name=self.weight), weights)
            profiles.append(_profile(column).model_copy(update={"min": weights.min(), "max": weights.max()}))
        self.schema = Schema(rows=len(codes), columns=tuple(profiles))

    def warnings(self) -> list[DataWarning]:
        """Returns a warning for each column of text that a job would leave out."""
        found = []
        for column in map(self._columns.__getitem__, self.names):
            if isinstance(column, CategoryColumn) and (why := _not_a_category(column)):
                code, reason = LEFT_OUT[why]
                fact = f"{column.spec.name!r} {reason}, but is taken for a category. Drop it, unless it is one."
                found.append(DataWarning.of(code, fact, column=column.spec.name))
        return found

    def label(self, value: Any) -> str:
        """Returns a value of `y` as the text that rules and requests name it by."""
        return self._label_of.get(value, str(value))

    def column(self, name: str) -> Column:
        return cast(Column, self._columns[name])

    def labels(self, name: str) -> CategoryColumn:
        return cast(CategoryColumn, self._columns[name])

    def dates(self, name: str) -> DateColumn | None:
        return column if isinstance(column := self._columns[name], DateColumn) else None


def _profile(column: Column | DateColumn) -> ColumnProfile:
    """Returns what a request is checked against. Only a category's values are counted."""
    spec, counts = column.spec, None
    if isinstance(column, CategoryColumn) and len(values := column.spec.values) <= MAX_LISTED_LABELS:
        counts = dict(
            zip(values, np.bincount(column.codes[column.codes >= 0], None, len(values)).tolist(), strict=True)
        )
    return ColumnProfile(
        name=spec.name,
        type=spec.type,
        missing=np.count_nonzero(column.missing()),
        distinct=len(counts or ()),
        left_out="date" if spec.type == "date" else None,
        labels=counts,
    )


def _not_a_category(column: CategoryColumn) -> LeftOut | None:
    values = column.spec.values
    sample = values[:: 1 + len(values) // 60]
    return text_role(column.spec.name, sample, len(values), int(np.count_nonzero(column.codes >= 0)))


def _unused(name: str, taken: Container[str]) -> str:
    while name in taken:
        name += "_"
    return name


def as_table(X: Any) -> Any:
    """Returns a data frame as it is, and anything else as a two-dimensional array."""
    if hasattr(X, "columns") and all(X.shape):
        return X
    if isinstance(X, list | tuple):
        X = np.array(X, object)  # or NumPy would make text of the numbers in mixed rows
    return check_array(X, dtype=None, ensure_all_finite=False, input_name="X")


def _encode_labels(y: Any) -> tuple[NDArray[Any], Codes]:
    """Returns the sorted values of `y`, and each row's position among them."""
    if hasattr(y, "factorize") and y.dtype.kind == "O":  # pandas can code its text without a string for each row
        positions, seen = y.factorize(use_na_sentinel=False)
        classes, codes = _encode_labels(np.asarray(seen))
        return classes, codes[positions]
    if hasattr(y, "isna") and not np.any(y.isna()):
        y = y.to_numpy()  # scikit-learn would make floats of pandas' nullable integers and booleans
    values = column_or_1d(y, warn=True)
    if values.dtype == object:  # hashing the rows is much quicker than sorting them
        cells = values.tolist()
        distinct = set(cells)
        _check_labels(distinct)
        position = {value: at for at, value in enumerate(sorted(distinct))}
        return np.array(list(position), object), np.fromiter(map(position.__getitem__, cells), np.int32)
    classes, positions = np.unique(values, return_inverse=True)
    _check_labels(set(classes.tolist()))
    return classes, positions.astype(np.int32)


def _check_labels(labels: set[Any]) -> None:
    numbers = [label for label in labels if not isinstance(label, str)]
    if any(label is None or str(label) in ("nan", "inf", "-inf", "<NA>", "NaT") for label in numbers):
        raise InputError("Input y contains NaN, infinity or another missing label. Leave those rows out.")
    if any(isinstance(label, float) and not label.is_integer() for label in numbers):
        raise InputError("Unknown label type: y is continuous, like a measurement. Group its numbers into classes.")
    if 0 < len(numbers) < len(labels):
        raise InputError("Unknown label type: y mixes text with other values. Give it one type.")
    if len(labels) == 1:
        raise InputError(f"y has only one class, {next(iter(labels))!r}, so there is nothing to tell apart.")


def _check_weights(sample_weight: Any, rows: int) -> Floats | None:
    if sample_weight is None:
        return None
    weights: Floats = check_array(sample_weight, ensure_2d=False, dtype=np.float64, input_name="sample_weight")
    if weights.shape != (rows,):
        raise InputError(f"sample_weight has the shape {weights.shape}, but X has {rows:,} rows.")
    if weights.min() < 0 or not weights.any():
        raise InputError("sample_weight must not be negative, and not all weights may be zero.")
    # Only their ratios count, and a power of two keeps those exact.
    return weights if weights.max() <= LARGEST_WEIGHT else np.ldexp(weights, -math.frexp(weights.max())[1])
