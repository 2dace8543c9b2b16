"""The wording of the warnings about a dataset's columns."""

import re

import polars as pl

from evorules.tables.profile.schema import LeftOut
from evorules.tables.values.categories import Categories
from evorules.tables.values.scalars import CURRENCY
from evorules.warnings import DataWarning

_WITH_UNIT = re.compile(r"-?[0-9][0-9.,]* ?[^\W\d_]{1,12}\.?|-?[0-9][0-9.,]* ?°[CF]?")


def left_out(name: str, why: LeftOut, distinct: int = 0) -> DataWarning:
    code, message = {
        "identifier": ("identifier", "looks like an identifier, so it is left out of training. `include` keeps it."),
        "group": (
            "repeated_identifier",
            f"looks like an identifier whose {distinct:,} values repeat. It is left out of training and taken as the"
            " `group`, so that rows that share a value stay on one side of each split. `include` keeps it.",
        ),
        "date": (
            "date",
            "holds dates, so it is left out of training. It can order the rows of a `time` evaluation, and"
            " `include` keeps it.",
        ),
        "text": ("free_text", "looks like free text, so it is left out of training. `include` keeps it as a category."),
        "empty": ("empty_column", "has no values, so it is left out of training."),
    }[why]
    return DataWarning(code=code, column=name, message=f"{name!r} {message}")


def nested(name: str) -> DataWarning:
    message = f"{name!r} holds lists or objects, so it is left out of training. Give each part a column of its own."
    return DataWarning(code="nested_values", column=name, message=message)


def not_numbers(name: str, count: int, cited: str) -> DataWarning:
    cells = "1 cell is no number and was" if count == 1 else f"{count:,} cells are no numbers and were"
    message = (
        f"In the number column {name!r}, {cells} read as missing: {cited}."
        " Mend the file, list markers in `missing`, or make the column a category with `types`."
    )
    return DataWarning(code="not_a_number", column=name, message=message)


def mostly_numbers(name: str, cited: str) -> DataWarning:
    message = (
        f"{name!r} holds numbers, but was read as text because of {cited}."
        " To read those as missing, make it a number column with `types`."
    )
    return DataWarning(code="numbers_as_text", column=name, message=message)


def leading_zeros(name: str, cited: str) -> DataWarning:
    message = (
        f"{name!r} was read as codes, which keep their leading zeros: {cited}."
        " If these are amounts, make it a number column with `types`."
    )
    return DataWarning(code="numbers_as_text", column=name, message=message)


def not_dates(name: str, cited: str) -> DataWarning:
    message = f"In the date column {name!r}, what is no date was read as missing: {cited}."
    return DataWarning(code="not_a_date", column=name, message=message)


def signs(name: str, dressed: pl.Series, numbers: int) -> DataWarning | None:
    """For percentages, which other files hold as fractions, and for several currencies in one column.

    `dressed` are those of the column's `numbers` texts that may have a sign.
    """
    found = dict(dressed.str.extract(f"(%|{CURRENCY})").drop_nulls().value_counts().rows())
    bare = numbers - sum(found.values())
    if len(found) > 1 or ("%" in found and bare):
        kinds = [*sorted(found), *(["no sign"] if bare else [])]
        message = f"The numbers in {name!r} have different signs ({', '.join(kinds)}). The signs were dropped, and"
        return DataWarning(code="mixed_units", column=name, message=f"{message} nothing was converted.")
    if "%" in found:
        message = f"The percent signs in {name!r} were dropped: 12% is 12, not 0.12. Send its values on that scale."
        return DataWarning(code="percent", column=name, message=message)
    return None


def of_categories(name: str, found: Categories, suspects: list[str], typed: bool) -> list[DataWarning]:
    """`suspects` are values that look like markers for missing. `typed` says that the type was not guessed."""
    warnings = []
    if found.merged:
        shown = list(found.merged.items())[:10]
        merges = "; ".join(f"{_listed(spellings[1:])} as {value[:60]!r}" for value, spellings in shown)
        more = f"; and {len(found.merged) - 10:,} more" if len(found.merged) > 10 else ""
        message = (
            f"Spellings of one value were merged in {name!r}: {merges}{more}."
            " Set `case_sensitive` if letter case tells values apart."
        )
        warnings.append(DataWarning(code="merged_spellings", column=name, message=message))
    if suspects:
        message = (
            f"{_listed(suspects)} in {name!r} was kept as a value, since no number column uses it for a missing one."
            " If it means missing, list it in `missing`."
        )
        warnings.append(DataWarning(code="possible_missing", column=name, message=message))
    values = found.column.spec.values
    if not typed and len(values) > 20 and all(_WITH_UNIT.fullmatch(value[:100]) for value in values[:20]):
        message = (
            f"{name!r} was read as a category, since its numbers have units, as in {values[0][:60]!r}."
            " Remove the units to get rules with thresholds."
        )
        warnings.append(DataWarning(code="numbers_as_text", column=name, message=message))
    return warnings


def _listed(texts: list[str]) -> str:
    return ", ".join(repr(text[:60]) for text in texts[:10]) + (" and more" if len(texts) > 10 else "")
