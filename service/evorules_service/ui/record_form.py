"""The form for one record, and the same record as a curl command."""

import json
import math
import shlex
from collections import defaultdict

import numpy as np

from evorules.errors import InputError
from evorules.rules.conditions import thresholds
from evorules.rules.phrases import number_text
from evorules.rules.rule_set import RuleSet
from evorules.scoring.features import work_out
from evorules.scoring.formulas import ABOVE_ALL
from evorules.scoring.lowering import lower
from evorules.scoring.scorer import predict
from evorules.tables.profile.schema import Profile
from evorules.tables.values.columns import (
    MISSING,
    UNLISTED,
    CategoryColumn,
    CategorySpec,
    Column,
    DateColumn,
    DateSpec,
    NumberColumn,
    NumberSpec,
    Spec,
)
from evorules.tables.values.readers import category_reader, number_reader, reader
from evorules_service.reports.numbers import amount
from evorules_service.ui.forms import Form, item_at, number

Record = dict[str, str | float | None]

_OTHER = "other"


def record_of(form: Form, rule_set: RuleSet) -> Record:
    """An empty field is a missing value."""
    return {spec.name: _value(form, f"c{at}", spec) for at, spec in enumerate(rule_set.used_columns)}


def check_required(record: Record, rule_set: RuleSet) -> None:
    """Raises InputError for the first empty field that an override needs."""
    required = lower(rule_set).required
    for at, (name, value) in enumerate(record.items()):
        if value is None and name in required:
            raise InputError(
                f"The override {required[name]} needs this, so without it there is no answer.", field=f"c{at}"
            )


def filled_from(profile: Profile, row: int, rule_set: RuleSet) -> Form:
    """The form with a row of the dataset's preview."""
    cells = dict(zip((column.name for column in profile.columns), profile.preview[row], strict=True))
    return Form((f"c{at}", _field(cells.get(spec.name), spec)) for at, spec in enumerate(rule_set.used_columns))


def thresholds_by_column(rule_set: RuleSet) -> dict[str, list[float]]:
    found: dict[str, set[float]] = defaultdict(set)
    for conditions in (
        *(each.conditions for each in rule_set.rules),
        *(each.conditions for each in rule_set.overrides),
    ):
        for condition in conditions:
            found[condition.column].update(thresholds(condition))
    return {spec.name: sorted(found[spec.name]) for spec in rule_set.columns}


def workings(record: Record, rule_set: RuleSet) -> tuple[list[int], dict[str, str]]:
    """How many times each rule counts for a readable record, and its features' values in words."""

    def column(spec: Spec) -> Column | DateColumn:
        read = np.array([reader(spec)(record[spec.name])])
        if isinstance(spec, CategorySpec):
            return CategoryColumn(spec, read.astype(np.int32))
        return NumberColumn(spec, read) if isinstance(spec, NumberSpec) else DateColumn(spec, read)

    columns = {spec.name: column(spec) for spec in rule_set.used_columns}
    values = {feature.name: float(work_out(feature, columns).values[0]) for feature in lower(rule_set).features}
    steps = predict(rule_set, columns, 1).steps[:, 0].tolist() if rule_set.rules else []
    return steps, {name: _feature_text(value, rule_set.fills.get(name)) for name, value in values.items()}


def curl(url: str, record: Record, with_key: bool) -> str:
    """Returns a command for a POSIX shell that sends the record.

    The JSON is ASCII, so that no name or value can put a control character into a terminal.
    """
    key = ['-H "Authorization: Bearer $EVORULES_API_KEY"'] if with_key else []
    body = shlex.quote(json.dumps({"records": [record]}))
    return " \\\n  ".join([f"curl {shlex.quote(url)}", *key, "-H 'Content-Type: application/json'", f"-d {body}"])


def _feature_text(value: float, fill: float | str | None) -> str:
    if math.isnan(value):
        return "missing" if fill is None else f"missing, and read as {amount(float(fill))},"
    return "above every threshold" if value == ABOVE_ALL else amount(value)


def _value(form: Form, control: str, spec: Spec) -> str | float | None:
    text = form.text(control)
    if not text:
        return None
    if isinstance(spec, NumberSpec):
        value = number(text, control)
        return int(value) if value.is_integer() and abs(value) < 2**53 else value
    if isinstance(spec, DateSpec):
        return text
    if text != _OTHER:
        return item_at(text, spec.values)
    read, unlisted = category_reader(spec), "(another value)"
    while read(unlisted) != UNLISTED:
        unlisted = f"({unlisted})"
    return unlisted


def _field(cell: str | None, spec: Spec) -> str:
    if isinstance(spec, DateSpec):
        return cell or ""
    if isinstance(spec, CategorySpec):
        code = category_reader(spec)(cell)
        return {MISSING: "", UNLISTED: _OTHER}.get(code, str(code))
    try:
        value = number_reader(spec)(cell)
    except InputError:  # a slip, which training read as missing too
        return ""
    return "" if math.isnan(value) else number_text(value)
