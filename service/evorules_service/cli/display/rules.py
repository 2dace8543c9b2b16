"""Rules as the engine words them, with their keywords and their answers set off."""

from typing import TYPE_CHECKING, Any

from rich.text import Text

from evorules_service.cli.display.terminal import fits, say, styled

if TYPE_CHECKING:
    from evorules.rules.text import Listing, RuleLine

_INDENT = "  "


def show_rule_set(model: Any) -> None:
    listing = _listing(model["rule_set"], model["coverage"])
    say(*listing.heading)
    width = max((len(line.id) for line in listing.rules), default=0)
    for line in listing.rules:
        show_rule(styled(f"{line.id:<{width}}  "), line)
    say(*(styled(note, "dim") for note in listing.notes))


def lines_by_id(rule_set: Any) -> dict[str, "RuleLine"]:
    from evorules.rules.rule_set import RuleSet
    from evorules.rules.text import rule_line

    typed = RuleSet.from_dict(rule_set)
    return {rule.id: rule_line(rule, typed) for rule in typed.rules}  # a listing has one line for a rule's repeats


def show_rule(margin: Text, rule: "RuleLine") -> None:
    """One line, or, where a terminal is too narrow, several that part between the conditions."""
    first, *rest = (
        Text.assemble(("AND" if at else "IF", "cyan"), " ", styled(condition))
        for at, condition in enumerate(rule.conditions)
    )
    counts = styled("".join(f"  {aside}" for aside in (rule.counts, rule.remark) if aside), "dim")
    lines = [Text.assemble(margin, first)]
    for clause in (*rest, Text.assemble(("THEN", "cyan"), " ", styled(rule.outcome, "bold"), counts)):
        if fits(longer := Text.assemble(lines[-1], " ", clause)):
            lines[-1] = longer
        else:
            lines.append(Text.assemble(" " * margin.cell_len, _INDENT, clause))
    say(*lines, hang=margin.cell_len + 2 * len(_INDENT))


def _listing(rule_set: Any, coverage: Any) -> "Listing":
    from evorules.rules.definition import Coverage  # only now, as the engine takes a while to import
    from evorules.rules.rule_set import RuleSet

    counts = {rule: Coverage(**counted) for rule, counted in (coverage or {}).items()}
    return RuleSet.from_dict(rule_set).with_coverage(counts).listing()
