"""Refuses, from a dataset's profile alone, an assessment that could not be made."""

from collections.abc import Container
from dataclasses import dataclass

from evorules.errors import InputError, LimitError
from evorules.rules.rule_set import RuleSet
from evorules.scoring.checks import check_scoring
from evorules.tables.labels import listed, named_label
from evorules.tables.profile.schema import ColumnProfile, Profile
from evorules.tables.values.columns import CategorySpec, NumberSpec
from evorules.tables.values.readers import category_reader, number_reader

MOST_SEGMENTS = 100


@dataclass(frozen=True)
class Roles:
    """What the model's training, or the request, says of its labels and of columns that its rules do not use."""

    favourable: str | None = None
    group: str | None = None
    protected: Container[str] = ()
    weight: str | None = None
    count: str | None = None
    """These two hold for a dataset that has such a column of numbers."""


NO_ROLES = Roles()


def check_assessment(
    rule_set: RuleSet, profile: Profile, against: RuleSet | None = None, by: str | None = None, roles: Roles = NO_ROLES
) -> None:
    """The target column may be absent: drift and the changed rows need no labels."""
    columns = {column.name: column for column in profile.columns}
    _check_columns(rule_set, profile, None)
    if against is not None:
        if against.target != rule_set.target:
            raise InputError(
                f"That model predicts {against.target!r} and this one {rule_set.target!r}. Choose two models"
                " of one target.",
                field="against",
            )
        _check_columns(against, profile, "against")
    if rule_set.target in columns:
        _check_labels(rule_set, columns[rule_set.target])
    named_label(roles.favourable, rule_set.labels, "favourable")
    if by is not None:
        try:
            column = profile.column(by)
        except InputError as error:
            raise InputError(error.fact, field="by") from None
        if by not in roles.protected and (column.labels is None or len(column.labels) > MOST_SEGMENTS):
            raise LimitError(
                f"{by!r} has {column.distinct:,} values, and the limit is {MOST_SEGMENTS} segments. Group its"
                " values into bands.",
                field="by",
            )


def _check_columns(rule_set: RuleSet, profile: Profile, field: str | None) -> None:
    check_scoring(rule_set, profile, field)
    for spec in rule_set.used_columns:
        column = profile.column(spec.name)
        if not isinstance(spec, NumberSpec) or column.type == "number":
            continue
        cells = [common.value for common in column.commonest]
        if cells and not any(_is_number(cell, spec) for cell in cells):
            fact = f"{spec.name!r} holds numbers in the model, but the dataset has text such as {cells[0]!r}."
            raise InputError(fact, field=field)


def _is_number(cell: str, spec: NumberSpec) -> bool:
    try:
        number_reader(spec)(cell)
    except InputError:
        return False
    return True


def _check_labels(rule_set: RuleSet, column: ColumnProfile) -> None:
    read = category_reader(CategorySpec(name=column.name, values=rule_set.labels))
    if column.labels and all(read(label) < 0 for label in column.labels):
        raise InputError(
            f"{column.name!r} has labels such as {listed(column.labels, 5)}, but the model's are"
            f" {listed(rule_set.labels)}. Spell them as in training, or drop the column to measure drift alone."
        )
