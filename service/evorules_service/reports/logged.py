"""Which rows and columns the tables of a log's outcomes have."""

from functools import partial

from evorules.assessment.logged import ChallengerResults, LoggedPerformance, LoggedResults
from evorules_service.monitor.schemas import Performance
from evorules_service.reports.numbers import UNDEFINED, fixed, percent
from evorules_service.reports.table import Cell, Column, ReportTable, table_of
from evorules_service.reports.tables import figure_cell

_Row = tuple[str, LoggedResults]


def by_month(performance: Performance) -> ReportTable:
    def rival(row: _Row) -> Cell | str:
        trial = row[1].challenger if isinstance(row[1], LoggedPerformance) else None
        if not (trial and trial.auc_difference):
            return UNDEFINED
        gain = trial.auc_difference
        return Cell(f"{gain.value:+.3f}", f"{gain.low:+.3f} to {gain.high:+.3f}")

    rows: list[_Row] = [(f"{month.since:%Y-%m}", month) for month in performance.periods]
    rows += [("In all", performance)] * (len(rows) > 1)
    tried = performance.challenger and performance.challenger.auc_difference
    columns = [*_columns("Decided in", performance), Column("Challenger's gain in AUC", rival, shown=tried)]
    note = (
        "Each outcome counts in the month of its decision, so the latest months may still lack the slow ones. Under"
        " each figure stands its 95% interval."
    )
    return table_of("Performance by month", rows, columns, note)


def trial(found: ChallengerResults) -> ReportTable:
    rows: list[_Row] = [("Champion", found.champion), ("Challenger", found)]
    return table_of("Champion and challenger on the same records", rows, _columns("Model", found.champion))


def bands(performance: Performance) -> ReportTable:
    columns: list[Column[str]] = [
        Column("Band", str, "name"),
        Column("Share of the outcomes", lambda band: percent(performance.bands[band])),
        Column("Rate of", lambda band: percent(performance.band_rates[band]), subject=performance.positive or ""),
    ]
    return table_of("Outcomes by band", performance.bands, columns)


def _columns(title: str, whole: LoggedResults) -> list[Column[_Row]]:
    def figure(name: str, row: _Row) -> Cell:
        return figure_cell(getattr(row[1], name), percent if name in ("accuracy", "precision", "recall") else fixed)

    figures = {
        "auc": "AUC",
        "observed_over_expected": "Observed over expected",
        "calibration_slope": "Calibration slope",
        "precision": "Precision",
        "recall": "Recall",
    }
    shown = {name: text for name, text in figures.items() if getattr(whole, name)}
    shown = shown if whole.auc else {"accuracy": "Accuracy"} | shown
    return [
        Column(title, lambda row: row[0], "name"),
        Column("Outcomes", lambda row: f"{row[1].rows:,}"),
        Column("Rate of", lambda row: percent(row[1].prevalence), subject=whole.positive or "", shown=whole.positive),
        *(Column(text, partial(figure, name), minor=name == "calibration_slope") for name, text in shown.items()),
    ]
