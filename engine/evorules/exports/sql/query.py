"""The query: the decision on top, then the rules, and at the bottom how cells are read."""

import re
from collections.abc import Mapping

from evorules.errors import InputError
from evorules.exports.names import Names
from evorules.exports.sql.dialects import SqlDialect, quoted
from evorules.exports.sql.layout import Lines, added, around, case, indented, joined, select, shallow
from evorules.exports.sql.reading import Reading, read_category, read_number
from evorules.rules.conditions import Comparison, Condition, Interval, Membership, Presence
from evorules.rules.rule_set import Rule, RuleSet, thousandths
from evorules.rules.text import name_text
from evorules.tables.values.columns import NumberSpec

_QUALIFIED = re.compile(r"\w+(\.\w+){1,2}")
# A table answers to these names even when it has no such column.
_SYSTEM_COLUMNS = {"rowid", "_rowid_", "oid", "tableoid", "ctid", "xmin", "xmax", "cmin", "cmax"}


def sql_query(rule_set: RuleSet, dialect: SqlDialect, table: str) -> str:
    """One SELECT with no semicolon, so that it can also stand in a view or a subquery."""
    _check(rule_set, dialect, table)
    return "\n".join([*_preface(rule_set, dialect), *_Query(rule_set, dialect).lines(table)]) + "\n"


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

    def __init__(self, rule_set: RuleSet, dialect: SqlDialect) -> None:
        self._rule_set, self._dialect = rule_set, dialect
        self._names = Names(["source_row", "unreadable", "prediction"])
        self._aliases = {spec.name: self._alias(spec.name) for spec in rule_set.used_columns}

    def lines(self, table: str) -> Lines:
        source = f"FROM {self._source(table)}"
        if not self._rule_set.rules and self._rule_set.policy != "weighted":
            answer = self._dialect.string(self._rule_set.fallback)
            return [*select([["source.*"], [f"{answer} AS prediction"]]), source]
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
        numbers = [self._aliases[spec.name] for spec in self._rule_set.used_columns if isinstance(spec, NumberSpec)]
        unreadable = joined("OR", [f"abs({number}) = {self._dialect.infinity}" for number in numbers])
        if self._rule_set.policy == "first_match":
            return self._first_match(unreadable), steps
        unit = "thousandths" if self._rule_set.policy == "weighted" else "votes"
        scores = {self._alias(f"{label} ({unit})"): lines for label, lines in self._scores().items()}
        winner = self._winner(list(scores))
        if not numbers:
            return winner, [*steps, ("scores", _named(scores))]
        scores["unreadable"] = [unreadable]
        return case([("unreadable", "NULL")], winner), [*steps, ("scores", _named(scores))]

    def _readings(self) -> dict[str, Reading]:
        readings = {}
        for spec in self._rule_set.used_columns:
            # Unless a name is qualified, SQLite takes one that the table lacks for a string.
            source, alias = f"source.{quoted(spec.name)}", self._aliases[spec.name]
            text = self._alias(f"{spec.name} (text)")
            if isinstance(spec, NumberSpec):
                readings[alias] = read_number(spec, self._dialect, source, self._alias(f"{spec.name} (cell)"), text)
            else:
                readings[alias] = read_category(spec, spec.values, self._dialect, source, text)
        return readings

    def _first_match(self, unreadable: str) -> Lines:
        string = self._dialect.string
        branches = [(unreadable, "NULL")] if unreadable else []
        for rule in self._rule_set.rules:
            branches.append((self._test(rule), f"{string(rule.label)}  -- {name_text(rule.id)}"))
        return case(branches, string(self._rule_set.fallback))

    def _scores(self) -> dict[str, Lines]:
        rule_set = self._rule_set
        terms = {}
        for label, base, cost in zip(rule_set.labels, rule_set.base_points(), rule_set.cost_points(), strict=True):
            terms[label] = [[f"{base}  -- base" if base else "0"]] + [[f"{cost}  -- cost"]] * bool(cost)
        for rule in rule_set.rules:
            points = 1 if rule.weight is None else thousandths(rule.weight)
            terms[rule.label].append(
                [f"CASE WHEN {self._test(rule)} THEN {points} ELSE 0 END  -- {name_text(rule.id)}"]
            )
        # The last term may end in a comment, so the sum is closed on a line of its own.
        return {label: ["(", *indented(added(own)), ")"] for label, own in terms.items()}

    def _winner(self, scores: list[str]) -> Lines:
        """A CASE takes the first branch that fits, which is how a tie falls."""
        labels = [self._dialect.string(label) for label in self._rule_set.labels]
        branches = list(zip(scores[:-1], labels, strict=False))
        if self._rule_set.policy == "majority":
            branches.insert(0, ("0", f"{self._dialect.string(self._rule_set.fallback)}  -- no rule matches"))
        return case(branches, labels[-1], of=self._greatest(scores))

    def _greatest(self, scores: list[str]) -> str:
        if len(scores) == 1:
            return scores[0]
        return f"{self._dialect.greatest}({', '.join(shallow(scores, self._greatest))})"

    def _test(self, rule: Rule) -> str:
        # A comparison with NULL gives NULL. Nothing here is negated afterwards, so that counts as false.
        return joined("AND", [self._condition(condition) for condition in rule.conditions])

    def _condition(self, condition: Condition) -> str:
        value = self._aliases[condition.column]
        if isinstance(condition, Presence):
            return f"{value} IS NULL" if condition.op == "missing" else f"{value} IS NOT NULL"
        if isinstance(condition, Membership):
            options = [f"{value} {condition.op.upper()} {self._dialect.strings(condition.value)}"]
        elif isinstance(condition, Comparison):
            options = [f"{value} {condition.op} {self._dialect.number(condition.value)}"]
        else:
            options = [self._interval(value, interval) for interval in condition.value]
        if condition.or_missing:
            options.append(f"{value} IS NULL")
        return options[0] if len(options) == 1 else f"({joined('OR', options)})"

    def _interval(self, value: str, interval: Interval) -> str:
        ends = zip((">", "<="), interval, strict=True)
        tests = [f"{value} {op} {self._dialect.number(end)}" for op, end in ends if end is not None]
        return tests[0] if len(tests) == 1 else f"({' AND '.join(tests)})"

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
