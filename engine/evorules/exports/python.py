"""A rule set as one Python file that needs only the standard library."""

import ast
import inspect
from functools import cache

from evorules.rules.checks import Check, ValueTest
from evorules.rules.rule_set import RuleSet
from evorules.rules.text import number_text
from evorules.scoring.lowering import Program, Term, lower
from evorules.tables.values import scalars
from evorules.tables.values.columns import CategorySpec, NumberSpec

_DOCSTRING = '''"""A rule set from evorules. `predict(record)` gives the label for a dict of column names and values.

None is a missing value. An absent column or an unreadable number raises ValueError.
"""'''

_DECIDING = '''
def scores(record):
    """Each label's base plus the points of the rules that count."""
    totals = dict(BASE)
    for _, label, points in matching_rules(record)[:COUNTED]:
        totals[label] += points
    return totals


def predict(record):
    totals = scores(record)
    if DEFAULT is not None and totals == BASE:
        return DEFAULT
    return max(LABELS, key=lambda label: totals[label] + COSTS[label])  # max keeps the first of a tie
'''

_PROBABILITIES = '''
def probabilities(record):
    """The softmax of the scores. Costs play no part in it."""
    totals = scores(record)
    best = max(totals.values())
    odds = {label: math.exp((total - best) / PER_SCORE) for label, total in totals.items()}
    return {label: odd / sum(odds.values()) for label, odd in odds.items()}
'''

_MATCHING = '''
def matching_rules(record):
    """The entries of RULES that match, without their tests."""
    row = {}
    for name, read in COLUMNS.items():
        if name not in record:
            raise ValueError(f"The record lacks {name!r}, which the rules use. Give None for a missing value.")
        try:
            value = read(record[name])
        except ValueError as error:
            raise ValueError(f"Column {name!r}: {error}") from None
        row[name] = value if value == value else MISSING
    return [rule[:-1] for rule in RULES if rule[-1](row)]
'''

_CATEGORIES = '''
def categories(values, spellings, **options):
    """A function from a cell to one of `values`, to MISSING, or else to an object that is neither."""
    read, found = read_categories(values, spellings, **options), [*values, object(), MISSING]
    return lambda cell: found[read(cell)]
'''


def python_module(rule_set: RuleSet) -> str:
    imports, readers = _reader_source()
    text = "\n".join(f"# {line}" for line in str(rule_set).splitlines())
    program = lower(rule_set)
    columns = "".join(f"    {spec.name!r}: {_reader(spec)},\n" for spec in program.inputs)
    start = [_DOCSTRING, "from __future__ import annotations", imports, text, _constants(program), _rules(program)]
    parts = [
        "\n\n".join(start),
        _DECIDING,
        *[_PROBABILITIES] * program.calibrated,
        _MATCHING,
        f"# The rest reads cells, with the same code as the service.\n\n{readers}",
        _CATEGORIES,
        f"COLUMNS = {{\n{columns}}}",
    ]
    return "\n\n\n".join(part.strip() for part in parts) + "\n"


@cache
def _reader_source() -> tuple[str, str]:
    """The imports of the engine's own cell readers, and the code after them."""
    source = inspect.getsource(scalars)
    imports = [node for node in ast.parse(source).body if isinstance(node, ast.Import | ast.ImportFrom)]
    return "\n".join(map(ast.unparse, imports)), "\n".join(source.split("\n")[imports[-1].end_lineno :]).strip()


def _constants(program: Program) -> str:
    return f"""LABELS = {list(program.labels)!r}
BASE = { ({total.label: total.base for total in program.totals})!r}  # {program.unit}
COSTS = { ({total.label: total.cost for total in program.totals})!r}  # added for the decision alone
PER_SCORE = {program.per_score!r}
COUNTED = {1 if program.exclusive else None}  # how many of the matching rules count; None is all
DEFAULT = {None if program.fallback is None else program.labels[program.fallback]!r}  # if no rule matches"""


def _rules(program: Program) -> str:
    entries = "".join(f"    {_term(program, term)},\n" for term in program.terms)
    return f"MISSING = math.nan  # fails every comparison\n# (id, label, {program.unit}, test)\nRULES = [\n{entries}]"


def _term(program: Program, term: Term) -> str:
    test = " and ".join(map(_test, term.tests))
    return f"({program.rule_ids[term.rule]!r}, {program.labels[term.label]!r}, {term.points}, lambda row: {test})"


def _test(test: ValueTest) -> str:
    cell = f"row[{test.column!r}]"
    options = [" and ".join(_check(cell, check) for check in option) for option in test.options]
    return options[0] if len(options) == 1 else f"({' or '.join(options)})"


def _check(cell: str, check: Check) -> str:
    if check.op in (">", "<="):
        return f"{cell} {check.op} {number_text(check.threshold)}"
    if check.values:
        return f"{cell} {check.op} {{{', '.join([*map(repr, check.values), *['MISSING'] * (check.op != 'in')])}}}"
    return f"{cell} is MISSING" if check.op == "missing" else f"{cell} is not MISSING"


def _reader(spec: NumberSpec | CategorySpec) -> str:
    options = spec.model_dump(mode="json", exclude_defaults=True, exclude={"name", "had_missing"})
    if isinstance(spec, CategorySpec):
        options.setdefault("spellings", {})
    arguments = ", ".join(f"{name}={value!r}" for name, value in options.items())
    return f"{'categories' if isinstance(spec, CategorySpec) else 'read_numbers'}({arguments})"
