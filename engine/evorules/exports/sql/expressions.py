"""The pieces from which tests, features and reasons are put together, as SQL."""

from collections.abc import Callable, Mapping, Sequence
from itertools import chain

from evorules.exports.sql.dialects import SqlDialect
from evorules.exports.sql.layout import joined, shallow
from evorules.rules.checks import COMPARISONS, Check, ValueTest
from evorules.scoring.formulas import SCALES, SIZES
from evorules.scoring.lowering import Tests

Namer = Callable[[str, str, str], str]
"""From a stage, a name and an expression to the alias of a column that holds it."""

_OPERATORS = {"sum": "+", "product": "*", "all": "AND", "join": "||"}


class Expressions:
    """`aliases` has that of each column and feature."""

    def __init__(self, dialect: SqlDialect, aliases: Mapping[str, str], namer: Namer) -> None:
        self._dialect, self._aliases, self._namer = dialect, aliases, namer

    def number(self, value: int) -> str:
        # With an exponent it is no integer of 32 bits, whose sums would overflow.
        return str(value) if abs(value) < 1000 else f"{value}e0"

    def holds(self, tests: Tests) -> str:
        # A comparison with NULL gives NULL. Nothing here is negated afterwards, so that counts as false.
        return joined("AND", [self._test(test) for test in chain(*tests.values())])

    def compare(self, one: str, sign: str, other: str) -> str:
        return f"{one} {sign} {other}"

    def combine(self, operation: str, values: Sequence[str]) -> str:
        if len(values) == 1:
            return values[0]
        if operation == "greatest":
            parts = shallow(list(values), lambda members: self.combine(operation, members))
            return f"{self._dialect.greatest}({', '.join(parts)})"
        text = joined(_OPERATORS[operation], list(values))
        return f"({text})" if operation == "sum" else text

    def when(self, condition: str, then: str, otherwise: str) -> str:
        return f"CASE WHEN {condition} THEN {then} ELSE {otherwise} END"

    def text(self, token: str) -> str:
        return f"'{token}'"

    def named(self, stage: str, name: str, number: str) -> str:
        return self._namer(stage, name, number)

    def _test(self, test: ValueTest) -> str:
        value = self._aliases[test.column]
        options = [" AND ".join(f"{value} {self._check(check)}" for check in option) for option in test.options]
        return options[0] if len(options) == 1 else f"({joined('OR', options)})"

    def _check(self, check: Check) -> str:
        if check.op in COMPARISONS:
            return f"{check.op} {self._dialect.number(check.threshold)}"
        if check.values:
            return f"{check.op.upper()} {self._dialect.strings(check.values)}"
        return "IS NULL" if check.op == "missing" else "IS NOT NULL"


class Doubles:
    """The arithmetic of the feature called `name`."""

    def __init__(self, dialect: SqlDialect, name: str, namer: Namer) -> None:
        self._dialect, self._name, self._namer = dialect, name, namer

    def number(self, value: float) -> str:
        return self._dialect.number(value)

    def apply(self, sign: str, one: str, other: str) -> str:
        return f"({one} {sign} {other})"

    def floor(self, value: str) -> str:
        return f"floor({value})"

    def size(self, value: str) -> str:
        return f"abs({value})"

    def filled(self, value: str, fill: str) -> str:
        # SQLite would divide two whole fills as integers.
        return f"coalesce({value}, {self._dialect.to_double(fill)})"

    def when(self, value: str, test: str, then: str) -> str:
        return f"CASE WHEN {value} {test} 0 THEN {then} END"

    def scale(self, size: str) -> str:
        rungs = (
            f"WHEN {size} < {self.number(limit)} THEN {self.number(own)}"
            for limit, own in zip(SIZES, SCALES, strict=False)
        )
        return f"CASE {' '.join(rungs)} ELSE {self.number(SCALES[-1])} END"

    def kept(self, step: str, value: str) -> str:
        return self._namer(step, f"{self._name} ({step})", value)
