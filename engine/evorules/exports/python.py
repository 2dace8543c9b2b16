"""A rule set as one Python file that needs only the standard library."""

import ast
import inspect
from functools import cache

from evorules.rules import phrases
from evorules.rules.checks import Check, ValueTest
from evorules.rules.phrases import number_text
from evorules.rules.rule_set import RuleSet
from evorules.scoring.features import Arithmetic, formula
from evorules.scoring.lowering import MOST_FACTORS, Cause, Program, Ruling, Tests, edges, lower
from evorules.tables.values import scalars
from evorules.tables.values.columns import CategorySpec, Spec

_DOCSTRING = '''"""A rule set from evorules. `predict(record)` gives the label for a dict of column names and values,
and `explain(record)` the whole prediction, as the API does.

None is a missing value. An absent column or an unreadable value raises ValueError.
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
    totals = add_up(matching)
    best = max(totals[label] + COSTS[label] for label in totals)
    leaders = [label for label in totals if totals[label] + COSTS[label] == best]
    label = leaders[0] if matching or DEFAULT is None else DEFAULT
    decided_by = "default" if not matching else "tie" if len(leaders) > 1 else "rules"
    lead = sum(sign * totals[each] for each, sign in LEAD.items())
    band = sum(lead >= least for least in BAND_LEADS)
    factors = []
    for rule, ruled, ruled_band, code, reason, tests in OVERRIDES:
        if holds(tests, row):
            label, band, decided_by = ruled, ruled_band, "override"
            factors.append({"rule": rule, "code": code, "text": reason or describe(tests, row, False), "points": 0})
            break
    factors = [*factors, *causes(POSITIVE if band else label, row)][:MOST_FACTORS]
    by_label = {each: total / PER_SCORE + OFFSETS[each] for each, total in totals.items()}
    odds = {each: math.exp(score - max(by_label.values())) for each, score in by_label.items()}
    return {
        "label": label,
        "score": SCORE(lead),
        "band": BANDS[band] if BANDS else None,
        "scores": {each: round(score, 9) + 0.0 for each, score in by_label.items()},
        "probabilities": {each: odd / sum(odds.values()) for each, odd in odds.items()} if CALIBRATED else None,
        "rules": [rule for rule, _, _ in matching],
        "factors": factors,
        "reasons": [factor["text"] for factor in factors],
        "decided_by": decided_by,
    }


def causes(label, row):
    held = [holds(tests, row) for *_, tests in TERMS]
    reached = held.index(True) if COUNTED and True in held else len(held)
    for side, points, missed, must_hold, must_fail, term, code, reason in CAUSES:
        applies = (must_hold is None or held[must_hold]) and (must_fail is None or not held[must_fail])
        if applies and side == label and term <= reached:
            text = reason or describe(TERMS[term][-1], row, missed)
            yield {"rule": TERMS[term][0], "code": code, "text": text, "points": points}


def holds(tests, row):
    return all(passes(row[name]) for name, (passes, _) in tests.items())


def describe(tests, row, missed):
    facts = [(name, row[name], edges) for name, (passes, edges) in tests.items() if not (missed and passes(row[name]))]
    return facts_text(facts)


def read(record):
    row = {}
    for name, read_cell in COLUMNS.items():
        if name not in record:
            raise ValueError(f"The record lacks {name!r}, which the rules use. Give None for a missing value.")
        try:
            row[name] = read_cell(record[name])
        except ValueError as error:
            raise ValueError(f"Column {name!r}: {error}") from None
    row.update({name: work_out(row) for name, work_out in FEATURES.items()})
    return {name: value if value == value else MISSING for name, value in row.items()}


def above_zero(number):
    return number if number > 0 else MISSING


def categories(values, spellings, **options):
    """A function from a cell to one of `values`, to MISSING, or to None for any other category."""
    code, found = read_categories(values, spellings, **options), [*values, None, MISSING]
    return lambda cell: found[code(cell)]
'''

_ARITHMETIC: Arithmetic[str] = Arithmetic(
    str, lambda sign, one, other: f"({one} {sign} {other})", "({} // 1)".format, "above_zero({})".format
)
_READERS = {"number": "read_numbers", "category": "categories", "date": "read_dates"}


def python_module(rule_set: RuleSet) -> str:
    program, (imports, shared) = lower(rule_set), _shared_source()
    text = "\n".join(f"# {line}" for line in str(rule_set).splitlines())
    start = [_DOCSTRING, "from __future__ import annotations", imports, text, _constants(program), _tables(program)]
    parts = [
        "\n\n".join(start),
        _DECIDING,
        f"# The rest reads cells and words them, with the same code as the service.\n\n{shared}",
        _listed("COLUMNS", [f"{spec.name!r}: {_reader(spec)}" for spec in program.inputs], "{}"),
    ]
    return "\n\n\n".join(part.strip() for part in parts) + "\n"


@cache
def _shared_source() -> tuple[str, str]:
    """The imports of the engine's own readers and phrases, and the code after them."""
    imports: list[str] = []
    bodies = []
    for source in map(inspect.getsource, (scalars, phrases)):
        own = [node for node in ast.parse(source).body if isinstance(node, ast.Import | ast.ImportFrom)]
        imports += map(ast.unparse, own)
        bodies.append("\n".join(source.split("\n")[own[-1].end_lineno :]).strip())
    return "\n".join(dict.fromkeys(imports)), "\n\n\n".join(bodies)


def _constants(program: Program) -> str:
    labels, scale = program.labels, program.scale
    lead = {labels[scale.positive]: 1, labels[1 - scale.positive]: -1} if scale else {}
    score = "None" if not scale else f"{'-' * (scale.sign < 0)}lead" if scale.has_points else "lead / 1000"
    return f"""LABELS = {list(labels)!r}  # a tie goes to the first
BASE = { ({total.label: total.base for total in program.totals})!r}  # {program.unit}
COSTS = { ({total.label: total.cost for total in program.totals})!r}  # added for the decision alone
PER_SCORE, OFFSETS = {program.per_score!r}, { ({total.label: total.offset for total in program.totals})!r}
CALIBRATED = {program.calibrated}
COUNTED = {1 if program.exclusive else None}  # how many of the matching rules count; None is all
DEFAULT = {None if program.fallback is None else labels[program.fallback]!r}  # if no rule matches
POSITIVE = {None if program.positive is None else labels[program.positive]!r}
LEAD, SCORE = {lead!r}, lambda lead: {score}
BANDS, BAND_LEADS = {list(program.bands)!r}, {list(program.band_leads)!r}
MOST_FACTORS = {MOST_FACTORS}
MISSING = math.nan  # fails every comparison"""


def _tables(program: Program) -> str:
    labels = program.labels
    features = [
        f"{each.name!r}: lambda row: {formula(each, [f'row[{name!r}]' for name in each.of], _ARITHMETIC)}"
        for each in program.features
    ]
    terms = [
        f"({program.rule_ids[term.rule]!r}, {labels[term.label]!r}, {term.points}, {_tests(term.tests)})"
        for term in program.terms
    ]
    return "\n\n".join(
        (
            _listed("FEATURES", features, "{}"),
            f"# For each step of each rule: id, label, {program.unit}, and by column a test and its thresholds.\n"
            + _listed("TERMS", terms),
            "# id, label, band, code, reason, tests\n"
            + _listed("OVERRIDES", [_override(program, ruling) for ruling in program.rulings]),
            "# Strongest first: label, points, missed, the terms that hold, fail and word it, code, reason.\n"
            + _listed("CAUSES", [_cause(program, cause) for cause in program.causes]),
        )
    )


def _override(program: Program, ruling: Ruling) -> str:
    fields = (ruling.id, program.labels[ruling.label], ruling.band, ruling.code, ruling.reason)
    return f"({', '.join(map(repr, fields))}, {_tests(ruling.tests)})"


def _cause(program: Program, cause: Cause) -> str:
    terms = (cause.held, cause.failed, cause.term)
    return repr(
        (program.labels[cause.side], program.shown(cause.points), cause.missed, *terms, cause.code, cause.reason)
    )


def _listed(name: str, entries: list[str], brackets: str = "[]") -> str:
    body = "".join(f"\n    {entry}," for entry in entries) + "\n" * bool(entries)
    return f"{name} = {brackets[0]}{body}{brackets[1]}"


def _tests(by_column: Tests) -> str:
    entries = (
        f"{name!r}: (lambda x: {' and '.join(map(_test, own))}, {edges(own)})" for name, own in by_column.items()
    )
    return f"{{{', '.join(entries)}}}"


def _test(test: ValueTest) -> str:
    options = [" and ".join(map(_check, option)) for option in test.options]
    return options[0] if len(options) == 1 else f"({' or '.join(options)})"


def _check(check: Check) -> str:
    if check.op in (">", "<="):
        return f"x {check.op} {number_text(check.threshold)}"
    if check.values:
        return f"x {check.op} {{{', '.join([*map(repr, check.values), *['MISSING'] * (check.op != 'in')])}}}"
    return "x is MISSING" if check.op == "missing" else "x is not MISSING"


def _reader(spec: Spec) -> str:
    options = spec.model_dump(mode="json", exclude_defaults=True, exclude={"name", "had_missing"})
    if isinstance(spec, CategorySpec):
        options.setdefault("spellings", {})
    return f"{_READERS[spec.type]}({', '.join(f'{name}={value!r}' for name, value in options.items())})"
