"""The one grammar of rules as text, and the words for what does not fit it."""

import re
from functools import cache

from lark import Lark, Token, Transformer, UnexpectedCharacters, UnexpectedInput, UnexpectedToken

from evorules.errors import InputError
from evorules.rules.text import IF_MISSING, KEYWORDS

# What stands in single quotes is read in any letter case, with any space between its words. ` is an apostrophe.
_RULES = r"""
start: (statement? _LINE_END)* statement?
?statement: line | sentence "."? | NOTE -> note

line: [name ":"?] 'if' conditions 'then' name [NUMBER] ending*
conditions: condition ('and' condition)*
?condition: test | "(" test ('or' alternative)* [steps] ")" -> alternatives
?alternative: test | name
test: name COMPARISON name -> comparison
    | name COMPARISON name COMPARISON name -> interval
    | name EQUALITY name -> equality
    | name 'in' names -> among
    | name 'not' 'in' names -> not_among
    | name 'is' 'missing' -> missing
    | name 'is' ('present' | 'not' 'missing') -> present
names: "{" name ("," name)* "}"
steps: "," 'and' 'again every' NUMBER ('up to' | 'down to') NUMBER [";" 'a missing value counts' NUMBER 'times']
?ending: steps
    | 'in' 'the band' name ('or' ('a later one' | 'an earlier one'))? -> band
    | "," 'whatever the rules say' -> whatever
    | ";" 'if' name ('or' name)* 'is' 'missing' "," IF_MISSING -> if_missing
    | "(" wording ")"
    | "(" 'if' 'missed' "," wording ")" -> if_missed
    | COUNTS -> note
wording: 'code' name ["," 'reason' name] | 'reason' name -> reason

?sentence: name ":" policy -> heading
    | 'the score starts at' NUMBER -> score_start
    | 'scores start at:' by_label -> starts
    | 'for the decision alone, costs add:' by_label -> costs
    | 'the answer is' name 'if' 'the score is' reach "," 'and' 'otherwise' name -> cut
    | 'the band is' name ("," ('but' | 'and') name 'if' 'it is' reach)* -> bands
    | 'the log-odds of' name 'are' NUMBER NUMBER_SIGN NUMBER 'times the score' -> calibration
    | 'if no rule matches:' name -> default
    | 'a tie goes to the first of:' name ("," name)* -> labels
    | 'the rules read a missing' fill (("," | 'and') fill)* -> fills
    | 'as a reason,' name 'is' 'worded' "(" wording ")" -> column_wording
    | name 'is' meaning -> feature
    | CONTRADICTION -> contradiction
policy: 'the first matching rule decides' -> first_match
    | 'each matching rule gives one vote, and the label with the most votes wins' -> majority
    | 'each matching rule adds its weight to its label`s score, and the highest score wins' -> weights
    | 'each matching rule adds its weight to the score, which is the log-odds of' name -> weights
    | 'each matching rule adds its points to the score' -> points
by_label: name NUMBER ("," name NUMBER)*
reach: RELATION NUMBER
fill: name 'as' name
meaning: word 'over' word [":" 'above every threshold for a positive number over 0, and otherwise' divisor] -> ratio
    | word 'over' word "," 'and' divisor -> ratio_missing_over_zero
    | word 'less' word -> difference
    | 'the hour of' word ("," 'from 0 to 23')? -> hour
    | 'the weekday of' word ("," 'from 1 (Monday) to 7')? -> weekday
    | 'the whole days from' word 'to' word -> days_between
    | ('from 0 to 23' | 'from 1 (Monday) to 7') -> note
divisor: 'missing unless' word 'is' 'above 0' -> note
name: NAME | QUOTED
word: WORD -> name
    | QUOTED -> name
"""
NUMERAL = "[-+\N{MINUS SIGN}]?(?:[0-9]+(?:\\.[0-9]+)?|\\.[0-9]+)(?:[eE][-+]?[0-9]+)?"
_KEYWORD = rf"(?:{KEYWORDS})\b"
_NOTES = "(?:a|any other) missing value passes only|there is no fill for|reasons are measured|the risk at each score:"
# Each has its pattern, and what a message calls it.
_TERMINALS = {
    "NAME": (
        rf"(?!{_KEYWORD})[-+\u2212]?\.?\w(?:(?:[\w.+\/%-]| (?!{_KEYWORD}|[-+][\d.]| ))*[\w%])?",
        "a name or a value",
    ),
    "WORD": (r"\w+", "a name"),
    "QUOTED": (r""""(?:[^"\\\n]|\\.)*"|'[^'\n]*'|\u201c[^\u201d\n]*\u201d""", ""),
    "NUMBER": (NUMERAL, "a number"),
    "NUMBER_SIGN.2": ("[-+](?= )", "a sign"),
    "COMPARISON": ("[<>]=|<(?!>)|>|\u2264|\u2265", "a comparison such as >="),
    "EQUALITY": ("==?|!=|<>|\u2260", "'='"),
    "RELATION": ("above|at least|at most", "'above', 'at least' or 'at most'"),
    "IF_MISSING": ("|".join(IF_MISSING.values()), " or ".join(map(repr, IF_MISSING.values()))),
    "COUNTS": (r"\[[0-9,]+ of [0-9,]+\]", ""),
    "CONTRADICTION.3": (r"a label can contradict its band[^\n]*", ""),
    "NOTE.3": (rf"(?:{_NOTES}|\[a of b\]:|of [^\n]*, the first that matches gives the label)[^\n]*", ""),
    "_LINE_END": (r"\n(?![ \t]*(?:and|then)\b)", "the end of the line"),
}
_IGNORED = r"[^\S\n]+|\ufeff|#[^\n]*|\n(?=[ \t]*(?:and|then)\b)"
_PHRASES = {phrase: f"_PHRASE{at}" for at, phrase in enumerate(dict.fromkeys(re.findall("'(.*?)'", _RULES)))}
_MOST_EXPECTED = 7


def parse(text: str, transformer: Transformer[Token, object]) -> object:
    """Returns what the transformer makes of the text. Raises an InputError that names the line and the place."""
    try:
        return _parser(transformer).parse(text)
    except (UnexpectedCharacters, UnexpectedToken) as error:
        raise _unexpected(error, text) from None


def mistake(line: int | None, place: int | None, fact: str) -> InputError:
    return InputError(f"Line {line}, character {place}: {fact}")


@cache
def _parser(transformer: Transformer[Token, object]) -> Lark:
    def pattern(phrase: str) -> str:
        words = "[ \\t]+".join(map(re.escape, phrase.split())).replace("`", "'")
        return words + r"\b" * phrase[-1].isalnum()

    lines = [re.sub("'(.*?)'", lambda found: _PHRASES[found[1]], _RULES), f"%ignore /{_IGNORED}/i"]
    lines += (f"{name}: /{own}/i" for name, (own, _) in _TERMINALS.items())
    # A longer phrase goes before one that it starts with, and any phrase before a name.
    lines += (f"{name}.{2 + (' ' in phrase)}: /{pattern(phrase)}/i" for phrase, name in _PHRASES.items())
    return Lark("\n".join(lines), parser="lalr", transformer=transformer)


def _unexpected(error: UnexpectedInput, text: str) -> InputError:
    at_end = isinstance(error, UnexpectedToken) and error.token.type == "$END"
    start = len(text.rstrip()) if at_end else error.pos_in_stream or 0
    line, place = text.count("\n", 0, start) + 1, start - text.rfind("\n", 0, start)
    found = text[start : start + 30].partition("\n")[0].strip()
    called = {name: repr(phrase) for phrase, name in _PHRASES.items()}
    called |= {name.partition(".")[0]: said for name, (_, said) in _TERMINALS.items()}
    called |= {"COMMA": "','", "LPAR": "'('", "RPAR": "')'", "LBRACE": "'{'", "RBRACE": "'}'"}
    accepted = error.interactive_parser.accepts() if error.interactive_parser else ()  # type: ignore[no-untyped-call]
    expected = sorted(filter(None, {called.get(name) for name in accepted}))
    fact = f"{found!r} does not belong here." if found else "The line ends too soon."
    if 0 < len(expected) <= _MOST_EXPECTED and "COUNTS" not in accepted:
        fact += f" Expected {', or '.join(expected)}."
    else:
        fact += " A rule reads: IF age < 21 AND home = rent THEN bad +1.5."
    return mistake(line, place, fact + " Put a name in double quotes if it holds a sign or a keyword." * bool(found))
