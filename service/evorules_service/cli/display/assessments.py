"""The result of an `evaluate` job."""

from typing import Any

from rich.text import Text

from evorules.assessment.result import Assessment
from evorules.evaluation.changes import in_words
from evorules.rules.rule_set import RuleSet
from evorules_service.cli.display.drift import show_drift
from evorules_service.cli.display.figures import show_fairness, show_labels, show_scores, show_trade_offs
from evorules_service.cli.display.report_table import plain, show_table
from evorules_service.cli.display.rules import lines_by_id, show_rule
from evorules_service.cli.display.terminal import heading, percent, say, styled, table
from evorules_service.cli.display.warnings import show_warnings
from evorules_service.reports import tables
from evorules_service.reports.numbers import counted, times

_TRANSITIONS = 10


def show_assessment(
    assessment: Any, rule_sets: list[Any], model: str, against: str | None, file: str, seen: bool
) -> None:
    """Prints how a model did on a file, and against another model if there is one.

    `rule_sets` are the two models'. `seen` says that the file is one that a model was trained on.
    """
    size = f"{counted(assessment['rows'], 'row')}, {assessment['labelled_rows']:,} with a label"
    say(styled(f"{model} on {file}: {size}", "bold"))
    if seen:
        say(styled("These are training rows, so the figures promise more than new rows will give.", "yellow"))
    result = Assessment.model_validate(assessment)
    if outcomes := result.evaluation:
        if outcomes.rare:
            show_trade_offs(outcomes)
        say("")
        show_scores(tables.assessed_scores(result, model, against or "", RuleSet.from_dict(rule_sets[0])))
        show_labels(outcomes)
        if not outcomes.rare:
            show_trade_offs(outcomes)
    say("")
    show_table(tables.label_shares(result))
    if result.rules:
        _show_rules(assessment, rule_sets[0])
    show_drift(assessment)
    if against is not None:
        _show_comparison(assessment["against"], against, rule_sets)
    if result.by is not None:
        heading(f"By {result.by}")
        show_table(tables.segments(result, against or ""))
    if result.fairness:
        show_fairness(result.fairness)
    show_warnings(assessment["warnings"])


def _show_rules(assessment: Any, rule_set: Any) -> None:
    drift, rows = assessment["drift"], []
    for rule in assessment["rules"]:
        counts = rule["as_first_match"] or rule
        shift = [_in_training(drift["rules"].get(rule["id"]))] if drift else []
        interval = counts["precision_interval"]
        between = f"{interval['low']:.0%} to {interval['high']:.0%}" if interval else "-"
        decides = [percent(counts["coverage"])] if rule["as_first_match"] else []
        rows.append(
            [
                rule["id"],
                percent(rule["coverage"]),
                *shift,
                *decides,
                percent(counts["precision"]),
                between,
                plain(times(rule["lift"])),
            ]
        )
    in_order = assessment["rules"][0]["as_first_match"] is not None
    titles = ["rule", "matches", *["in training"] * bool(drift), *["decides"] * in_order, "precision", "95% interval"]
    titles.append("lift")
    heading("Rules")
    width = max(styled(rule["id"]).cell_len for rule in assessment["rules"])
    for rule_id, line in lines_by_id(rule_set).items():
        show_rule(styled(f"{rule_id:<{width}}  "), line)
    say("")
    table(titles, rows, right=range(1, len(titles)))


def _in_training(shift: Any) -> Text:
    if shift is None:
        return styled("-")
    share = percent(shift["training"])
    return styled(f"drift: {share}", "yellow") if shift["drifted"] else styled(share)


def _show_comparison(comparison: Any, against: str, rule_sets: list[Any]) -> None:
    heading(f"Against {against}")
    if comparison["conclusion"]:
        say(comparison["conclusion"], "")
    ours, theirs = map(lines_by_id, rule_sets)
    for change in comparison["rules"]:
        if change["against_id"] is not None:
            show_rule(styled(f"- {change['against_id']}  ", "red"), theirs[change["against_id"]])
        if change["id"] is not None:
            show_rule(styled(f"+ {change['id']}  ", "green"), ours[change["id"]])
    if comparison["other_changes"]:
        say(f"They differ in {in_words(comparison['other_changes'])}.")
    summary = f"The prediction changes in {counted(comparison['changed'], 'row')}"
    if comparison["changed"] and comparison["better"] is not None:
        summary += f": {comparison['better']:,} better, {comparison['worse']:,} worse"
    say(f"{summary}.")
    if moves := sorted(comparison["transitions"], key=lambda move: -move["rows"])[:_TRANSITIONS]:
        rows = [[move["against_prediction"], move["prediction"], f"{move['rows']:,}"] for move in moves]
        table(["from", "to", "rows"], rows, right=(2,))
