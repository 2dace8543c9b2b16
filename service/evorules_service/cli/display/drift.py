"""Drift, and the calls to a model."""

from typing import Any

from rich.text import Text

from evorules.monitoring.refusals import Refusal
from evorules.monitoring.report import Drift
from evorules_service.cli.display.report_table import show_table
from evorules_service.cli.display.terminal import heading, local_time, percent, say, styled, table
from evorules_service.cli.display.warnings import show_warnings
from evorules_service.monitor.schemas import Performance
from evorules_service.reports import logged, tables
from evorules_service.reports.numbers import counted


def show_monitor(found: Any) -> None:
    subject = f"{found['alias']} ({found['model_id']})" if found["alias"] else found["model_id"]
    size = f"{counted(found['rows'], 'record')} in {counted(found['calls'], 'call')}"
    say(styled(f"{subject}: {size}, {local_time(found['since'])} to {local_time(found['until'])}", "bold"))
    for model_id, rows in found["earlier_models"].items():
        say(f"The alias also sent {counted(rows, 'record')} to {model_id}.")
    for refusal in map(Refusal.model_validate, found["refused"]):
        say(f"Refused: {counted(refusal.calls, 'call')}, because {refusal.reason}.")
    if found["periods"]:
        say("")
        titles = ["from", "calls", "records", f"as {found['positive']}" if found["positive"] else "flagged", "drift"]
        table(titles, map(_period, found["periods"]), right=(1, 2, 3))
    show_drift(found)
    performance = Performance.model_validate(found["performance"]) if found["performance"] else None
    if performance:
        heading("Performance by month")
        show_table(logged.by_month(performance))
        if performance.bands:
            say("")
            show_table(logged.bands(performance))
    for model_id, rows in found["earlier_outcomes"].items():
        say(f"The log also has {counted(rows, 'outcome')} for {model_id}.")
    if trial := found["challenger"]:
        heading(f"Challenger {trial['model_id']}")
        say(
            f"Of {counted(trial['rows'], 'record')}, it gives {trial['changed']:,} another label and"
            f" {trial['changed_band']:,} another band, and cannot answer {trial['unanswered']:,}."
        )
        if performance and performance.challenger:
            say("", performance.challenger.conclusion, "")
            show_table(logged.trial(performance.challenger))
    show_warnings(found["warnings"])


def show_drift(found: Any) -> None:
    """Shows the drift in an assessment or in a monitor's report."""
    drift = found["drift"] or {}
    if spreads := sorted(drift.get("columns", {}).items(), key=lambda pair: -pair[1]["psi"]):
        heading("Columns")
        rows = [_spread(name, spread) for name, spread in spreads]
        rows += [_spread(styled("the score", "italic"), drift["score"])] if drift["score"] else []
        table(["column", "PSI", "moved most", "in training", "now"], rows, right=(1, 3, 4))
    if mean := drift.get("mean_score"):
        heading(f"Mean score: {mean['training']:.4g} in training, {mean['now']:.4g} now")
        show_table(tables.rule_moves(Drift.model_validate(drift)))
    if drift.get("bands") or drift.get("overrides"):
        say("")
        show_table(tables.decision_moves(Drift.model_validate(drift)))
    if found["expected_error"] is not None and not found.get("evaluation"):  # labels tell the real share
        then = f" ({percent(own['training'])} in training)" if (own := drift.get("expected_error")) else ""
        say("", f"The probabilities lead one to expect {percent(found['expected_error'])} wrong labels{then}.")


def _period(period: Any) -> list[str | Text]:
    moved = [warning["column"] for warning in period["warnings"] if warning["code"] == "drift"]
    drifted = ", ".join(filter(None, moved)) or ("the answers" if moved else "")
    figures = f"{period['calls']:,}", f"{period['rows']:,}", percent(period["flagged"])
    return [local_time(period["since"]), *figures, styled(drifted, "yellow")]


def _spread(name: str | Text, spread: Any) -> list[str | Text]:
    moved, index = spread["moved"], f"{spread['psi']:.2f}"
    shown = styled(f"drift: {index}", "yellow") if spread["drifted"] else index
    return [name, shown, moved["text"], percent(moved["training"]), percent(moved["now"])]
