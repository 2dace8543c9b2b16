"""A rule set as one Python file that needs only the standard library."""

import ast
import inspect
from functools import cache

from evorules.rules.conditions import Comparison, Condition, Interval, Membership, Presence
from evorules.rules.rule_set import Rule, RuleSet, thousandths
from evorules.rules.text import number_text
from evorules.tables.values import scalars
from evorules.tables.values.columns import CategorySpec, NumberSpec

_DOCSTRING = '''"""A rule set from evorules. `predict(record)` gives the label for a dict of column names and values.

None is a missing value. An absent column or an unreadable number raises ValueError.
"""'''

_WEIGHTED = '''
def scores(record):
    """Each label's base plus the weights of its matching rules, in thousandths."""
    totals = dict(BASE)
    for _, label, points in matching_rules(record):
        totals[label] += points
    return totals


def probabilities(record):
    """The softmax of the scores. Costs play no part in it."""
    totals = scores(record)
    best = max(totals.values())
    odds = {label: math.exp((total - best) / 1000) for label, total in totals.items()}
    return {label: odd / sum(odds.values()) for label, odd in odds.items()}


def predict(record):
    totals = scores(record)
    return max(LABELS, key=lambda label: totals[label] + COSTS[label])  # max keeps the first of a tie
'''

_MAJORITY = """
def predict(record):
    votes = [label for _, label in matching_rules(record)]
    return max(LABELS, key=votes.count) if votes else DEFAULT  # max keeps the first of a tie
"""

_FIRST_MATCH = """
def predict(record):
    return next((label for _, label in matching_rules(record)), DEFAULT)
"""

_MATCHING = '''
def matching_rules(record):
    """The entries of RULES that match, without their tests."""
    row = {}
    for name, read in COLUMNS.items():
        if name not in record:
            raise ValueError(f"The record lacks {name!r}, which the rules use. Give None for a missing value.")
        try:
            row[name] = read(record[name])
        except ValueError as error:
            raise ValueError(f"Column {name!r}: {error}") from None
    return [rule[:-1] for rule in RULES if rule[-1](row)]
'''

_CATEGORIES = '''
def categories(values, spellings, **options):
    """A function from a cell to one of `values`, to None where it is missing, or else to an object that is neither."""
    read, found = read_categories(values, spellings, **options), [*values, object(), None]
    return lambda cell: found[read(cell)]
'''


def python_module(rule_set: RuleSet) -> str:
    imports, readers = _reader_source()
    text = "\n".join(f"# {line}" for line in str(rule_set).splitlines())
    policy = {"weighted": _WEIGHTED, "majority": _MAJORITY, "first_match": _FIRST_MATCH}[rule_set.policy]
    columns = "".join(f"    {spec.name!r}: {_reader(spec)},\n" for spec in rule_set.used_columns)
    start = [_DOCSTRING, "from __future__ import annotations", imports, text, _constants(rule_set), _rules(rule_set)]
    parts = [
        "\n\n".join(start),
        policy,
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


def _constants(rule_set: RuleSet) -> str:
    labels = f"LABELS = {list(rule_set.labels)!r}"
    if rule_set.policy != "weighted":
        return f"{labels}\nDEFAULT = {rule_set.fallback!r}"
    base = dict(zip(rule_set.labels, rule_set.base_points(), strict=True))
    costs = dict(zip(rule_set.labels, rule_set.cost_points(), strict=True))
    return f"{labels}\nBASE = {base!r}  # thousandths\nCOSTS = {costs!r}  # thousandths of each cost's logarithm"


def _rules(rule_set: RuleSet) -> str:
    numbers = {spec.name for spec in rule_set.columns if isinstance(spec, NumberSpec)}
    fields = "id, label, weight in thousandths, test" if rule_set.policy == "weighted" else "id, label, test"
    entries = "".join(f"    {_rule(rule, numbers)},\n" for rule in rule_set.rules)
    note = f"# A missing number is NaN, which fails every comparison. A missing category is None.\n# ({fields})"
    return f"{note}\nRULES = [\n{entries}]"


def _rule(rule: Rule, numbers: set[str]) -> str:
    test = " and ".join(_test(condition, condition.column in numbers) for condition in rule.conditions)
    weight = "" if rule.weight is None else f"{thousandths(rule.weight)}, "
    return f"({rule.id!r}, {rule.label!r}, {weight}lambda row: {test})"


def _test(condition: Condition, is_number: bool) -> str:
    cell = f"row[{condition.column!r}]"
    if isinstance(condition, Presence):
        if is_number:
            return f"math.isnan({cell})" if condition.op == "missing" else f"not math.isnan({cell})"
        return f"{cell} is None" if condition.op == "missing" else f"{cell} is not None"
    if isinstance(condition, Membership):
        lists_none = condition.or_missing == (condition.op == "in")
        return f"{cell} {condition.op} {{{', '.join(map(repr, [*condition.value, *[None] * lists_none]))}}}"
    if isinstance(condition, Comparison):
        options = [f"{cell} {condition.op} {number_text(condition.value)}"]
    else:
        options = [_interval(cell, interval) for interval in condition.value]
    if condition.or_missing:
        options.append(f"math.isnan({cell})")
    return options[0] if len(options) == 1 else f"({' or '.join(options)})"


def _interval(cell: str, interval: Interval) -> str:
    above, at_most = interval
    start = "" if above is None else f"{number_text(above)} < "
    return f"{start}{cell}" if at_most is None else f"{start}{cell} <= {number_text(at_most)}"


def _reader(spec: NumberSpec | CategorySpec) -> str:
    options = spec.model_dump(mode="json", exclude_defaults=True, exclude={"name", "had_missing"})
    if isinstance(spec, CategorySpec):
        options.setdefault("spellings", {})
    arguments = ", ".join(f"{name}={value!r}" for name, value in options.items())
    return f"{'categories' if isinstance(spec, CategorySpec) else 'read_numbers'}({arguments})"
