"""What the three databases spell differently. `cell` and `text` are SQL expressions; `name` and `value` are not."""

import math
import re
import string
from abc import ABC, abstractmethod
from collections.abc import Iterable
from fractions import Fraction
from itertools import groupby

from evorules.exports.spellings import ISO_TAIL, SPACE, SPACES
from evorules.rules.phrases import number_text
from evorules.tables.values.scalars import BOUND

_AT_MOST_OR_LEAST = "\u2264\u2265"
_ASCII_LOWER = str.maketrans(string.ascii_uppercase, string.ascii_lowercase)

# PostgreSQL stops a query at a number beyond the range of floats, so exponents end at 299.
_PLAIN_NUMBER = "^[-+]?([0-9]+[.]?[0-9]*|[.][0-9]+)([eE][-+]?[0-2]?[0-9]?[0-9])?$"
# PostgreSQL stops a query at a date that does not exist, so the pattern knows the calendar.
_LEAP = "(0[48]|[2468][048]|[13579][26])"
_DAY = (
    "[0-9]{4}-((0[1-9]|1[0-2])-(0[1-9]|1[0-9]|2[0-8])|(0[13-9]|1[0-2])-(29|30)|(0[13578]|1[02])-31)"
    f"|([0-9]{{2}}{_LEAP}|{_LEAP}00)-02-29"
)
_ISO_DATE = f"^({_DAY})([ T]([01][0-9]|2[0-3]):[0-5][0-9](:[0-5][0-9])?{ISO_TAIL})?$"


def ascii_lower(text: str) -> str:
    """The only lower case on which all databases and locales agree."""
    return text.translate(_ASCII_LOWER)


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


class SqlDialect(ABC):
    title: str
    double: str
    infinity: str
    nan: str | None
    greatest, least = "greatest", "least"
    binary = '"C"'  # the collation that compares bytes
    max_columns: float
    correlates = True  # whether a subquery for each row is exact and keeps the order of rows
    lateral = False  # whether a subquery in FROM may name the row
    fence = ""  # ends a subquery whose columns should be worked out once, and not wherever they are named

    def identity(self, name: str) -> str:
        """Returns a name as the database compares it. Two names are one column if this is the same for both."""
        return ascii_lower(name)

    def number(self, value: float) -> str:
        """A literal that the database reads as exactly this float."""
        return number_text(value)

    def string(self, value: str) -> str:
        """A literal of printable characters, which survives an editor's change of line ends."""
        parts = [
            "'" + "".join(run).replace("'", "''") + "'" if printable else self._characters(run)
            for printable, run in groupby(value, str.isprintable)
        ]
        return " || ".join(parts) or "''"

    def strings(self, values: Iterable[str]) -> str:
        return f"({', '.join(map(self.string, values))})"

    def text(self, cell: str) -> str:
        return f"CAST({cell} AS TEXT) COLLATE {self.binary}"

    def lower(self, text: str) -> str:
        """Does what `ascii_lower` does."""
        return f"lower({text})"

    def to_double(self, cell: str) -> str:
        return f"CAST({cell} AS {self.double})"

    def shortest(self, cell: str) -> str:
        """The text of a number without the zeros that pad it, or NULL for NaN."""
        zeros, kept = self.string("[.]0*$|([.][0-9]*[1-9])0+$"), self.string("\\1")
        return f"NULLIF(regexp_replace(lower(CAST({cell} AS TEXT)), {zeros}, {kept}), 'nan')"

    def source(self, table: str, system_names: list[str]) -> str:
        """The table as `source`, where a name such as `xmin` is an error unless it is one of its own columns."""
        return f"(SELECT * FROM {table}) AS source" if system_names else f"{table} AS source"

    def _characters(self, run: Iterable[str]) -> str:
        return " || ".join(f"chr({ord(char)})" for char in run)

    def pattern(self, pattern: str) -> str:
        """A literal for a regular expression, which SQLite does not have."""
        return self.string(pattern)

    def matches(self, text: str, pattern: str) -> str:
        return f"{text} ~ {self.pattern(pattern)}"  # DuckDB's must match the whole text, so patterns are anchored.

    def substitute(self, text: str, pattern: str, by: str) -> str:
        return f"regexp_replace({text}, {self.pattern(pattern)}, {self.string(by)}, 'g')"

    def replace(self, text: str, olds: Iterable[str], new: str) -> str:
        return self.substitute(text, "|".join(map(re.escape, olds)), new)

    def trim(self, text: str) -> str:
        return self.substitute(text, f"^{SPACE}+|{SPACE}+$", "")

    def single_spaced(self, text: str) -> str:
        return self.substitute(text, "[ \xa0]+", " ")

    def spells_number(self, text: str) -> str:
        """Whether text is a plain number, such as -1.5 or 2e6."""
        return self.matches(text, _PLAIN_NUMBER)

    def without_bound(self, text: str) -> str:
        """The text after a sign such as < or >=, if it starts with one."""
        return self.substitute(text, f"^{BOUND}", "")

    def date_text(self, cell: str) -> str:
        """Returns SQL for a cell as text, with a date or a timestamp in ISO form.

        A timestamp with a zone is given in UTC, whatever the connection's zone is.
        """
        return self.text(cell)

    def spells_date(self, text: str) -> str:
        """Whether text is a date in ISO's form, with or without a time."""
        return f"{self.matches(text, _ISO_DATE)} AND {text} NOT LIKE '0000%'"

    def seconds(self, text: str) -> str:
        """The whole seconds since 1970 of such a text as written."""
        written = self.substitute(text, "^(.{16}(:..)?).*", "\\1")
        return self.to_double(f"extract(epoch FROM CAST({written} AS TIMESTAMP))")

    @abstractmethod
    def is_boolean(self, cell: str) -> str:
        """Whether the cell is true or false."""

    @abstractmethod
    def is_number(self, cell: str) -> str:
        """Whether the cell has any numeric type."""

    @abstractmethod
    def is_exact(self, cell: str) -> str:
        """Whether a cast gives the float nearest to the cell's digits. A 4-byte 0.1 would give 0.10000000149."""


class PostgreSQL(SqlDialect):
    title = "PostgreSQL"
    double = "float8"
    infinity = "'Infinity'::float8"
    nan = "'NaN'::float8"
    max_columns = 1664
    lateral = True
    fence = "OFFSET 0"

    def identity(self, name: str) -> str:
        return name.encode()[:63].decode(errors="ignore")

    def string(self, value: str) -> str:
        # What a backslash means in a plain literal depends on a setting. In an E'' literal it does not.
        if value.isprintable() and "\\" not in value:
            return super().string(value)
        escaped = value.replace("\\", "\\\\").replace("'", "''")
        chars = (char if char.isprintable() else char.encode("unicode_escape").decode() for char in escaped)
        # \xa0 would be a byte, not a character.
        return "E'" + "".join(char.replace("\\x", "\\u00") for char in chars) + "'"

    def pattern(self, pattern: str) -> str:
        # A database in LATIN1 refuses a literal that it cannot hold, but takes any character's number in a pattern.
        return self.string(re.sub("[^ -~]", lambda char: f"\\u{ord(char[0]):04x}", pattern))

    def date_text(self, cell: str) -> str:
        iso = f"to_jsonb({cell}) #>> '{{}}'"  # A cast would follow the setting DateStyle.
        in_utc = f"to_jsonb(CAST({iso} AS TIMESTAMPTZ) AT TIME ZONE 'UTC') #>> '{{}}' || 'Z'"
        return self.text(f"CASE WHEN pg_typeof({cell}) = 'timestamptz'::regtype THEN {in_utc} ELSE {iso} END")

    def is_boolean(self, cell: str) -> str:
        return f"pg_typeof({cell}) = 'boolean'::regtype AND {cell} IS NOT NULL"

    def is_number(self, cell: str) -> str:
        return f"pg_typeof({cell}) = ANY ('{{int2,int4,int8,numeric,float4,float8}}'::regtype[])"

    def is_exact(self, cell: str) -> str:
        return f"pg_typeof({cell}) = ANY ('{{int2,int4,int8,numeric,float8}}'::regtype[])"


class SQLite(SqlDialect):
    title = "SQLite"
    double = "REAL"
    infinity = "9e999"
    nan = None  # stored as NULL
    greatest, least = "max", "min"
    binary = "BINARY"
    max_columns = 2000
    fence = "LIMIT -1 OFFSET 0"

    def number(self, value: float) -> str:
        # SQLite rounds twice as it reads a decimal, so one that lies almost midway between two floats can end at
        # the wrong one. More digits of the float that is meant are nowhere near the middle.
        text = number_text(value)
        off = abs(Fraction(text) - Fraction(value)) / Fraction(math.ulp(math.nextafter(value, 0)))
        return text if off < 0.49 else f"{value:.18e}"

    def shortest(self, cell: str) -> str:
        return f"CAST(iif({cell} = CAST({cell} AS INTEGER), CAST({cell} AS INTEGER), {cell}) AS TEXT)"

    def source(self, table: str, system_names: list[str]) -> str:
        # Even a subquery has a rowid. This join adds nothing, but USING takes only real columns.
        joins = (f" LEFT JOIN (SELECT NULL AS {name}) USING ({name})" for name in map(quoted, system_names))
        return f"{table} AS source{''.join(joins)}"

    def _characters(self, run: Iterable[str]) -> str:
        return f"char({','.join(str(ord(char)) for char in run)})"

    def trim(self, text: str) -> str:
        return f"trim({text}, {self._characters(SPACES)})"

    def is_boolean(self, cell: str) -> str:
        return f"typeof({cell}) = 'integer' AND {cell} IN (0, 1)"

    def is_number(self, cell: str) -> str:
        return f"typeof({cell}) IN ('integer', 'real')"

    def is_exact(self, cell: str) -> str:
        return self.is_number(cell)

    def spells_number(self, text: str) -> str:
        # A cast makes a number of any text, but a comparison converts only text that is a number from end to end.
        return f"CAST({text} AS NUMERIC) = {text}"

    def replace(self, text: str, olds: Iterable[str], new: str) -> str:
        for old in olds:
            text = f"replace({text}, {self.string(old)}, {self.string(new)})"
        return text

    def without_bound(self, text: str) -> str:
        is_one = f"substr({text}, 1, 1) IN {self.strings('<>' + _AT_MOST_OR_LEAST)}"
        return f"iif({is_one}, ltrim(substr({text}, 2 + ({text} GLOB '[<>]=*'))), {text})"

    def single_spaced(self, text: str) -> str:
        return self.replace(text, ["\xa0", " " * 4, " " * 3, " " * 2], " ")  # enough for runs of ten

    def spells_date(self, text: str) -> str:
        # SQLite moves 30 February on to March, and then it is no longer what was written.
        again = f"datetime({self.seconds(text)}, 'unixepoch')"
        return (
            f"{again} GLOB replace({self._written(text)}, 'T', ' ') || '*' AND {text} GLOB '????-??-??*'"
            f" AND substr({text}, 17) NOT GLOB '*[^0-9.,:Z+ -]*' AND {text} NOT LIKE '0000%'"
        )

    def seconds(self, text: str) -> str:
        return self.to_double(f"strftime('%s', {self._written(text)})")

    def _written(self, text: str) -> str:
        return f"substr({text}, 1, 16 + 3 * (substr({text}, 17, 1) = ':'))"


class DuckDB(SqlDialect):
    title = "DuckDB"
    double = "DOUBLE"
    infinity = "'Infinity'::DOUBLE"
    nan = "'NaN'::DOUBLE"
    max_columns = math.inf
    correlates = False

    def number(self, value: float) -> str:
        # Without an exponent a literal is a DECIMAL, and a long one is not rounded rightly to a float.
        text = number_text(value)
        return text if len(text) <= 15 or "e" in text else f"{text}e0"

    def lower(self, text: str) -> str:
        return f"translate({text}, '{string.ascii_uppercase}', '{string.ascii_lowercase}')"

    def to_double(self, cell: str) -> str:
        return f"TRY_CAST({cell} AS DOUBLE)"

    def pattern(self, pattern: str) -> str:
        return self.string("".join(char if char.isprintable() else f"\\x{{{ord(char):x}}}" for char in pattern))

    def date_text(self, cell: str) -> str:
        in_utc = f"CAST(make_timestamp(epoch_us(TRY_CAST(CAST({cell} AS TEXT) AS TIMESTAMPTZ))) AS TEXT) || 'Z'"
        is_zoned = f"typeof({cell}) = 'TIMESTAMP WITH TIME ZONE'"
        return self.text(f"CASE WHEN {is_zoned} THEN {in_utc} ELSE CAST({cell} AS TEXT) END")

    def is_boolean(self, cell: str) -> str:
        return f"typeof({cell}) = 'BOOLEAN' AND {cell} IS NOT NULL"

    def is_number(self, cell: str) -> str:
        return f"typeof({cell}) SIMILAR TO 'DOUBLE|FLOAT|DECIMAL.*|[A-Z]*INT(EGER)?'"

    def is_exact(self, cell: str) -> str:
        return f"typeof({cell}) IN ('DOUBLE', 'BIGINT', 'INTEGER')"


DIALECTS: dict[str, SqlDialect] = {"postgresql": PostgreSQL(), "sqlite": SQLite(), "duckdb": DuckDB()}
