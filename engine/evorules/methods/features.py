"""The columns as a method sees them: with their few gaps filled, and with the features that were asked for."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

import numpy as np
from scipy.special import chdtrc

from evorules.methods.examples import Examples
from evorules.rules.conditions import thresholds
from evorules.rules.features import Feature, feature_name
from evorules.rules.gaps import tested_for_missing
from evorules.scoring.features import work_out
from evorules.scoring.typical import capped, filled_in
from evorules.tables.values.columns import Column, DateColumn, NumberColumn

_CALENDAR: tuple[Literal["hour", "weekday"], ...] = ("hour", "weekday")
# Lenient, since wrongly skipping a date loses little, and a date that is filled in after the outcome spoils the model.
_GAPS_BY_CHANCE = 0.01


def offered_features(examples: Examples) -> list[Feature]:
    """Returns the features that were asked for, or by default the calendar's, and those of the given rules."""
    asked = _of_the_calendar(examples) if examples.features == "auto" else examples.features
    return list({feature.name: feature for feature in (*asked, *examples.given.features)}.values())


def _of_the_calendar(examples: Examples) -> list[Feature]:
    columns = examples.by_name
    names = [date.spec.name for date in examples.dates if not _gaps_depend_on_label(date, examples)]
    features = [Feature(name=feature_name(op, [name]), op=op, of=(name,)) for name in names for op in _CALENDAR]
    return [feature for feature in features if feature.name not in columns and _varies(feature, examples)]


def with_columns_of(features: Sequence[Feature], examples: Examples) -> Examples:
    columns, added = examples.by_name, []
    for feature in features:
        column = work_out(feature, columns)
        # A positive number over 0 must still pass the thresholds of the given rules.
        given = (edge for each in examples.given.conditions if each.column == feature.name for edge in thresholds(each))
        added.append(NumberColumn(column.spec, capped(column.values, np.nextafter(max(given, default=0.0), np.inf))))
    return replace(examples, columns=(*examples.columns, *_filled(added, examples)))


def with_gaps_filled(examples: Examples) -> Examples:
    """Gaps that are too few to learn from are read as the model will read them: as the column's fill."""
    return replace(examples, columns=_filled(examples.columns, examples))


def _filled(columns: Sequence[Column], examples: Examples) -> tuple[Column, ...]:
    spoken_for = tested_for_missing(examples.given.rules, examples.given.features)
    return tuple(each if each.spec.name in spoken_for else filled_in(each, examples.weights) for each in columns)


def _varies(feature: Feature, examples: Examples) -> bool:
    values = work_out(feature, examples.by_name).values
    return bool(np.fmin.reduce(values) < np.fmax.reduce(values))


def _gaps_depend_on_label(date: DateColumn, examples: Examples) -> bool:
    counts = np.bincount(2 * examples.y + date.missing(), minlength=2 * len(examples.labels)).reshape(-1, 2)
    counts = counts[counts.any(axis=1)]
    if not counts.any(axis=0).all():
        return False
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / len(examples)
    return bool(chdtrc(len(counts) - 1, (np.square(counts - expected) / expected).sum()) < _GAPS_BY_CHANCE)
