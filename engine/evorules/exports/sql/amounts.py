"""SQL that reads text such as `$1,200`, `(1.234,5 €)` and `12%`, as `scalars.parse_number` does."""

from collections.abc import Iterable

from evorules.exports.sql.dialects import SqlDialect, SQLite
from evorules.tables.values.columns import NumberSpec
from evorules.tables.values.scalars import CURRENCIES, CURRENCY

# What may stand around the digits. In these, 0 is the digits and $ is any currency.
FRAMES = (
    *("0", "-0", "+0", "0-", "(0)"),
    *("$0", "$ 0", "-$0", "-$ 0", "+$0", "$-0", "$ -0", "$0-", "($0)", "$(0)", "$ (0)"),
    *("0$", "0 $", "-0$", "-0 $", "+0 $", "0- $", "(0 $)"),
    *("0%", "0 %", "-0%", "-0 %", "+0%", "+0 %", "(0%)"),
)
_SPACES, _MINUS, _APOSTROPHE = "\xa0\u202f\u2009", "\u2212", "\u2019"


def read_amount(dialect: SqlDialect, text: str, mark: str, spec: NumberSpec) -> tuple[str, str]:
    """Whether trimmed text is such a number with this decimal mark, and which."""
    frames = dialect.strings(frame for frame in FRAMES if spec.percent != "unseen" or "%" not in frame)
    parts = _without_patterns if isinstance(dialect, SQLite) else _with_patterns
    fits, digits = parts(dialect, text, mark, frames, CURRENCIES[spec.currency] if spec.currency else CURRENCIES)
    digits = digits if mark == "." else f"replace({digits}, ',', '.')"
    if spec.percent == "fraction":
        digits += f" || CASE WHEN replace({text}, '%', '') = {text} THEN '' ELSE 'e-2' END"
    sign = f"CASE WHEN {dialect.replace(text, f'-({_MINUS}', '')} = {text} THEN 1 ELSE -1 END"
    return f"length({text}) < 100 AND {fits}", f"{sign} * {dialect.to_double(digits)}"


def _with_patterns(dialect: SqlDialect, text: str, mark: str, frames: str, signs: Iterable[str]) -> tuple[str, str]:
    separators = ("," if mark == "." else ".", " ", f"'{_APOSTROPHE}")
    wholes = [f"[1-9][0-9]?[0-9]?([{separator}][0-9]{{3}})+" for separator in separators]
    wholes += ["[1-9][0-9]?(,[0-9]{2})+,[0-9]{3}"] * (mark == ".")
    frame = dialect.replace(dialect.replace(text, _SPACES, " "), _MINUS, "-")
    frame = dialect.substitute(frame, CURRENCY, "$")
    frame = dialect.substitute(frame, f"({'|'.join(wholes)}|[0-9]+)([{mark}][0-9]*)?|[{mark}][0-9]+", "0")
    unit = dialect.substitute(text, f"[-+()%.,' 0-9{_SPACES}{_MINUS}{_APOSTROPHE}]", "")
    units = dialect.strings(["", *(sign.removesuffix(".") for sign in signs)])
    in_currency = "" if signs is CURRENCIES else f" AND {unit} IN {units}"
    return f"{frame} IN {frames}{in_currency}", dialect.substitute(text, f"r[.]|[^0-9{mark}]", "")


def _without_patterns(dialect: SqlDialect, text: str, mark: str, frames: str, signs: Iterable[str]) -> tuple[str, str]:
    """The digits are what trimming leaves. They are grouped rightly if printf groups them the same way."""
    separators = f"{',' if mark == '.' else '.'} '"
    tidy = dialect.replace(dialect.replace(text, _SPACES, " "), _MINUS, "-")
    tidy = dialect.replace(dialect.replace(tidy, _APOSTROPHE, "'"), ["r."], "r")
    around = dialect.string("".join(sorted({*"".join(CURRENCIES), *"+-()% "} - {"."})))
    bare, point = dialect.replace("core", separators, ""), f"instr(core || '{mark}', '{mark}')"
    grouped = ", ".join(dialect.replace("commas", ",", separator) for separator in separators)
    # A chain of WITH, since SQLite's parser allows little nesting.
    start = f"WITH a(t) AS (SELECT {tidy}), b(t, core) AS (SELECT t, trim(t, {around}) FROM a)"
    fits = (
        f"({start}, c(frame, whole, part, bare) AS (SELECT replace(t, core, '0'), substr(core, 1, {point} - 1),"
        f" substr(core, {point} + 1), {bare} FROM b),"
        " d AS (SELECT *, trim(frame, '0+-()% ') AS unit, printf('%,d', bare) AS commas FROM c)"
        f" SELECT unit IN {dialect.strings(['', *signs])} AND replace(frame, unit, '$') IN {frames}"
        " AND bare GLOB '*[0-9]*' AND part NOT GLOB '*[^0-9]*'"
        f" AND (whole NOT GLOB '*[^0-9]*' OR whole IN ({grouped})) FROM d)"
    )
    return fits, f"({start} SELECT {bare} FROM b)"
