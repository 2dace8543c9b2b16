"""A lowered rule set as SQL expressions, in steps of which each names the columns of the one before."""

from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

from evorules.exports.reasons import Slots
from evorules.exports.sql.dialects import SqlDialect, quoted
from evorules.exports.sql.layout import Lines, added, case, indented, joined, shallow
from evorules.exports.sql.reading import read_category, read_date, read_number
from evorules.names import Names
from evorules.rules.checks import Check, ValueTest
from evorules.rules.phrases import name_text, number_text
from evorules.scoring.features import Arithmetic, formula
from evorules.scoring.lowering import Cause, Program, Term, Tests
from evorules.scoring.outputs import REASON_COLUMNS, Output
from evorules.tables.values.columns import CategorySpec, NumberSpec

Columns = dict[str, Lines]
"""Expressions by their aliases."""

_OWN_NAMES = ["source_row", "unreadable", "first_match", "override", "decided", "banded", "highest", "causes"]
_ARITHMETIC: Arithmetic[str] = Arithmetic(
    str,
    lambda sign, one, other: f"({one} {sign} {other})",
    "floor({})".format,
    "CASE WHEN {0} > 0 THEN {0} END".format,
)


class Subquery(NamedTuple):
    name: str
    columns: Columns
    keeps_all: bool = False
    """Whether it hands on the columns of the one before."""


class Steps:
    """`subqueries` run from the innermost out, and `outputs` are expressions over the last."""

    def __init__(self, program: Program, dialect: SqlDialect, outputs: Sequence[Output]) -> None:
        self._program, self._dialect, self._slots = program, dialect, Slots(program)
        self._names = Names(_OWN_NAMES)
        self._labels = [dialect.string(label) for label in program.labels]
        self._aliases = {each.name: self._alias(each.name) for each in program.inputs}
        self._aliases |= {each.name: self._alias(each.name) for each in program.features}
        self._totals = [self._alias(f"{label} ({program.unit})") for label in program.labels]
        numbers = [self._aliases[spec.name] for spec in program.inputs if not isinstance(spec, CategorySpec)]
        scores = {"first_match": self._first_match()} if program.exclusive else self._sums()
        if program.rulings:
            branches = [
                (self._holds(each.tests), f"{at}{_comment(each.id)}") for at, each in enumerate(program.rulings)
            ]
            scores["override"] = case(branches, "-1")
        if numbers:
            scores["unreadable"] = [joined("OR", [f"abs({number}) = {dialect.infinity}" for number in numbers])]
        decision = {"decided": self._label()} | ({"banded": self._band()} if program.bands else {})
        if "probability" in outputs:
            decision["highest"] = [self._greatest(self._label_scores())]
        reading, explains = self._reading(), "reasons" in outputs
        self.subqueries = [
            *reading,
            Subquery("scores", scores, explains and bool(reading)),
            Subquery("decision", decision, True),
            *([Subquery("explained", {"causes": self._causes()}, True)] if explains else []),
        ]
        self.outputs: Columns = {
            name: case([("unreadable", "NULL")] * bool(numbers), lines)
            for output in outputs
            for name, lines in self._output(output).items()
        }

    @property
    def width(self) -> int:
        """The most columns that one subquery has."""
        widths = [0]
        for subquery in self.subqueries:
            widths.append(len(subquery.columns) + widths[-1] * subquery.keeps_all)
        return max(widths)

    def _reading(self) -> list[Subquery]:
        program, dialect = self._program, self._dialect
        cells: Columns = {}
        values: Columns = {}
        for spec in program.inputs:
            # Unless a name is qualified, SQLite takes one that the table lacks for a string.
            source, text = f"source.{quoted(spec.name)}", self._alias(f"{spec.name} (text)")
            if isinstance(spec, CategorySpec):
                reading = read_category(spec, program.named(spec.name), dialect, source, text)
            elif isinstance(spec, NumberSpec):
                reading = read_number(spec, dialect, source, self._alias(f"{spec.name} (cell)"), text)
            else:
                reading = read_date(spec, dialect, source, self._alias(f"{spec.name} (cell)"), text)
            cells |= reading.cells
            values[self._aliases[spec.name]] = reading.value
        features = {
            self._aliases[each.name]: [formula(each, [self._aliases[name] for name in each.of], _ARITHMETIC)]
            for each in program.features
        }
        steps = Subquery("cells", cells), Subquery("as_read", values), Subquery("features", features, True)
        return [step for step in steps if step.columns]

    def _first_match(self) -> Lines:
        terms = self._program.terms
        return case(
            [(self._holds(term.tests), f"{at}{self._rule(term)}") for at, term in enumerate(terms)], str(len(terms))
        )

    def _sums(self) -> Columns:
        parts = [[[f"{total.base}  -- base" if total.base else "0"]] for total in self._program.totals]
        for term in self._program.terms:
            counted = f"CASE WHEN {self._holds(term.tests)} THEN {term.points} ELSE 0 END"
            parts[term.label].append([counted + self._rule(term)])
        # The last term may end in a comment, so the sum is closed on a line of its own.
        return {alias: ["(", *indented(added(own)), ")"] for alias, own in zip(self._totals, parts, strict=True)}

    def _label(self) -> Lines:
        """A CASE takes the first branch that fits, which is how a tie falls."""
        program, labels = self._program, self._labels
        if program.exclusive:
            firsts = [(str(at), labels[term.label]) for at, term in enumerate(program.terms)]
            by_rules = case(firsts, labels[program.fallback or 0], of="first_match")
        else:
            with_costs = [
                f"{alias} + {number_text(total.cost)}" if total.cost else alias
                for alias, total in zip(self._totals, program.totals, strict=True)
            ]
            unmatched = [] if program.fallback is None else [("0", f"{labels[program.fallback]}  -- no rule matches")]
            leading = [*unmatched, *zip(with_costs[:-1], labels, strict=False)]
            by_rules = case(leading, labels[-1], of=self._greatest(with_costs))
        return case([(str(at), labels[each.label]) for at, each in enumerate(program.rulings)], by_rules, of="override")

    def _band(self) -> Lines:
        program = self._program
        assert program.scale is not None
        bands, sign = [self._dialect.string(band) for band in program.bands], program.scale.sign
        rungs = [
            (f"{self._score()} {'>=' if sign > 0 else '<='} {sign * least}", band)
            for least, band in zip(program.band_leads, bands[1:], strict=True)
        ]
        ruled = [(str(at), bands[each.band]) for at, each in enumerate(program.rulings)]
        return case(ruled, case(rungs[::-1], bands[0]), of="override")

    def _causes(self) -> Lines:
        """The tokens of all the causes that apply, strongest first, as one text."""
        program, slots = self._program, self._slots
        side = "decided"
        if program.bands:
            first, positive = self._dialect.string(program.bands[0]), self._labels[program.positive or 0]
            side = f"CASE banded WHEN {first} THEN decided ELSE {positive} END"
        ruled = [(str(at), f"'{slots.token(each)}'") for at, each in enumerate(program.rulings)]
        by_side: dict[int, list[str]] = {}
        for cause in program.causes:
            by_side.setdefault(cause.side, []).append(self._cause(cause))
        causes = case([(self._labels[at], joined("||", own)) for at, own in by_side.items()], "''", of=side)
        return ["(", *indented(case(ruled, "''", of="override")), ") || (", *indented(causes), ")"]

    def _cause(self, cause: Cause) -> str:
        token, terms = f"'{self._slots.token(cause)}'", self._program.terms
        if self._program.exclusive:
            return f"CASE WHEN first_match {'>' if cause.missed else '='} {cause.term} THEN {token} ELSE '' END"
        failed = "" if cause.failed is None else f" WHEN {self._holds(terms[cause.failed].tests)} THEN ''"
        if cause.held is None:
            return f"CASE{failed} ELSE {token} END"
        return f"CASE{failed} WHEN {self._holds(terms[cause.held].tests)} THEN {token} ELSE '' END"

    def _output(self, output: Output) -> Columns:
        program, slots = self._program, self._slots
        if output == "reasons":
            codes = [(f"'{token}'", self._dialect.string(code)) for token, code in slots.codes.items()]
            return {
                name: case(codes, "CAST(NULL AS TEXT)", of=f"substr(causes, {slots.start(at)}, {slots.width})")
                for at, name in enumerate(REASON_COLUMNS)
            }
        if output == "probability":
            return {output: self._probability()}
        if output == "score":
            whole = program.per_point == 1
            return {
                output: [self._score() if whole else f"{self._dialect.to_double(self._score())} / {program.per_point}"]
            }
        return {output: ["decided" if output == "prediction" else "banded"]}

    def _score(self) -> str:
        """In the totals' unit."""
        scale = self._program.scale
        assert scale is not None
        rising = scale.positive if scale.sign > 0 else 1 - scale.positive
        return f"({self._totals[rising]} - {self._totals[1 - rising]})"

    def _label_scores(self) -> list[str]:
        program, dialect = self._program, self._dialect
        return [
            f"{dialect.to_double(alias)} / {dialect.number(program.per_score)}"
            + (f" + {dialect.number(total.offset)}" if total.offset else "")
            for alias, total in zip(self._totals, program.totals, strict=True)
        ]

    def _probability(self) -> Lines:
        program, dialect, scores = self._program, self._dialect, self._label_scores()
        # PostgreSQL stops a query where exp would give 0.
        odds = [f"exp({dialect.greatest}({score} - highest, -700))" for score in scores]
        if program.positive is None:
            own = case(list(zip(self._labels, odds, strict=True)), "NULL", of="decided")
        else:
            own = [odds[program.positive]]
        return [*own, f"/ ({joined('+', odds)})"]

    def _greatest(self, numbers: list[str]) -> str:
        if len(numbers) == 1:
            return numbers[0]
        return f"{self._dialect.greatest}({', '.join(shallow(numbers, self._greatest))})"

    def _rule(self, term: Term) -> str:
        return _comment(self._program.rule_ids[term.rule])

    def _holds(self, tests: Tests) -> str:
        # A comparison with NULL gives NULL. Nothing here is negated afterwards, so that counts as false.
        return joined("AND", [self._test(test) for test in chain(*tests.values())])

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


def _comment(rule_id: str) -> str:
    return f"  -- {name_text(rule_id)}"
