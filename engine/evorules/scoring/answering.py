"""Gives one record its prediction and words its factors, from the segments that its values fall into."""

from collections.abc import Mapping, Sequence

import numpy as np
import orjson

from evorules.rules.checks import cuts
from evorules.rules.phrases import facts_text
from evorules.scoring.answers import SEPARATOR, Answers, Factor
from evorules.scoring.concluding import conclude
from evorules.scoring.factors import Found
from evorules.scoring.lookups import Lookup
from evorules.scoring.lowering import Program
from evorules.scoring.reasons import FactorFinder, Reasons

_FOUND_BYTES, _FACTOR_BYTES, _ANSWER_BYTES = 250, 600, 200  # about, beside their texts
_MOST_ANSWER_BYTES = 1024**2


class Answerer:
    """It remembers the factors and answers that it has worked out, and no record. Safe to share between threads.

    A record comes as its `mask`, with a bit for each of the tests that it passes, and its segment in each lookup.
    """

    def __init__(self, program: Program, reasons: Reasons, lookups: Sequence[Lookup]) -> None:
        self.program, self.reasons, self.lookups = program, reasons, lookups
        self.position = {lookup.spec.name: at for at, lookup in enumerate(lookups)}
        self._finder, self._bases = FactorFinder(reasons.explanation), [total.base for total in program.totals]
        ends = [*program.first_terms, len(program.terms)]
        self._rules = [
            (rule, (1 << end) - (1 << start), program.terms[start].label, program.terms[start].points)
            for rule, start, end in zip(program.rule_ids, ends, ends[1:], strict=False)
        ]
        self._override_bits = sum(1 << ruling.term for ruling in program.rulings)
        self._factors: dict[tuple[object, ...], Factor] = {}
        self._answers: dict[tuple[int, ...], tuple[bytes, int, int]] = {}
        self._text_bytes = self._answer_bytes = 0

    @property
    def size(self) -> int:
        """About the bytes that it remembers."""
        factors = self._finder.kept * _FOUND_BYTES + len(self._factors) * _FACTOR_BYTES + self._text_bytes
        return factors + self._answer_bytes

    def answers(self, masks: Sequence[int], segments: Sequence[Sequence[int]]) -> Answers:
        found = [
            self._answers.get(own) or self._answer(mask, own)
            for mask, own in zip(masks, map(tuple, segments), strict=True)
        ]
        return Answers(SEPARATOR.join([own[0] for own in found]), [own[1] for own in found], [own[2] for own in found])

    def _answer(self, mask: int, segments: tuple[int, ...]) -> tuple[bytes, int, int]:
        """Returns the JSON, the label and the band, and keeps them: most models give few different answers."""
        totals, rules = self._add_up(mask)
        rulings = self.program.rulings if mask & self._override_bits else ()
        overrides = [(ruling.label, ruling.band) for ruling in rulings if mask >> ruling.term & 1]
        # NumPy's `exp`, as another's last digit may differ from that of a record among many.
        label, band, prediction = conclude(self.program.policy, totals, rules, overrides, np.exp)
        factors = prediction["factors"] = self.factors(mask, label, band, segments)
        prediction["reasons"] = [factor["text"] for factor in factors]
        if self._answer_bytes > _MOST_ANSWER_BYTES:  # begin again, so that what is kept follows the records of now
            self._answers, self._answer_bytes = {}, 0
        # A copy, since orjson leaves kilobytes to spare behind what it writes.
        answer = self._answers[segments] = bytes(memoryview(orjson.dumps(prediction))), label, band
        self._answer_bytes += len(answer[0]) + _ANSWER_BYTES + 8 * len(segments)
        return answer

    def factors(self, mask: int, label: int, band: int, segments: Sequence[int]) -> list[Factor]:
        return [self.worded(found, segments) for found in self._finder.factors(mask, label, band)]

    def worded(self, found: Found, segments: Sequence[int]) -> Factor:
        """Returns a factor with its text. The result is cached and shared, so nobody may change it."""
        names = (str(found.column),) if found.term is None else self.reasons.tested[found.term]
        own = [segments[self.position[name]] for name in names]
        if (factor := self._factors.get(key := (found, *own))) is None:
            text = found.words.reason or self._text(found, dict(zip(names, own, strict=True)))
            points = self.reasons.shown(found.points)
            factor = Factor(column=found.column, rule=found.rule, code=found.words.code, text=text, points=points)
            self._factors[key] = factor
            self._text_bytes += len(text)
        return factor

    def _add_up(self, mask: int) -> tuple[list[int], list[str]]:
        """Returns the labels' totals, and the ids of the rules that match."""
        totals, is_exclusive = self._bases.copy(), self.program.exclusive
        rules: list[str] = []
        for rule, bits, label, points in self._rules:
            if steps := mask & bits:
                if not (is_exclusive and rules):
                    totals[label] += points * steps.bit_count()
                rules.append(rule)
        return totals, rules

    def _text(self, factor: Found, segments: Mapping[str, int]) -> str:
        """What is true of the record in a factor's column, in each column of a term that held, or where one failed."""
        facts, term = [], factor.term
        for name, segment in segments.items():
            lookup = self.lookups[self.position[name]]
            if term is None:
                facts.append((name, lookup.example(segment), self.reasons.cuts[name]))
            elif not factor.missed or not lookup.masks[segment] >> term & 1:
                facts.append((name, lookup.example(segment), cuts(self.reasons.tested[term][name])))
        is_override = term is not None and term >= len(self.program.terms)
        return facts_text(facts, {} if is_override else self.program.fills)
