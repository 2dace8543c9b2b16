"""A lowered rule set as SQL expressions, in steps of which each names the columns of the one before."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from evorules.exports.reasons import STAGES, Slots
from evorules.exports.sql.dialects import SqlDialect, quoted
from evorules.exports.sql.expressions import Doubles, Expressions
from evorules.exports.sql.layout import Lines, added, case, indented, joined
from evorules.exports.sql.reading import read_category, read_date, read_number
from evorules.names import Names
from evorules.rules.phrases import name_text, number_text
from evorules.scoring.formulas import STEPS, work_out_formula
from evorules.scoring.lowering import Program, Term
from evorules.scoring.outputs import REASON_COLUMNS, Output
from evorules.scoring.reasons import Reasons
from evorules.tables.values.columns import CategorySpec, NumberSpec

Columns = dict[str, Lines]
"""Expressions by their aliases."""

_REACH = {True: "raised_to", False: "lowered_to"}  # the furthest band of the overrides that match, either way
_OWN_NAMES = [
    *("source_row", "unanswered", "first_match", "override", *_REACH.values()),
    *("decided", "banded", "highest", "label", "causes"),
]


class Subquery(NamedTuple):
    name: str
    columns: Columns
    keeps_all: bool = False
    """Whether it hands on the columns of the one before."""


class Steps:
    """`subqueries` run from the innermost out, and `outputs` are expressions over the last."""

    def __init__(
        self, program: Program, dialect: SqlDialect, outputs: Sequence[Output], reasons: Reasons | None
    ) -> None:
        """`reasons` are needed if they are among the `outputs`."""
        self._program, self._dialect, self._names = program, dialect, Names(_OWN_NAMES)
        self._labels = [dialect.string(label) for label in program.labels]
        self._aliases = {each.name: self._alias(each.name) for each in program.inputs}
        self._aliases |= {each.name: self._alias(each.name) for each in program.features}
        self._totals = [self._alias(f"{label} ({program.unit})") for label in program.labels]
        self._stages: dict[str, Columns] = defaultdict(dict)
        self._say = Expressions(dialect, self._aliases, self._named)
        reading = self._reading()
        self._scores()
        self._stages["decision"] = {"decided": self._label()} | ({"banded": self._band()} if program.bands else {})
        if "probability" in outputs:
            self._stages["decision"]["highest"] = [self._say.combine("greatest", self._label_scores())]
        self._slots = self._explain(reasons) if reasons else None
        self.subqueries = list(reading)
        for stage in (*STEPS, "features", "scores", "decision", "labels", *STAGES, "explained"):
            # Only the reasons look at a record's values again, once it has its scores.
            keeps_all = bool(self.subqueries) and (stage != "scores" or reasons is not None)
            self.subqueries += [Subquery(stage, own, keeps_all)] if (own := self._stages.get(stage)) else []
        refusing = [("unanswered", "NULL")] * ("unanswered" in self._stages["scores"])
        self.outputs: Columns = {
            name: case(refusing, lines) for output in outputs for name, lines in self._output(output).items()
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
            source, alias = f"source.{quoted(spec.name)}", partial(self._alias_of_part, spec.name)
            if isinstance(spec, CategorySpec):
                reading = read_category(spec, program.named(spec.name), dialect, source, alias("text"))
            elif isinstance(spec, NumberSpec):
                reading = read_number(spec, dialect, source, alias)
            else:
                reading = read_date(spec, dialect, source, alias)
            cells |= reading.cells
            values[self._aliases[spec.name]] = reading.value
        for each in program.features:
            inputs, doubles = [self._aliases[name] for name in each.of], Doubles(dialect, each.name, self._named)
            self._stages["features"][self._aliases[each.name]] = [work_out_formula(each, inputs, doubles)]
        return [step for step in (Subquery("cells", cells), Subquery("as_read", values)) if step.columns]

    def _scores(self) -> None:
        program, aliases = self._program, self._aliases
        scores = {"first_match": self._first_match()} if program.exclusive else self._sums()
        if program.rulings:
            branches = [
                (self._say.holds(each.tests), f"{at}{_comment(each.id)}") for at, each in enumerate(program.rulings)
            ]
            scores["override"] = case(branches, "-1")
        for raises in (True, False) if program.bands else ():
            if rulings := [each for each in program.by_reach if each.raises == raises]:
                scores[_REACH[raises]] = case(
                    [(self._say.holds(each.tests), str(each.band)) for each in rulings], "NULL"
                )
        numbers = [aliases[spec.name] for spec in program.inputs if not isinstance(spec, CategorySpec)]
        faults = [f"abs({number}) = {self._dialect.infinity}" for number in numbers]
        if faults := faults + [f"{aliases[name]} IS NULL" for name in program.required]:
            scores["unanswered"] = [joined("OR", faults)]
        self._stages["scores"] = scores

    def _first_match(self) -> Lines:
        terms = self._program.terms
        return case(
            [(self._say.holds(term.tests), f"{at}{self._rule(term)}") for at, term in enumerate(terms)], str(len(terms))
        )

    def _sums(self) -> Columns:
        parts = [[[f"{total.base}  -- base" if total.base else "0"]] for total in self._program.totals]
        for term in self._program.terms:
            counted = f"CASE WHEN {self._say.holds(term.tests)} THEN {term.points} ELSE 0 END"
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
            by_rules = case(leading, labels[-1], of=self._say.combine("greatest", with_costs))
        return case([(str(at), labels[each.label]) for at, each in enumerate(program.rulings)], by_rules, of="override")

    def _band(self) -> Lines:
        """Returns SQL for the position of a row's band."""
        program, scale = self._program, self._program.scale
        assert scale is not None
        rungs = [
            (f"{self._score()} {'>=' if scale.sign > 0 else '<='} {scale.sign * least}", str(at))
            for at, least in enumerate(program.band_leads, 1)
        ]
        own = " ".join(line.strip() for line in case(rungs[::-1], "0"))
        moved = {
            True: f"{self._dialect.greatest}({own}, raised_to)",
            False: f"{self._dialect.least}({own}, lowered_to)",
        }
        branches = [
            (f"override IN ({', '.join(places)})", moved[raises])
            for raises in (True, False)
            if (places := [str(at) for at, each in enumerate(program.rulings) if each.raises == raises])
        ]
        return case(branches, own)

    def _explain(self, reasons: Reasons) -> Slots[str]:
        program = self._program
        positions = [(label, str(at)) for at, label in enumerate(self._labels)]
        self._stages["labels"]["label"] = case(positions, "NULL", of="decided")
        side = f"CASE banded WHEN 0 THEN label ELSE {program.positive} END" if program.bands else "label"
        slots = Slots(program, reasons, self._say, "label", side, "first_match" if program.exclusive else None)
        self._stages["explained"]["causes"] = [slots.tokens]
        return slots

    def _named(self, stage: str, name: str, expression: str) -> str:
        alias = self._alias(name)
        self._stages[stage][alias] = [expression]
        return alias

    def _output(self, output: Output) -> Columns:
        program = self._program
        if output == "reasons":
            slots = self._slots
            assert slots is not None
            names = [(f"'{token}'", self._dialect.string(name)) for token, name in slots.names.items()]
            return {
                column: case(names, "CAST(NULL AS TEXT)", of=f"substr(causes, {slots.start(at)}, {slots.width})")
                for at, column in enumerate(REASON_COLUMNS)
            }
        if output == "band":
            bands = [(str(at), self._dialect.string(band)) for at, band in enumerate(program.bands)]
            return {output: case(bands, "NULL", of="banded")}
        if output == "probability":
            return {output: self._probability()}
        if output == "score":
            whole = program.per_point == 1
            return {
                output: [self._score() if whole else f"{self._dialect.to_double(self._score())} / {program.per_point}"]
            }
        return {output: ["decided"]}

    def _score(self) -> str:
        """Returns SQL for a row's score, in the unit of the labels' totals."""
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

    def _rule(self, term: Term) -> str:
        return _comment(self._program.rule_ids[term.rule])

    def _alias_of_part(self, column: str, part: str) -> str:
        return self._alias(f"{column} ({part})")

    def _alias(self, wish: str) -> str:
        printable = "".join(char if char.isprintable() else " " for char in wish)
        # PostgreSQL cuts a name at 63 bytes, and a number may yet be added.
        return quoted(self._names.fresh(printable.encode()[:56].decode(errors="ignore")))


def _comment(rule_id: str) -> str:
    return f"  -- {name_text(rule_id)}"
