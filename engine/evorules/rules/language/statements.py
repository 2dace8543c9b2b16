"""What a text says, before any of it is checked against columns and labels."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any, cast

from lark import Token, Transformer, v_args
from pydantic import TypeAdapter, ValidationError

from evorules.errors import InputError, LimitError
from evorules.faults import describe
from evorules.rules.conditions import Comparison, Condition, Membership, Presence, Within
from evorules.rules.language.grammar import NUMERAL, mistake, parse
from evorules.rules.text import IF_MISSING

MAX_CHARACTERS = 1_000_000
_CONDITION: TypeAdapter[Condition] = TypeAdapter(Condition)
_SIGNS = {"\u2264": "<=", "\u2265": ">="}
_TURNED = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}
_RULE = re.compile(r"""^[ \t]*(?:"(?:[^"\\\n]|\\.)*"[ \t]+|[^\s"]+:?[ \t]+)?if[ \t(]""", re.IGNORECASE | re.MULTILINE)
_SENTENCES_LIKE_RULES = 1  # "If no rule matches"


@dataclass(frozen=True)
class Word:
    """A name, a value or a number, and where it stands."""

    text: str
    token: Token

    @property
    def is_number(self) -> bool:
        return self.token.type != "QUOTED" and bool(re.fullmatch(NUMERAL, self.text))

    @property
    def is_missing(self) -> bool:
        return self.token.type != "QUOTED" and self.text.lower() == "missing"

    @property
    def number(self) -> float:
        if not self.is_number:
            raise self.mistake(f"{self.text[:100]!r} is not a number. Write one such as 1500 or 0.25, without quotes.")
        if abs(number := float(self.text.replace("\N{MINUS SIGN}", "-"))) == float("inf"):
            raise self.mistake("This number is too large.")
        return number

    def mistake(self, fact: str) -> InputError:
        return mistake(self.token.line, self.token.column, fact)

    @contextmanager
    def blamed(self) -> Iterator[None]:
        """Gives this word's place to any fault that the block finds."""
        try:
            yield
        except ValidationError as error:
            raise self.mistake(f"{describe(error)}.") from None
        except InputError as error:
            raise self.mistake(error.fact) from None


@dataclass(frozen=True)
class Test:
    """A condition, with the words of its column and its categories."""

    condition: Condition
    column: Word
    values: Sequence[Word] = ()

    @classmethod
    def of(cls, column: Word, op: str, values: Sequence[Word] = (), **fields: Any) -> "Test":
        with column.blamed():
            return cls(_CONDITION.validate_python({"column": column.text, "op": op, **fields}), column, values)

    def changed(self, **fields: Any) -> "Test":
        with self.column.blamed():
            return replace(self, condition=type(self.condition)(**dict(self.condition) | fields))


@dataclass(frozen=True)
class Line:
    """A rule or an override. `fields` has its codes and reasons, and an override's `band` and `missing`."""

    id: Word | None
    tests: list[Test]
    label: Word
    worth: Word | None
    fields: dict[str, Any]
    is_override: bool


@dataclass(frozen=True)
class Sentence:
    """`first` is a word of it, for the place of a mistake. `parts` are in the order of the grammar."""

    first: Word
    parts: list[Any]


@dataclass
class Statements:
    lines: list[Line] = field(default_factory=list)
    sentences: dict[str, Sentence] = field(default_factory=dict)
    """By kind, those that a text has once at most."""
    features: list[Sentence] = field(default_factory=list)
    wordings: list[Sentence] = field(default_factory=list)


def read_statements(text: str, most_lines: int) -> Statements:
    """An InputError names the place of a mistake. A text that is past a limit is refused before it is parsed."""
    if len(text) > MAX_CHARACTERS:
        raise LimitError(f"The text has {len(text):,} characters, and the limit is {MAX_CHARACTERS:,}.")
    text = re.sub("\r\n?", "\n", text)
    if (count := len(_RULE.findall(text))) > most_lines + _SENTENCES_LIKE_RULES:
        raise LimitError(f"The text has {count:,} rules, and the limit is {most_lines:,}.")
    return cast(Statements, parse(text, _READER))


def _word(token: Token) -> Word:
    if token.type != "QUOTED":
        return Word(str(token), token)
    try:
        return Word(json.loads(token, strict=False) if token.startswith('"') else token[1:-1], token)
    except ValueError:
        raise mistake(token.line, token.column, r"In quotes, write a backslash as \\ and a quote as \".") from None


def _words(parts: Sequence[Any]) -> list[Any]:
    return [_word(part) if isinstance(part, Token) else part for part in parts]


def _with_steps(test: Test, steps: dict[str, Any]) -> Test:
    if not isinstance(condition := test.condition, Comparison) or condition.step:
        raise test.column.mistake("Steps follow one comparison, such as months > 10. Put that condition last.")
    return test.changed(**{"missing_steps": int(condition.or_missing), **steps, "or_missing": False})


def _as_interval(tests: Sequence[Test]) -> tuple[float | None, float | None]:
    ends = {each.condition.op: each.condition for each in tests}
    if isinstance(within := ends.get("within"), Within):
        return within.value[0]
    if not {">", "<="}.issuperset(ends):
        raise tests[0].column.mistake("Between 'or', a range of numbers is written x <= 1, 2 < x <= 3 or x > 4.")
    low, high = (cast(Comparison, ends[op]).value if op in ends else None for op in (">", "<="))
    return low, high


@v_args(inline=True)
class _Reader(Transformer[Token, object]):
    """Has a method for each rule of the grammar. A condition becomes a list of tests, since an interval may be two."""

    def start(self, *statements: Any) -> Statements:
        found = Statements(lines=[each for each in statements if isinstance(each, Line)])
        for kind, sentence in (each for each in statements if isinstance(each, tuple)):
            if kind in ("feature", "column_wording"):
                (found.features if kind == "feature" else found.wordings).append(sentence)
            elif found.sentences.setdefault(kind, sentence) is not sentence:
                raise sentence.first.mistake(f"Line {found.sentences[kind].first.token.line} says this too. Keep one.")
        return found

    def line(self, id: Word | None, tests: list[Test], label: Word, worth: Token | None, *endings: Any) -> Line:
        fields: dict[str, Any] = {}
        for ending in filter(None, endings):
            if "step" in ending:
                tests[-1] = _with_steps(tests[-1], ending)
            else:
                fields |= ending
        is_override = bool(fields.keys() & {"band", "missing"}) | bool(fields.pop("whatever", False))
        return Line(id, tests, label, _word(worth) if worth else None, fields, is_override)

    def conditions(self, *conditions: list[Test]) -> list[Test]:
        return [test for tests in conditions for test in tests]

    def alternatives(self, first: list[Test], *others: Any) -> list[Test]:
        *rest, steps = others
        options, column, or_missing = [first], first[0].column, False
        for other in rest:
            own = other if isinstance(other, Word) else other[0].column
            if (isinstance(other, Word) and not other.is_missing) or (own is not other and own.text != column.text):
                raise own.mistake("'or' joins ranges of one column, or 'missing'. For anything else write two rules.")
            if isinstance(other, Word) or other[0].condition.op == "missing":
                or_missing = True
            else:
                options.append(other)
        if options[1:]:
            first = [_joined(options)]
        if or_missing and isinstance(first[0].condition, Presence):
            raise column.mistake("This condition already says what a missing value does.")
        tests = [test.changed(or_missing=True) for test in first] if or_missing else first
        return [*tests[:-1], _with_steps(tests[-1], steps)] if steps else tests

    def comparison(self, left: Word, sign: Token, right: Word) -> list[Test]:
        op = _SIGNS.get(sign, str(sign))
        if left.is_number and not right.is_number:
            return [Test.of(right, _TURNED[op], value=left.number)]
        return [Test.of(left, op, value=right.number)]

    def interval(self, low: Word, first: Token, column: Word, second: Token, high: Word) -> list[Test]:
        ops = _TURNED[_SIGNS.get(first, str(first))], _SIGNS.get(second, str(second))
        if ops == (">", "<="):
            return [Test.of(column, "within", value=[(low.number, high.number)])]
        return [Test.of(column, op, value=end.number) for op, end in zip(ops, (low, high), strict=True)]

    def equality(self, column: Word, sign: Token, value: Word) -> list[Test]:
        if value.is_missing:
            return [Test.of(column, "missing" if sign.startswith("=") else "present")]
        return [Test.of(column, "in" if sign.startswith("=") else "not in", [value], value=[value.text])]

    def among(self, column: Word, words: Sequence[Word]) -> list[Test]:
        if not (values := [word for word in words if not word.is_missing]):
            return self.missing(column)
        return [Test.of(column, "in", values, value=[word.text for word in values], or_missing=values != list(words))]

    def not_among(self, column: Word, words: Sequence[Word]) -> list[Test]:
        if not (values := [word for word in words if not word.is_missing]):
            return self.present(column)
        return [Test.of(column, "not in", values, value=[word.text for word in values])]

    def missing(self, column: Word) -> list[Test]:
        return [Test.of(column, "missing")]

    def present(self, column: Word) -> list[Test]:
        return [Test.of(column, "present")]

    def steps(self, step: Token, last: Token, missing: Token | None) -> dict[str, Any]:
        times = {} if missing is None else {"missing_steps": _word(missing).number}
        whole = {name: int(own) if own.is_integer() else own for name, own in times.items()}
        return {"step": _word(step).number, "last": _word(last).number, **whole}

    def band(self, name: Word) -> dict[str, Any]:
        return {"band": name.text}

    def whatever(self) -> dict[str, Any]:
        return {"whatever": True}

    def if_missing(self, *parts: Any) -> dict[str, Any]:
        return {"missing": next(name for name, said in IF_MISSING.items() if re.fullmatch(said, parts[-1], re.I))}

    def wording(self, code: Word, reason: Word | None) -> dict[str, Any]:
        return {"code": code.text} | ({"reason": reason.text} if reason else {})

    def reason(self, reason: Word) -> dict[str, Any]:
        return {"reason": reason.text}

    def if_missed(self, wording: dict[str, Any]) -> dict[str, Any]:
        return {f"missed_{name}": text for name, text in wording.items()}

    def note(self, *_: object) -> None:
        """What only follows from the rest is passed over."""

    def name(self, token: Token) -> Word:
        return _word(token)

    def __default__(self, data: str, children: list[Any], meta: object) -> Any:
        """A sentence becomes its kind and a Sentence. A part of one becomes a list, which may start with its kind."""
        parts = _words(children)
        if data in ("names", "by_label", "reach", "fill"):
            return parts
        if data.startswith("_"):  # lark's own helpers for repetition
            return super().__default__(data, children, meta)  # type: ignore[no-untyped-call]
        if data not in _SENTENCES:
            return [str(data), *parts]
        return str(data), Sentence(parts[0][0] if isinstance(parts[0], list) else parts[0], parts)


def _joined(options: Sequence[list[Test]]) -> Test:
    """Returns the one condition that holds where any of some lists of categories does, or any of some ranges."""
    tests, column = [test for option in options for test in option], options[0][0].column
    if all(isinstance(test.condition, Membership) and test.condition.op == "in" for test in tests):
        values = [word for test in tests for word in test.values]
        or_missing = any(test.condition.test.passes_missing for test in tests)
        return Test.of(column, "in", values, value=[word.text for word in values], or_missing=or_missing)
    return Test.of(column, "within", value=[_as_interval(option) for option in options])


_SENTENCES = {
    *("heading", "score_start", "starts", "costs", "cut", "bands", "calibration", "default", "labels", "fills"),
    *("column_wording", "feature", "contradiction"),
}
_READER = _Reader()
