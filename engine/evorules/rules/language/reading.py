"""From a text to a rule set, with the columns of a model or of a table."""

import math
import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from evorules.errors import InputError
from evorules.rules.definition import (
    MAX_OVERRIDES,
    MAX_SCORE,
    Calibration,
    ColumnWording,
    Definition,
    Override,
    Rule,
    thousandths,
)
from evorules.rules.gaps import tested_for_missing
from evorules.rules.given import Given, last_number, override_ids
from evorules.rules.language.decision import with_decision
from evorules.rules.language.grammar import NUMERAL
from evorules.rules.language.statements import Line, Statements, Word, read_statements
from evorules.rules.language.vocabulary import Vocabulary, target_for
from evorules.rules.rule_set import RuleSet
from evorules.rules.scale import scale_of
from evorules.rules.text import override_line, rule_line
from evorules.rules.tidying import needless_conditions
from evorules.tables.options import ReadOptions
from evorules.tables.profile.schema import Profile
from evorules.tables.specs import profiled_specs

_CLOSINGS = {"cut", "default", "labels"}
_GUESS = ReadOptions()


def read_rules(
    text: str,
    parent: RuleSet | None = None,
    profile: Profile | None = None,
    options: ReadOptions = _GUESS,
    target: str | None = None,
    max_rules: int = 1000,
) -> RuleSet:
    """Returns the rule set that a text describes. Raises an InputError that names the line and the place of a mistake.

    Its columns and labels are those of the `parent` that it is an edit of, and of a dataset's `profile`. A whole text,
    with its first line and the line that gives the answer, says all. A shorter one keeps the rest from its parent.
    """
    said = read_statements(text, max_rules + MAX_OVERRIDES)
    if not said.lines and not said.sentences:
        raise InputError("The text has no rule. One reads: IF age < 21 AND home = rent THEN bad +1.5.")
    said.lines = [_with_its_worth(line, parent, profile) for line in said.lines]
    target, labels = _target_and_labels(said, parent, profile, target)
    table = {name: spec for name, spec in profiled_specs(profile, options).items() if name != target} if profile else {}
    words = Vocabulary(labels, parent.columns if parent else (), parent.features if parent else (), table)
    return _Reading(said, words, parent, target).rule_set()


def _with_its_worth(line: Line, parent: RuleSet | None, profile: Profile | None) -> Line:
    """Returns the line with a number at its label's end taken as its worth, unless the whole is a known label.

    The parser reads the number in `THEN bad 2` and `THEN bad+2` as part of the label, as it is in `THEN grade 2`.
    """
    label = line.label
    found = re.fullmatch(f"(.{{1,200}}?)(?: |(?=[-+]))({NUMERAL})", label.text)
    if line.worth or not found or label.token.type == "QUOTED":
        return line
    known = [parent.labels if parent else (), *(column.labels or () for column in (profile.columns if profile else ()))]
    if any(label.text in labels for labels in known):
        return line
    return replace(line, label=replace(label, text=found[1]), worth=replace(label, text=found[2]))


def _target_and_labels(
    said: Statements, parent: RuleSet | None, profile: Profile | None, target: str | None
) -> tuple[str, tuple[str, ...]]:
    heading = said.sentences.get("heading")
    target = target or (heading.first.text if heading else None)
    if parent:
        return target or parent.target, parent.labels
    if profile is None:
        raise InputError("A text takes its columns and labels from a model or from a dataset. Name one.")
    tested = {test.column.text for line in said.lines for test in line.tests}
    values = {column.name: column.labels for column in profile.columns if column.labels and column.name not in tested}
    target = target or target_for((line.label for line in said.lines), values)
    if not (labels := profile.column(target).labels):
        raise InputError(f"{target!r} has too many values to be what rules predict.", field="target")
    return target, tuple(labels)


class _Reading:
    def __init__(self, said: Statements, words: Vocabulary, parent: RuleSet | None, target: str) -> None:
        self._said, self._sentences, self._words, self._parent = said, said.sentences, words, parent
        self._is_whole = "heading" in said.sentences and not _CLOSINGS.isdisjoint(said.sentences)
        self._frame = self._empty_model(target)

    def rule_set(self) -> RuleSet:
        said, words = self._said, self._words
        for sentence in said.features:
            words.define(sentence)
        frame = self._frame = self._frame.model_copy(update=self._start())
        self._frame = with_decision(frame, self._parent, self._sentences.get("cut"), self._sentences.get("bands"))
        parts = [self._part(line, id) for line, id in zip(said.lines, self._ids(), strict=True)]
        rules = [part for part in parts if isinstance(part, Rule)]
        fields: dict[str, Any] = {
            "rules": rules,
            "overrides": [part for part in parts if isinstance(part, Override)] or self._frame.overrides,
            "column_wording": self._frame.column_wording | self._wordings(),
        }
        fields |= self._columns(rules)
        try:
            rule_set = RuleSet.from_dict({**dict(self._frame), **fields})
        except InputError as error:
            for line, part in zip(said.lines, parts, strict=True):
                if re.match(f"(rule|override) {re.escape(part.id)}[ :,]", error.fact):
                    raise line.label.mistake(f"{error.fact}.") from None
            raise
        tested = words.tested
        for line, part in zip(said.lines, parts, strict=True):
            with line.tests[0].column.blamed():
                needless_conditions(part, {name: tested[name] for name in {each.column for each in part.conditions}})
        return rule_set

    def _empty_model(self, target: str) -> Definition:
        """Returns a model without rules, with the policy and the labels, and all that is kept from the parent."""
        parent, sentences, words = self._parent, self._sentences, self._words
        kind, *named = sentences["heading"].parts[1] if "heading" in sentences else (self._kind_without_heading(),)
        fields: dict[str, Any] = {"target": target, "policy": "weighted" if kind in ("weights", "points") else kind}
        if "labels" in sentences:
            words.labels = tuple(dict.fromkeys((*map(words.label, sentences["labels"].parts), *words.labels)))
        fields |= {"labels": words.labels, "columns": (), "rules": (), "positive": parent and parent.positive}
        if parent and parent.policy == fields["policy"] and not self._is_whole:
            fields = dict(parent) | fields
        fields["means"] = parent.means if parent else ()
        frame = Definition.model_construct(**fields)
        changes: dict[str, Any] = {"calibration": self._calibration() if kind == "points" else None}
        changes |= {"labels_ignore_bands": True} if "contradiction" in sentences else {}
        named += [sentences[name].first for name in ("cut", "calibration") if name in sentences]
        for word in named:
            if words.label(word) != words.label(named[0]):
                raise word.mistake(f"Line {named[0].token.line} makes {named[0].text!r} the label of interest.")
            if words.label(word) != frame.label_of_interest:
                changes["positive"] = words.label(word)
        if kind == "points" and len(words.labels) != 2:
            raise sentences["heading"].first.mistake("Points need two labels.")
        return frame.model_copy(update=changes)

    def _kind_without_heading(self) -> str:
        if (parent := self._parent) is None:
            return "weights" if any(line.worth for line in self._said.lines) else "first_match"
        return "points" if parent.calibration else "weights" if parent.weighted else parent.policy

    def _calibration(self) -> Calibration:
        before = self._parent and self._parent.calibration
        if not (sentence := self._sentences.get("calibration")):
            if before:
                return before
            fact = "Points need a line such as: The log-odds of bad are -3.2 + 0.7 times the score."
            raise self._sentences["heading"].first.mistake(fact)
        _, intercept, sign, slope = sentence.parts
        if not slope.number:
            raise slope.mistake("This must not be 0.")
        numbers = {"intercept": intercept.number, "per_point": slope.number * (-1 if sign.text == "-" else 1)}
        if before and all(float(f"{getattr(before, name):.6g}") == own for name, own in numbers.items()):
            return before
        with intercept.blamed():
            return Calibration(**numbers)

    def _start(self) -> dict[str, Any]:
        """Returns the fields that hold before any rule matches. The parent's stay where they come to the same."""
        frame, parent, sentences = self._frame, self._parent, self._sentences
        fields: dict[str, Any] = {"base": None, "base_points": frame.base_points or 0} if frame.calibration else {}
        fields |= {} if frame.calibration else {"base_points": None}
        if sentence := sentences.get("default"):
            label = self._words.label(sentence.first)
            fields["default"] = None if label == frame.labels[0] and not (parent and parent.default) else label
        if sentence := sentences.get("score_start"):
            if not (frame.weighted and len(frame.labels) == 2):
                raise sentence.first.mistake("Only rules with weights and two labels have one score.")
            if frame.calibration:
                return fields | {"base_points": _whole(sentence.first)}
            start, before = _score(sentence.first), parent.base if parent else None
            scale = scale_of(frame.model_copy(update={"base": before, "bands": ()}))
            return fields | {"base": before if scale and scale.start == thousandths(start) else _base(start, frame)}
        for name, field in (("starts", "base"), ("costs", "costs")):
            if sentence := sentences.get(name):
                fields[field] = self._by_label(sentence.parts[0], field)
        return fields

    def _by_label(self, words: list[Word], field: str) -> Mapping[str, float] | None:
        pairs = zip(words[::2], words[1::2], strict=True)
        scores = {self._words.label(label): _score(number) for label, number in pairs}
        if parent := self._parent:
            before = parent.base_thousandths() if field == "base" else parent.cost_thousandths()
            if before == [thousandths(scores.get(label, 0)) for label in parent.labels]:
                return parent.base if field == "base" else parent.costs
        return scores if field == "base" else {label: math.exp(min(own, 700)) for label, own in scores.items()}

    def _ids(self) -> list[str]:
        """A line without an id gets a new one, so that it does not read as a change of another."""
        lines, parent = self._said.lines, self._parent
        named: dict[str, Word] = {}
        for word in filter(None, (line.id for line in lines)):
            if named.setdefault(word.text, word) is not word:
                raise word.mistake(f"Line {named[word.text].token.line} has this id too. Give each its own.")
        taken = {*named, *(each.id for parts in ((parent.rules, parent.overrides) if parent else ()) for each in parts)}
        for_rules, for_overrides = Given(last_number=last_number(taken)).new_ids(), override_ids(taken)
        return [line.id.text if line.id else next(for_overrides if line.is_override else for_rules) for line in lines]

    def _part(self, line: Line, id: str) -> Rule | Override:
        """A line that reads as one of the parent's is that very one, with all that its text rounds or leaves unsaid."""
        frame, parent = self._frame, self._parent
        conditions = [condition for test in line.tests for condition in self._words.conditions(test)]
        fields = {"id": id, "label": self._words.label(line.label), "conditions": conditions, **line.fields}
        if line.is_override and line.worth:
            raise line.worth.mistake("An override sets the label, and has no points.")
        if "band" in fields and fields["band"] not in (bands := [band.name for band in frame.bands]):
            raise line.label.mistake(f"There is no band {fields['band']!r}. The bands are {bands}.")
        if line.is_override:
            with line.label.blamed():
                override = Override(**fields)
            same = (each for each in (parent.overrides if parent else ()) if each.id == id)
            return next((own for own in same if override_line(own, frame) == override_line(override, frame)), override)
        fields |= self._worth(line, fields["label"])
        with line.label.blamed():
            rule = Rule(**fields)
        if parent and (parent.policy, parent.calibration) == (frame.policy, frame.calibration):
            before = (each for each in parent.rules if each.id == id)
            return next((own for own in before if rule_line(own, frame) == rule_line(rule, frame)), rule)
        return rule

    def _worth(self, line: Line, label: str) -> dict[str, Any]:
        """Returns the rule's `points` or `weight` field. With two labels, its sign must agree with its label."""
        frame, word = self._frame, line.worth
        if word is None or not frame.weighted:
            if word:
                raise word.mistake("These rules have no weights. Remove this one, or change the first line.")
            if frame.weighted:
                fact = "This rule needs its points after the label. To make it an override, end it with"
                raise line.label.mistake(f"{fact} ', whatever the rules say'.")
            return {}
        rises = len(frame.labels) != 2 or label == frame.label_of_interest
        rises = rises == (frame.calibration.per_point > 0) if frame.calibration else rises
        # Without a first line that speaks of one score, `good +1` can only mean 1 for good.
        is_plain = word.number > 0 and not frame.calibration and "heading" not in self._sentences
        if not word.number or ((word.number > 0) != rises and not is_plain):
            sign = "above" if rises else "below"
            raise word.mistake(f"A rule for {label!r} has points {sign} 0. Change the sign, or the label.")
        return {"points": _whole(word)} if frame.calibration else {"weight": abs(word.number)}

    def _wordings(self) -> dict[str, ColumnWording]:
        wordings = {}
        for name, fields in (sentence.parts for sentence in self._said.wordings):
            with name.blamed():
                wordings[name.text] = ColumnWording(**fields)
        return wordings

    def _columns(self, rules: list[Rule]) -> dict[str, Any]:
        """A fill that the text does not state goes if it would keep a rule from seeing a missing value."""
        words, stated = self._words, self._sentences["fills"].parts if "fills" in self._sentences else ()
        for column, value in stated:
            words.fill(column, value)
        unfilled = tested_for_missing(rules, words.features.values()) - {column.text for column, _ in stated}
        return {
            field: [own.model_copy(update={"fill": None}) if name in unfilled else own for name, own in parts.items()]
            for field, parts in (("columns", words.specs), ("features", words.features))
        }


def _base(start: float, frame: Definition) -> dict[str, float]:
    """Returns bases whose difference is this start, and which may each be at most MAX_SCORE."""
    positive, own = str(frame.label_of_interest), max(min(start, MAX_SCORE), -MAX_SCORE)
    others = {label: round(own - start, 3) for label in frame.labels if label != positive and own != start}
    return {positive: own, **others}


def _score(word: Word) -> float:
    if abs(word.number) > 2 * MAX_SCORE:
        raise word.mistake("This is too far from 0.")
    return word.number


def _whole(word: Word) -> int:
    if not word.number.is_integer() or abs(word.number) > 1e9:
        raise word.mistake("Points are whole numbers.")
    return int(word.number)
