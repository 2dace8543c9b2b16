"""Rules as the engine words them, with their keywords and their answers set off."""

import re

from rich.text import Text

from evorules_service.cli.display.terminal import fits, say, styled

# A name that holds a keyword, or two spaces, is always in quotes.
_QUOTED = r'"(?:\\.|[^"\\])*"'
_KEYWORD = re.compile(rf"{_QUOTED}|\b(IF|AND|THEN)\b")
_RULE = re.compile(rf'((?:{_QUOTED}|[^"]+?)  +)(IF .*)')
_COVERAGE = re.compile(r"(  \[[\d,]+ of [\d,]+\])?$")
_INDENT = "  "


def show_rule_set(text: str) -> None:
    after_rules = False
    for line in text.split("\n"):
        if parts := _RULE.fullmatch(line):
            after_rules = True
            show_rule(styled(parts[1]), parts[2])
        else:
            say(styled(line, "dim" if after_rules else ""))


def show_rule(margin: Text, rule: str) -> None:
    """One line, or, where a terminal is too narrow, several that part between the conditions."""
    first, *rest = _clauses(styled(rule))
    lines = [Text.assemble(margin, first)]
    for clause in rest:
        if fits(longer := Text.assemble(lines[-1], " ", clause)):
            lines[-1] = longer
        else:
            lines.append(Text.assemble(" " * margin.cell_len, _INDENT, clause))
    say(*lines, hang=margin.cell_len + 2 * len(_INDENT))


def _clauses(rule: Text) -> list[Text]:
    keywords = [found for found in _KEYWORD.finditer(rule.plain) if found[1]]
    for keyword in keywords:
        rule.stylize("cyan", *keyword.span())
    if keywords and (coverage := _COVERAGE.search(rule.plain)):
        rule.stylize("bold", keywords[-1].end(), coverage.start())
        rule.stylize("dim", *coverage.span())
    clauses = list(rule.divide(keyword.start() for keyword in keywords[1:]))
    for clause in clauses:
        clause.rstrip()
    return clauses
