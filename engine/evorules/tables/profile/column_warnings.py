"""The facts and the remedies of the warnings about a dataset's columns."""

import re

from evorules.remedies import Remedy
from evorules.tables.values.categories import Categories
from evorules.tables.values.signs import Signs
from evorules.warnings import DataWarning

_WITH_UNIT = re.compile(r"-?[0-9][0-9.,]* ?[^\W\d_]{1,12}\.?|-?[0-9][0-9.,]* ?°[CF]?")


def nested(name: str) -> DataWarning:
    fact = f"{name!r} holds lists or objects, so it is left out of training. Give each part a column of its own."
    return DataWarning.of("nested_values", fact, column=name)


def unreadable(name: str) -> DataWarning:
    fact = f"{name!r} holds binary data or another type that is neither text nor numbers, so it is left out."
    return DataWarning.of("unreadable_column", fact, column=name)


def not_numbers(name: str, count: int, cited: str) -> DataWarning:
    cells = "1 cell is no number and was" if count == 1 else f"{count:,} cells are no numbers and were"
    fact = f"In the number column {name!r}, {cells} read as missing: {cited}."
    remedies = Remedy("If these are markers", "missing"), Remedy("If they are values", "types", "category", name)
    return DataWarning.of("not_a_number", fact, *remedies, column=name, rows=count)


def mostly_numbers(name: str, cited: str) -> DataWarning:
    fact = f"{name!r} holds numbers, but was read as text because of {cited}."
    remedy = Remedy("To read those as missing", "types", "number", name)
    return DataWarning.of("numbers_as_text", fact, remedy, column=name)


def leading_zeros(name: str, cited: str) -> DataWarning:
    fact = f"{name!r} was read as codes, which keep their leading zeros: {cited}."
    return DataWarning.of("numbers_as_text", fact, Remedy("If these are amounts", "types", "number", name), column=name)


def not_dates(name: str, cited: str) -> DataWarning:
    fact = f"In the date column {name!r}, what is no date was read as missing: {cited}."
    return DataWarning.of("not_a_date", fact, column=name)


def taken_as_missing(name: str, markers: tuple[str, ...], rows: int, bare: bool) -> DataWarning:
    where = "1 row" if rows == 1 else f"{rows:,} rows"
    fact = f"In {name!r}, {_listed(list(markers))}{' without quotes' * bare} was read as missing in {where}."
    return DataWarning.of("taken_as_missing", fact, Remedy("If it is a value", "missing"), column=name, rows=rows)


def of_signs(name: str, signs: Signs) -> DataWarning | None:
    """Warns of several units in one column, and of percentages, which other files hold as fractions."""
    if mixture := signs.mixture(name):
        return DataWarning.of("mixed_units", f"{mixture} Convert them to one.", column=name)
    if "%" in signs.units:
        message = f"The percent signs in {name!r} were dropped: 12% is 12, not 0.12. Send its values on that scale."
        return DataWarning(code="percent", column=name, message=message)
    return None


def mixed_zones(name: str, zone: str) -> DataWarning:
    fact = (
        f"The times in {name!r} have several zones, so its hours and weekdays are all counted at {zone}. For each"
        " row's local time, leave the zones out."
    )
    return DataWarning.of("mixed_zones", fact, column=name)


def of_categories(name: str, found: Categories, suspects: list[str], typed: bool) -> list[DataWarning]:
    """Returns the warnings about a column of categories.

    `suspects` are values that look like markers for missing. `typed` says that the type was not guessed.
    """
    warnings = []
    if found.merged:
        shown = list(found.merged.items())[:10]
        merges = "; ".join(f"{_listed(spellings[1:])} as {value[:60]!r}" for value, spellings in shown)
        more = f"; and {len(found.merged) - 10:,} more" if len(found.merged) > 10 else ""
        fact = f"Spellings of one value were merged in {name!r}: {merges}{more}."
        remedy = Remedy("If letter case tells values apart", "case_sensitive", True)
        warnings.append(DataWarning.of("merged_spellings", fact, remedy, column=name, values=len(found.merged)))
    if suspects:
        fact = f"{_listed(suspects)} in {name!r} was kept as a value."
        warnings.append(DataWarning.of("possible_missing", fact, Remedy("If it means missing", "missing"), column=name))
    values = found.column.spec.values
    if not typed and len(values) > 20 and all(_WITH_UNIT.fullmatch(value[:100]) for value in values[:20]):
        fact = (
            f"{name!r} was read as a category, since its numbers have units, as in {values[0][:60]!r}."
            " Remove the units to get rules with thresholds."
        )
        warnings.append(DataWarning.of("numbers_as_text", fact, column=name))
    return warnings


def _listed(texts: list[str]) -> str:
    return ", ".join(repr(text[:60]) for text in texts[:10]) + (" and more" if len(texts) > 10 else "")
