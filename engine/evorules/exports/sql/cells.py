"""SQL that reads a table's cells as the API reads a record's, whatever type the table gives them."""

import re
from dataclasses import dataclass

from evorules.exports.spellings import Spellings, sentinels, spellings
from evorules.exports.sql.dialects import SqlDialect, ascii_lower
from evorules.exports.sql.layout import Lines, case
from evorules.rules.rule_set import RuleSet
from evorules.tables.columns import CategorySpec, NumberSpec
from evorules.tables.scalars import NO_NUMBER

_NUMERAL = re.compile(r"-?[0-9]+(\.[0-9]+)?")
_ZERO_PADDED = re.compile(r"-?[0-9]+\.[0-9]+0")


@dataclass(frozen=True)
class Reading:
    """Two steps: `cells` are expressions over the table, by their aliases, and `value` is one over those."""

    cells: dict[str, Lines]
    value: Lines


def read_number(spec: NumberSpec, dialect: SqlDialect, source: str, cell: str, text: str) -> Reading:
    """A float: NULL where the cell is missing, and infinite where it cannot be read. `cell` and `text` are aliases."""
    gaps = [dialect.number(number) for number in sentinels(spec)]
    typed_gaps = [dialect.nan, *gaps] if dialect.nan else gaps
    branches = [(dialect.is_exact(cell), _unless(dialect.to_double(cell), typed_gaps))]
    plain = text if spec.decimal == "." else f"replace({text}, ',', '.')"
    is_plain = dialect.spells_number(plain)
    if spec.thousands:
        # Here the text 1.234 is not the number 1.234.
        branches.append((dialect.is_number(cell), _unless(dialect.to_double(text), typed_gaps)))
        is_plain += f" AND {text} NOT LIKE '%.%'"
    missing = f"{text} IS NULL OR {dialect.lower(text)} IN {dialect.strings(sorted(NO_NUMBER))}"
    if markers := [marker for marker in spec.missing_markers if marker.lower() not in NO_NUMBER]:
        missing += f" OR {text} IN {dialect.strings(markers)}"
    branches += [(is_plain, _unless(dialect.to_double(plain), gaps)), (missing, "NULL")]
    return Reading({cell: [source], text: [dialect.trim(dialect.text(source))]}, case(branches, dialect.infinity))


def read_category(rule_set: RuleSet, spec: CategorySpec, dialect: SqlDialect, source: str, text: str) -> Reading:
    """The value as the rules spell it, NULL where it is missing, or else text that is none of the values."""
    table = spellings(rule_set, spec, ascii_lower)
    by_value: dict[str | None, list[str]] = {}
    for spelling, value in table.exact.items():
        if spelling != value:
            by_value.setdefault(value, []).append(spelling)
    branches = [(f"{text} IN {dialect.strings(spec.values)}", text)] if spec.values else []
    branches += [(f"{text} IN {dialect.strings(texts)}", _value(value, dialect)) for value, texts in by_value.items()]
    folded = [(dialect.string(spelling), _value(value, dialect)) for spelling, value in table.folded.items()]
    otherwise = case(folded, text, of=dialect.lower(text)) if folded else text
    return Reading({text: _category_text(spec, table, dialect, source)}, case(branches, otherwise))


def _category_text(spec: CategorySpec, table: Spellings, dialect: SqlDialect, source: str) -> Lines:
    text = dialect.text(source)
    branches = [(f"{text} IN {dialect.strings(table.padded)}", text)] if table.padded else []
    if any(map(_NUMERAL.fullmatch, spec.values)):
        # A NUMERIC column spells the code 2 as 2.00, which is right only if the training file did so too.
        if not any(map(_ZERO_PADDED.fullmatch, spec.values)):
            branches.append((dialect.is_number(source), f"{dialect.shortest(source)} COLLATE {dialect.binary}"))
    elif not dialect.has_booleans and {"true", "false"} & {value.lower() for value in spec.values}:
        is_flag = f"typeof({source}) = 'integer' AND {source} IN (0, 1)"
        branches.append((is_flag, f"CASE {source} WHEN 1 THEN 'true' ELSE 'false' END"))
    return case(branches, dialect.trim(text))


def _value(value: str | None, dialect: SqlDialect) -> str:
    return "NULL" if value is None else dialect.string(value)


def _unless(number: str, gaps: list[str]) -> str:
    if len(gaps) > 1:
        return f"CASE WHEN {number} NOT IN ({', '.join(gaps)}) THEN {number} END"
    return f"NULLIF({number}, {gaps[0]})" if gaps else number
