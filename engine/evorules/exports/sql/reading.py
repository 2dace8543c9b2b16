"""SQL that reads a table's cells as the API reads a record's, whatever type the table gives them."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass

from evorules.exports.spellings import INVISIBLE, Spellings, sentinels, spellings
from evorules.exports.sql.amounts import read_amount
from evorules.exports.sql.dialects import SqlDialect, ascii_lower
from evorules.exports.sql.layout import Lines, case
from evorules.tables.values.columns import UNLISTED, CategorySpec, DateSpec, NumberSpec
from evorules.tables.values.readers import category_reader
from evorules.tables.values.scalars import (
    COUNTED_SECONDS,
    LEAST_SIZE,
    MARK,
    NEXT_FLOAT,
    NO_DATE,
    NO_NUMBER,
    NO_TIME,
    SMALL_COUNT,
    UNITS,
    UTC,
    moment,
    zone_mark,
)


@dataclass(frozen=True)
class Reading:
    """Two steps: `cells` are expressions over the table, by their aliases, and `value` is one over those."""

    cells: dict[str, Lines]
    value: Lines


def read_number(spec: NumberSpec, dialect: SqlDialect, source: str, alias: Callable[[str], str]) -> Reading:
    """A float: NULL where the cell is missing, and infinite where it cannot be read. `alias` names a part of it."""
    cell, whole, text = alias("cell"), alias("text"), alias("digits")
    gaps = [dialect.number(number) for number in sentinels(spec)]
    typed_gaps = [dialect.nan, *gaps] if dialect.nan else gaps
    branches = [(dialect.is_exact(cell), _unless(dialect.to_double(cell), typed_gaps))]
    if spec.binary:  # by its text, since PostgreSQL has no cast from a boolean to a float
        branches = [(f"{dialect.lower(whole)} = '{word}'", str(at)) for at, word in enumerate(("false", "true"))]
    plain = text if spec.decimal == "." else f"replace({text}, ',', '.')"
    is_plain = dialect.spells_number(plain)
    if spec.thousands and spec.decimal == ",":
        # Here the text 1.234 is not the number 1.234.
        branches.append((dialect.is_number(cell), _unless(dialect.to_double(text), typed_gaps)))
        is_plain += f" AND {text} NOT LIKE '%.%'"

    def past_its_bound(number: str) -> str:
        side = f"CASE WHEN substr({whole}, 2, 1) = '=' THEN 0 ELSE CASE substr({whole}, 1, 1)"
        side += " WHEN '<' THEN -1 WHEN '>' THEN 1 ELSE 0 END END"
        # With a limit, since 0 times an infinite number would be missing.
        size = f"{dialect.least}({dialect.greatest}(abs({number}), {dialect.number(LEAST_SIZE)}), 1e300)"
        return _unless(f"({number} + {side} * ({size} * {dialect.number(NEXT_FLOAT)}))", gaps)

    branches += [(is_plain, past_its_bound(dialect.to_double(plain))), (_missing(spec, dialect, whole), "NULL")]
    for mark in "." if spec.decimal == "." else ",." if spec.thousands else ".,":  # as `scalars.read_numbers` tries
        fits, number = read_amount(dialect, text, mark, spec)
        branches.append((fits if mark == spec.decimal else f"{text} NOT LIKE '%,%' AND {fits}", past_its_bound(number)))
    trimmed = dialect.trim(dialect.text(source))
    cells = {cell: [source], whole: [trimmed], text: [dialect.without_bound(trimmed)]}
    return Reading(cells, case(branches, dialect.infinity))


def read_date(spec: DateSpec, dialect: SqlDialect, source: str, alias: Callable[[str], str]) -> Reading:
    """A moment, from a date, a timestamp, ISO text or a count in the spec's unit; else as `read_number`."""
    text, own, number = alias("text"), zone_mark(spec.zone), dialect.number
    zone = f"ltrim(substr({text}, 17), '0123456789:., ')"
    digits = f"replace(substr({zone}, 2), ':', '') || '0000'"
    minutes = f"(CAST(substr({digits}, 1, 2) AS INTEGER) * 60 + CAST(substr({digits}, 3, 2) AS INTEGER))"
    mark = f"({UTC} + CASE substr({zone}, 1, 1) WHEN '-' THEN -1 ELSE 1 END * {minutes})"
    seconds, is_date = dialect.seconds(text), dialect.spells_date(text)
    zoned = f"({own} - {mark}) * 60 + {number(own * MARK)}" if own else f"{mark} * {dialect.to_double(number(MARK))}"
    beyond = f"CASE WHEN length({text}) = 10 THEN {number(NO_TIME * MARK)} WHEN {zone} = '' THEN {number(own * MARK)}"
    branches = [(_missing(spec, dialect, text), "NULL"), (is_date, f"{seconds} + {beyond} ELSE {zoned} END")]
    if spec.unit:
        times, per, start = UNITS[spec.unit]
        counted = f"({dialect.to_double(text)} * {number(times)} / {number(per)} + {number(start)})"
        fits = f"{counted} > {number(COUNTED_SECONDS[0])} AND {counted} < {number(COUNTED_SECONDS[1])}"
        fits += "" if start else f" AND ({counted} < 0 OR {counted} >= {number(SMALL_COUNT)})"
        at = f"floor({counted}) + {number(moment(0, 0 if start else UTC, own))}"
        branches.append((dialect.spells_number(text), f"CASE WHEN {fits} THEN {at} ELSE {dialect.infinity} END"))
    return Reading({text: [dialect.trim(dialect.date_text(source))]}, case(branches, dialect.infinity))


def _missing(spec: NumberSpec | DateSpec, dialect: SqlDialect, text: str) -> str:
    words = NO_NUMBER if isinstance(spec, NumberSpec) else NO_DATE
    plain = dialect.replace(dialect.lower(text), ["\u2013", "\u2014"], "-")
    missing = f"{text} IS NULL OR {plain} IN {dialect.strings(sorted(filter(str.isascii, words)))}"
    if markers := [marker for marker in spec.missing_markers if marker.lower() not in words]:
        missing += f" OR {text} IN {dialect.strings(markers)}"
    return missing


def read_category(spec: CategorySpec, named: Collection[str], dialect: SqlDialect, source: str, text: str) -> Reading:
    """The value as the rules spell it, NULL where it is missing, or else text that is none of the values."""
    table = spellings(spec, named, ascii_lower)
    by_value: dict[str | None, list[str]] = {}
    for spelling, value in table.exact.items():
        if spelling != value:
            by_value.setdefault(value, []).append(spelling)
    branches = [(f"{text} IN {dialect.strings(spec.values)}", text)] if spec.values else []
    branches += [(f"{text} IN {dialect.strings(texts)}", _value(value, dialect)) for value, texts in by_value.items()]
    folded = [(dialect.string(spelling), _value(value, dialect)) for spelling, value in table.folded.items()]
    key = dialect.lower(text)
    if table.loose:
        key = dialect.replace(key, INVISIBLE, "")
        key = dialect.single_spaced(key) if any(" " in spelling for spelling in table.folded) else key
    otherwise = case(folded, text, of=key) if folded else text
    return Reading({text: _category_text(spec, table, dialect, source)}, case(branches, otherwise))


def _category_text(spec: CategorySpec, table: Spellings, dialect: SqlDialect, source: str) -> Lines:
    """A number or a boolean is spelled as in JSON, so that it is the value that it would be in a record."""
    text, read = dialect.text(source), category_reader(spec)
    branches = [(f"{text} IN {dialect.strings(table.padded)}", text)] if table.padded else []
    if read(True) != read(1) == UNLISTED or read(False) != read(0) == UNLISTED:  # SQLite's booleans are 1 and 0
        branches.append((dialect.is_boolean(source), f"CASE WHEN {text} IN ('true', '1') THEN 'true' ELSE 'false' END"))
    if any(re.match("[-+]?[0-9]", spelling) for spelling in (*table.exact, *table.folded)):
        branches.append((dialect.is_number(source), f"{dialect.shortest(source)} COLLATE {dialect.binary}"))
    return case(branches, dialect.trim(text))


def _value(value: str | None, dialect: SqlDialect) -> str:
    return "NULL" if value is None else dialect.string(value)


def _unless(number: str, gaps: list[str]) -> str:
    if len(gaps) > 1:
        return f"CASE WHEN {number} NOT IN ({', '.join(gaps)}) THEN {number} END"
    return f"NULLIF({number}, {gaps[0]})" if gaps else number
