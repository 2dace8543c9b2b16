"""A rule set as one Python file that needs only the standard library."""

import ast
import inspect
from collections.abc import Sequence
from functools import cache

from evorules.rules import phrases
from evorules.rules.checks import COMPARISONS, Check, ValueTest, cuts
from evorules.rules.phrases import number_text
from evorules.rules.rule_set import RuleSet
from evorules.scoring import concluding, factors, formulas
from evorules.scoring.lowering import Program, Tests, lower
from evorules.scoring.reasons import Reasons, lower_reasons
from evorules.tables.values import scalars
from evorules.tables.values.columns import CategorySpec, Spec

_DOCSTRING = '''"""A rule set from evorules. `predict(record)` gives the label for a dict of column names and values,
and `explain(record)` the whole prediction, as the API does.

None is a missing value. An absent column, an unreadable value, or a missing one that an override needs raises
ValueError.
"""'''

_DECIDING = '''
def predict(record):
    return explain(record)["label"]


def matching_rules(record):
    """The id, the label and the points of each rule that matches, over all the steps that the record passes."""
    row, points = read(record), {}
    for rule, label, worth, tests in TERMS:
        if holds(tests, row):
            points[rule, label] = points.get((rule, label), 0) + worth
    return [(*rule, worth) for rule, worth in points.items()]


def scores(record):
    """Each label's base plus the points of the rules that count."""
    return add_up(matching_rules(record))


def probabilities(record):
    return explain(record)["probabilities"]


def add_up(matching):
    totals = dict(BASE)
    for _, label, points in matching[:COUNTED]:
        totals[label] += points
    return totals


def explain(record):
    row, matching = read(record), matching_rules(record)
    overrides = [(LABELS.index(label), band) for label, band, tests in OVERRIDES if holds(tests, row)]
    rules = [rule for rule, _, _ in matching]
    label, band, prediction = conclude(POLICY, list(add_up(matching).values()), rules, overrides)
    held = sum(holds(tests, row) << at for at, tests in enumerate(TESTS))
    for each in find_factors(EXPLANATION, held, label, band):
        text = each.words.reason or describe(each, row)
        points = each.points if PER_POINT == 1 else each.points / PER_POINT
        factor = {"column": each.column, "rule": each.rule, "code": each.words.code, "text": text, "points": points}
        prediction["factors"].append(factor)
        prediction["reasons"].append(text)
    return prediction


def holds(tests, row):
    return all(passes(row[name]) for name, (passes, _) in tests.items())


def describe(factor, row):
    if factor.term is None:
        return facts_text([(factor.column, row[factor.column], CUTS[factor.column])], FILLS)
    tests = TESTS[factor.term].items()
    facts = [(name, row[name], cuts) for name, (passes, cuts) in tests if not (factor.missed and passes(row[name]))]
    return facts_text(facts, FILLS if factor.term < len(TERMS) else {})


def read(record):
    row = {}
    for name, read_cell in COLUMNS.items():
        if name not in record:
            raise ValueError(f"The record lacks {name!r}, which the rules use. Give None for a missing value.")
        try:
            row[name] = read_cell(record[name])
        except ValueError as error:
            raise ValueError(f"Column {name!r}: {error}") from None
    row.update({each.name: feature_value(each, [row[name] for name in each.of]) for each in FEATURES})
    for name, override in REQUIRED.items():
        if row[name] != row[name]:
            raise ValueError(f"{name!r} is missing, and the override {override} needs it, so there is no answer.")
    return {name: value if value == value else MISSING for name, value in row.items()}


def categories(values, spellings, **options):
    """A function from a cell to one of `values`, to MISSING, or to None for any other category."""
    code, found = read_categories(values, spellings, **options), [*values, None, MISSING]
    return lambda cell: found[code(cell)]
'''

_NOT_FOR_READING = {"name", "had_missing", "fill", "range", "bounds"}
_READERS = {"number": "read_numbers", "category": "categories", "date": "read_dates"}


def python_module(rule_set: RuleSet) -> str:
    program, (imports, shared) = lower(rule_set), _shared_source()
    reasons, text = lower_reasons(rule_set, program), "\n".join(f"# {line}" for line in str(rule_set).splitlines())
    start = [_DOCSTRING, "from __future__ import annotations", imports, text, _constants(program)]
    parts = [
        "\n\n".join([*start, *_tables(program, reasons)]),
        _DECIDING,
        f"# The rest is the service's own code. It reads cells, works out features, decides and explains.\n\n{shared}",
        _listed("COLUMNS", [f"{spec.name!r}: {_reader(spec)}" for spec in program.inputs], "{}"),
        _listed("FEATURES", list(map(repr, program.features))),
        _listed("POLICY", [f"{name}={own!r}" for name, own in program.policy._asdict().items()], ("Policy(", ")")),
        _explanation(reasons),
    ]
    return "\n\n\n".join(part.strip() for part in parts) + "\n"


@cache
def _shared_source() -> tuple[str, str]:
    """The imports of the engine's own readers, phrases, formulas, decision and factors, and the code after them."""
    imports: list[str] = []
    bodies = []
    for source in map(inspect.getsource, (scalars, phrases, formulas, concluding, factors)):
        own = [node for node in ast.parse(source).body if isinstance(node, ast.Import | ast.ImportFrom)]
        imports += (line for line in map(ast.unparse, own) if not line.startswith("from evorules"))
        bodies.append("\n".join(source.split("\n")[own[-1].end_lineno :]).strip())
    return "\n".join(dict.fromkeys(imports)), "\n\n\n".join(bodies)


def _constants(program: Program) -> str:
    return f"""LABELS = {list(program.labels)!r}  # a tie goes to the first
BASE = { ({total.label: total.base for total in program.totals})!r}  # {program.unit}
COUNTED = {1 if program.exclusive else None}  # how many of the matching rules count; None is all
FILLS = {dict(program.fills)!r}  # what the rules read for a missing value; their tests have these built in
REQUIRED = {dict(program.required)!r}  # by column, the override that refuses a missing value
MISSING = math.nan  # fails every comparison"""


def _tables(program: Program, reasons: Reasons) -> list[str]:
    labels = program.labels
    terms = [
        f"({program.rule_ids[term.rule]!r}, {labels[term.label]!r}, {term.points}, {_tests(term.tests)})"
        for term in program.terms
    ]
    overrides = [f"({labels[each.label]!r}, {each.band}, {_tests(each.tests)})" for each in program.rulings]
    return [
        f"# For each step of each rule: id, label, {program.unit}, and by column a test and its thresholds.\n"
        + _listed("TERMS", terms),
        "# label, band, tests\n" + _listed("OVERRIDES", overrides),
        "# For the reasons: the tests above, and then those of each column in a rule on several.\n"
        + _listed(
            "TESTS", ["*(each[-1] for each in TERMS + OVERRIDES)", *map(_tests, reasons.tested[len(program.tested) :])]
        ),
    ]


def _explanation(reasons: Reasons) -> str:
    fields = (
        _listed(f"    {name}", list(map(repr, value)), indent=4)
        if isinstance(value, tuple)
        else f"    {name} = {value}"
        for name, value in reasons.explanation._asdict().items()
    )
    listed = "".join(f"{field},\n" for field in fields)
    return f"CUTS, PER_POINT = {reasons.cuts!r}, {reasons.per_point}\nEXPLANATION = Explanation(\n{listed})"


def _listed(name: str, entries: list[str], brackets: Sequence[str] = "[]", indent: int = 0) -> str:
    margin = "\n" + " " * indent
    body = "".join(f"{margin}    {entry}," for entry in entries) + margin * bool(entries)
    return f"{name} = {brackets[0]}{body}{brackets[1]}"


def _tests(by_column: Tests) -> str:
    entries = (f"{name!r}: (lambda x: {' and '.join(map(_test, own))}, {cuts(own)})" for name, own in by_column.items())
    return f"{{{', '.join(entries)}}}"


def _test(test: ValueTest) -> str:
    options = [" and ".join(map(_check, option)) for option in test.options]
    return options[0] if len(options) == 1 else f"({' or '.join(options)})"


def _check(check: Check) -> str:
    if check.op in COMPARISONS:
        return f"x {check.op} {number_text(check.threshold)}"
    if check.values:
        return f"x {check.op} {{{', '.join([*map(repr, check.values), *['MISSING'] * (check.op != 'in')])}}}"
    return "x is MISSING" if check.op == "missing" else "x is not MISSING"


def _reader(spec: Spec) -> str:
    options = spec.model_dump(mode="json", exclude_defaults=True, exclude=_NOT_FOR_READING)
    if isinstance(spec, CategorySpec):
        options.setdefault("spellings", {})
    return f"{_READERS[spec.type]}({', '.join(f'{name}={value!r}' for name, value in options.items())})"
