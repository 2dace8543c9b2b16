"""The query: the decision on top, then the rules, and at the bottom how cells are read."""

import re
from collections.abc import Mapping

from evorules.errors import InputError
from evorules.exports.sql.dialects import SqlDialect, quoted
from evorules.exports.sql.layout import Lines, added, around, case, indented, joined, select, shallow
from evorules.exports.sql.reading import Reading, read_category, read_number
from evorules.names import Names
from evorules.rules.checks import Check, ValueTest
from evorules.rules.rule_set import RuleSet
from evorules.rules.text import name_text, number_text
from evorules.scoring.lowering import Program, Term, lower
from evorules.tables.values.columns import NumberSpec

_QUALIFIED = re.compile(r"\w+(\.\w+){1,2}")
# A table answers to these names even when it has no such column.
_SYSTEM_COLUMNS = {"rowid", "_rowid_", "oid", "tableoid", "ctid", "xmin", "xmax", "cmin", "cmax"}


def sql_query(rule_set: RuleSet, dialect: SqlDialect, table: str) -> str:
    """One SELECT with no semicolon, so that it can also stand in a view or a subquery."""
    _check(rule_set, dialect, table)
    return "\n".join([*_preface(rule_set, dialect), *_Query(lower(rule_set), dialect).lines(table)]) + "\n"


def _check(rule_set: RuleSet, dialect: SqlDialect, table: str) -> None:
    if not table.strip() or not table.isprintable():
        raise InputError(f"table must be the name of a table, such as records or sales.records, not {table[:100]!r}.")
    for text in rule_set.texts():
        if "\0" in text:
            raise InputError(f"SQL cannot hold the NUL character in {text[:100]!r}. Remove it, or export as python.")
    seen: dict[str, str] = {}
    for spec in rule_set.used_columns:
        if dialect.identity(spec.name) == "prediction":
            raise InputError(
                f"The rules use a column named {spec.name!r}, which is the name of the query's answer."
                " Rename that column in the table and in the rule set."
            )
        if (other := seen.setdefault(dialect.identity(spec.name), spec.name)) != spec.name:
            raise InputError(
                f"{dialect.title} cannot tell the columns {other!r} and {spec.name!r} apart."
                " Rename one in the rule set, or export as python."
            )
    if sum(2 if isinstance(spec, NumberSpec) else 1 for spec in rule_set.used_columns) > dialect.max_columns:
        raise InputError(
            f"The rules use {len(seen):,} columns, too many for one query in {dialect.title}."
            " Export for duckdb, or as python."
        )


def _preface(rule_set: RuleSet, dialect: SqlDialect) -> Lines:
    lines = [
        f"A rule set from evorules, for {dialect.title}. Gives each row of the table, and its prediction.",
        "The prediction is NULL where a number cannot be read.",
        "",
        *str(rule_set).splitlines(),
    ]
    return [f"-- {line}".rstrip() for line in lines]


class _Query:
    """Each step is a subquery with names of its own, so no other column of the table can get in the way."""

    def __init__(self, program: Program, dialect: SqlDialect) -> None:
        self._program, self._dialect = program, dialect
        self._labels = [dialect.string(label) for label in program.labels]
        self._names = Names(["source_row", "unreadable", "first_match", "prediction"])
        self._aliases = {spec.name: self._alias(spec.name) for spec in program.inputs}

    def lines(self, table: str) -> Lines:
        source = f"FROM {self._source(table)}"
        answer_lines, steps = self._steps()
        if self._dialect.correlates:
            inner: Lines = []
            for name, columns in steps:
                # The cells are cheap to name twice, and their text is then made only where it is needed.
                inner = _subquery(name, select(columns) + inner, "" if name == "cells" else self._dialect.fence)
            answer_lines = ["(", *indented(select([answer_lines]) + inner), ") AS prediction"]
            return [*select([["source.*"], answer_lines]), source]
        inner, row = [source], "struct_pack(*COLUMNS(*)) AS source_row"
        for name, columns in steps:
            inner, row = _subquery(name, select([[row], *columns]) + inner, ""), "source_row"
        return select([["source_row.*"], around("", answer_lines, " AS prediction")]) + inner

    def _steps(self) -> tuple[Lines, list[tuple[str, list[Lines]]]]:
        """The prediction, and the name and the columns of each subquery below it, innermost first."""
        readings = self._readings()
        cells = {alias: lines for reading in readings.values() for alias, lines in reading.cells.items()}
        values = {alias: reading.value for alias, reading in readings.items()}
        steps = [("cells", _named(cells)), ("as_read", _named(values))] if readings else []
        numbers = [self._aliases[spec.name] for spec in self._program.inputs if isinstance(spec, NumberSpec)]
        unreadable = joined("OR", [f"abs({number}) = {self._dialect.infinity}" for number in numbers])
        unit, totals = self._program.unit, {} if self._program.exclusive else self._totals()
        scores = {self._alias(f"{label} ({unit})"): lines for label, lines in totals.items()}
        winner = self._winner(list(scores)) if scores else ["first_match"]
        scores = scores or {"first_match": self._first_match()}
        if not numbers:
            return winner, [*steps, ("scores", _named(scores))]
        scores["unreadable"] = [unreadable]
        return case([("unreadable", "NULL")], winner), [*steps, ("scores", _named(scores))]

    def _readings(self) -> dict[str, Reading]:
        readings = {}
        for spec in self._program.inputs:
            # Unless a name is qualified, SQLite takes one that the table lacks for a string.
            source, alias = f"source.{quoted(spec.name)}", self._aliases[spec.name]
            text = self._alias(f"{spec.name} (text)")
            if isinstance(spec, NumberSpec):
                readings[alias] = read_number(spec, self._dialect, source, self._alias(f"{spec.name} (cell)"), text)
            else:
                readings[alias] = read_category(spec, self._program.named(spec.name), self._dialect, source, text)
        return readings

    def _first_match(self) -> Lines:
        branches = [(self._holds(term), self._labels[term.label] + self._comment(term)) for term in self._program.terms]
        return case(branches, self._labels[self._program.fallback or 0])

    def _totals(self) -> dict[str, Lines]:
        parts = [
            [[f"{total.base}  -- base" if total.base else "0"]]
            + [[f"{number_text(total.cost)}  -- cost"]] * bool(total.cost)
            for total in self._program.totals
        ]
        for term in self._program.terms:
            counted = f"CASE WHEN {self._holds(term)} THEN {term.points} ELSE 0 END"
            parts[term.label].append([counted + self._comment(term)])
        # The last term may end in a comment, so the sum is closed on a line of its own.
        return {label: ["(", *indented(added(parts[at])), ")"] for at, label in enumerate(self._program.labels)}

    def _winner(self, scores: list[str]) -> Lines:
        """A CASE takes the first branch that fits, which is how a tie falls."""
        branches = list(zip(scores[:-1], self._labels, strict=False))
        if self._program.fallback is not None:
            branches.insert(0, ("0", f"{self._labels[self._program.fallback]}  -- no rule matches"))
        return case(branches, self._labels[-1], of=self._greatest(scores))

    def _comment(self, term: Term) -> str:
        return f"  -- {name_text(self._program.rule_ids[term.rule])}"

    def _greatest(self, scores: list[str]) -> str:
        if len(scores) == 1:
            return scores[0]
        return f"{self._dialect.greatest}({', '.join(shallow(scores, self._greatest))})"

    def _holds(self, term: Term) -> str:
        # A comparison with NULL gives NULL. Nothing here is negated afterwards, so that counts as false.
        return joined("AND", [self._test(test) for test in term.tests])

    def _test(self, test: ValueTest) -> str:
        value = self._aliases[test.column]
        options = [" AND ".join(f"{value} {self._check(check)}" for check in option) for option in test.options]
        return options[0] if len(options) == 1 else f"({joined('OR', options)})"

    def _check(self, check: Check) -> str:
        if check.op in (">", "<="):
            return f"{check.op} {self._dialect.number(check.threshold)}"
        if check.values:
            return f"{check.op.upper()} {self._dialect.strings(check.values)}"
        return "IS NULL" if check.op == "missing" else "IS NOT NULL"

    def _alias(self, wish: str) -> str:
        printable = "".join(char if char.isprintable() else " " for char in wish)
        # PostgreSQL cuts a name at 63 bytes, and a number may yet be added.
        return quoted(self._names.fresh(printable.encode()[:56].decode(errors="ignore")))

    def _source(self, table: str) -> str:
        name = ".".join(map(quoted, table.split("."))) if _QUALIFIED.fullmatch(table) else quoted(table)
        return self._dialect.source(name, [column for column in self._aliases if column.lower() in _SYSTEM_COLUMNS])


def _named(columns: Mapping[str, Lines]) -> list[Lines]:
    return [around("", lines, f" AS {alias}") for alias, lines in columns.items()]


def _subquery(name: str, lines: Lines, fence: str) -> Lines:
    return ["FROM (", *indented(lines + [fence] * bool(fence)), f") AS {name}"]
