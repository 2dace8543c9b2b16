"""The query: how cells are read, then the rules, the decision and the reasons, each as a step of its own."""

import re
from collections.abc import Sequence

from evorules.errors import InputError
from evorules.exports.sql.dialects import SqlDialect, quoted
from evorules.exports.sql.layout import Lines, around, indented, select
from evorules.exports.sql.steps import Columns, Steps
from evorules.rules.rule_set import RuleSet
from evorules.scoring.lowering import Program, lower
from evorules.scoring.outputs import Output, choose_outputs, output_columns
from evorules.scoring.reasons import lower_reasons

_QUALIFIED = re.compile(r"\w+(\.\w+){1,2}")
# A table answers to these names even when it has no such column.
_SYSTEM_COLUMNS = {"rowid", "_rowid_", "oid", "tableoid", "ctid", "xmin", "xmax", "cmin", "cmax"}


def sql_query(rule_set: RuleSet, dialect: SqlDialect, table: str, asked: Sequence[Output] | None) -> str:
    """Returns one SELECT with no semicolon, so that it can also stand in a view or a subquery."""
    program = lower(rule_set)
    outputs = choose_outputs(program, asked)
    _check(rule_set, dialect, table, output_columns(outputs))
    steps = Steps(program, dialect, outputs, lower_reasons(rule_set, program) if "reasons" in outputs else None)
    if steps.width > dialect.max_columns:
        raise InputError(
            f"The rules use {len(program.inputs):,} columns, too many for one query in {dialect.title}."
            f" {'Leave out the reasons, or export' if 'reasons' in outputs else 'Export'} for duckdb, or as python."
        )
    preface = [
        f"A rule set from evorules, for {dialect.title}. Gives each row of the table, and its {', '.join(outputs)}.",
        "The answer is NULL where a number or a date cannot be read, or an override lacks a value that it needs.",
        "",
        *str(rule_set).splitlines(),
    ]
    query = _beside_each_row(steps, dialect, f"FROM {_source(program, dialect, table)}")
    return "\n".join([*(f"-- {line}".rstrip() for line in preface), *query]) + "\n"


def _check(rule_set: RuleSet, dialect: SqlDialect, table: str, answers: list[str]) -> None:
    if not table.strip() or not table.isprintable():
        raise InputError(f"table must be the name of a table, such as records or sales.records, not {table[:100]!r}.")
    for text in rule_set.texts():
        if "\0" in text:
            raise InputError(f"SQL cannot hold the NUL character in {text[:100]!r}. Remove it, or export as python.")
    seen: dict[str, str] = {}
    for spec in rule_set.used_columns:
        if dialect.identity(spec.name) in answers:
            raise InputError(
                f"The rules use a column named {spec.name!r}, which is the name of one of the query's outputs."
                " Rename that column in the table and in the rule set, or leave that output out."
            )
        if (other := seen.setdefault(dialect.identity(spec.name), spec.name)) != spec.name:
            raise InputError(
                f"{dialect.title} cannot tell the columns {other!r} and {spec.name!r} apart."
                " Rename one in the rule set, or export as python."
            )


def _beside_each_row(steps: Steps, dialect: SqlDialect, source: str) -> Lines:
    """The steps are subqueries with names of their own, so no other column of the table can get in the way."""
    if not dialect.correlates:
        inner, kept = [source], [["struct_pack(*COLUMNS(*)) AS source_row"]]
        for name, columns, keeps_all in steps.subqueries:
            inner = _subquery(quoted(name), select([*([["*"]] if keeps_all else kept), *_named(columns)]) + inner)
            kept = [["source_row"]]
        return select([["source_row.*"], *_named(steps.outputs)]) + inner
    chain, inner = _chain(steps, dialect), [f"FROM {quoted(steps.subqueries[-1].name)}"]
    if len(steps.outputs) == 1:
        [(name, answer)] = steps.outputs.items()
        return [*select([["source.*"], ["(", *indented(chain + select([answer]) + inner), f") AS {name}"]]), source]
    if dialect.lateral:
        answers = indented([*chain, *select(_named(steps.outputs)), *inner])
        return [*select([["source.*"], ["answer.*"]]), source, "CROSS JOIN LATERAL (", *answers, ") AS answer"]
    # A subquery for each output would score each row that many times. A table-valued function can see the row.
    taken = [[f"json_extract(answer.value, '$[{at}]') AS {name}"] for at, name in enumerate(steps.outputs)]
    packed = [*chain, "SELECT json_array(json_array(", *select(list(steps.outputs.values()))[1:], "))", *inner]
    return [*select([["source.*"], *taken]), source, "CROSS JOIN json_each((", *indented(packed), ")) AS answer"]


def _chain(steps: Steps, dialect: SqlDialect) -> Lines:
    """The steps after WITH, since SQLite's parser allows little nesting."""
    lines: Lines = []
    before: Lines = []
    for name, columns, keeps_all in steps.subqueries:
        # The cells are cheap to name twice, and their text is then made only where it is needed.
        body = select([*[["*"]] * keeps_all, *_named(columns)]) + before + [dialect.fence] * (name != "cells")
        lines += [f"{'),' if lines else 'WITH'} {quoted(name)} AS (", *indented(body)]
        before = [f"FROM {quoted(name)}"]
    return [*lines, ")"]


def _source(program: Program, dialect: SqlDialect, table: str) -> str:
    name = ".".join(map(quoted, table.split("."))) if _QUALIFIED.fullmatch(table) else quoted(table)
    return dialect.source(name, [spec.name for spec in program.inputs if spec.name.lower() in _SYSTEM_COLUMNS])


def _named(columns: Columns) -> list[Lines]:
    return [around("", lines, f" AS {alias}") for alias, lines in columns.items()]


def _subquery(name: str, lines: Lines) -> Lines:
    return ["FROM (", *indented(lines), f") AS {name}"]
