"""A card, and rules as the engine words them, with their keywords and their answers set off."""

from typing import TYPE_CHECKING, Any

from rich.text import Text

from evorules_service.cli.display.terminal import fits, heading, say, styled

if TYPE_CHECKING:
    from evorules.rules.text import RuleLine

_INDENT = "  "


def show_rule_set(model: Any) -> None:
    """Shows the card, if the model has one, and then the rules."""
    from evorules.rules.card.counts import StepCount  # only now, as the engine takes a while to import
    from evorules.rules.card.display import by_label, card_lines, step_counts_text
    from evorules.rules.card.table import Card
    from evorules.rules.definition import Coverage
    from evorules.rules.rule_set import RuleSet

    rule_set = RuleSet.from_dict(model["rule_set"])
    coverage = {rule: Coverage(**counted) for rule, counted in (model["coverage"] or {}).items()}
    listing = rule_set.with_coverage(coverage).listing()
    if model["card"]:
        for text in card_lines(Card.model_validate(model["card"]), rule_set):
            say(styled(text, "" if text.startswith(" ") else "bold"), hang=4)
        heading("The same as rules")
    say(*listing.heading)
    lines = dict(zip(rule_set.rules, listing.rules, strict=False))
    width = max((len(own.id) for own in listing.rules), default=0)
    for label, rules in by_label(rule_set):
        say(*[styled(f"For {label}", "bold")] * (label is not None))
        for rule in rules:
            show_rule(styled(f"{lines[rule].id:<{width}}  "), lines[rule])
            counts = [StepCount(**own) for own in model["by_step"].get(rule.id, ())]
            if steps := step_counts_text(rule, counts) * (model["card"] is None):
                say(styled(f"{'':<{width}}  {_INDENT}{steps}", "dim"), hang=width + 6)
    for line in listing.rules[len(rule_set.rules) :]:
        show_rule(styled(f"{line.id:<{width}}  "), line)
    say(*(styled(note, "dim") for note in listing.notes))


def lines_by_id(rule_set: Any) -> dict[str, "RuleLine"]:
    from evorules.rules.rule_set import RuleSet
    from evorules.rules.text import rule_line

    typed = RuleSet.from_dict(rule_set)
    return {rule.id: rule_line(rule, typed) for rule in typed.rules}


def show_rule(margin: Text, rule: "RuleLine") -> None:
    """Prints a rule on one line, or, where a terminal is too narrow, on several that part between the conditions."""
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
