"""The geometry of plots. `templates/parts/plots.html` draws it as SVG."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate, groupby
from typing import Any

from evorules.evaluation.report import Performance
from evorules_service.reports.numbers import amount, counted, percent

_COLOURS = 8  # the classes label-0 to label-7 of the style sheet
_MARGINS = {"left": 56, "right": 18, "top": 12, "bottom": 44}

Point = tuple[float, float]


@dataclass(frozen=True)
class Axis:
    title: str
    ticks: dict[float, str]  # the first and the last are its ends

    def share(self, value: float) -> float:
        low, high = min(self.ticks), max(self.ticks)
        return (value - low) / (high - low)


@dataclass(frozen=True)
class Line:
    """`look` is its classes in the style sheet. With `marks`, a radius and a note for each point, it is dots."""

    name: str
    look: str
    points: Sequence[Point]
    marks: Sequence[tuple[float, str]] = ()


@dataclass(frozen=True)
class Plot:
    across: Axis
    up: Axis
    lines: Sequence[Line]
    width: int = 400
    height: int = 330

    def x(self, value: float) -> float:
        span = self.width - _MARGINS["left"] - _MARGINS["right"]
        return round(_MARGINS["left"] + span * self.across.share(value), 1)

    def y(self, value: float) -> float:
        span = self.height - _MARGINS["top"] - _MARGINS["bottom"]
        return round(_MARGINS["top"] + span * (1 - self.up.share(value)), 1)

    def path(self, line: Line) -> str:
        """The first point comes twice, so that a line of one point shows as a dot."""
        return " ".join(f"{self.x(x)},{self.y(y)}" for x, y in (*line.points[:1], *line.points))

    @property
    def legend(self) -> list[Line]:
        return list({(line.name, line.look): line for line in self.lines}.values())


def colour(label: str, labels: Sequence[str]) -> str:
    """A label has one colour on all of a model's pages."""
    return f"label-{labels.index(label) % _COLOURS}" if label in labels else "label-none"


def roc(figures: Performance) -> Plot:
    """Returns the plot of the ROC curves. With more labels than colours, it has those of the commonest."""
    curves = [
        Line(label, colour(label, figures.labels), [(at.false_positive_rate, at.true_positive_rate) for at in curve])
        for label, curve in list(figures.roc.items())[:_COLOURS]
    ]
    chance = Line("Guessing", "guide", [(0, 0), (1, 1)])
    return Plot(_shares("False positive rate"), _shares("True positive rate"), [chance, *reversed(curves)])


def calibration(figures: Performance) -> Plot:
    """A mark grows with its rows, since a band of a few rows strays from the diagonal by chance."""
    bands = figures.calibration
    most = max(band.rows for band in bands)
    note = "{} predicted and {} observed, in {}"
    found = Line(
        "The likeliest label" if figures.positive is None else figures.positive,
        "main" if figures.positive is None else colour(figures.positive, figures.labels),
        [(band.predicted, band.observed) for band in bands],
        [
            (
                round(3.5 + 6.5 * math.sqrt(band.rows / most), 1),
                note.format(percent(band.predicted), percent(band.observed), counted(band.rows, "row")),
            )
            for band in bands
        ],
    )
    perfect = Line("Perfect", "guide", [(0, 0), (1, 1)])
    return Plot(_shares("Predicted probability"), _shares("Observed rate"), [perfect, found])


def decision_curve(figures: Performance) -> Plot | None:
    """The net benefit at each cut-off, beside that of flagging all rows and none (Vickers and Elkin, 2006)."""
    points = sorted(
        (100 * row.probability, row.net_benefit)
        for row in figures.cutoffs
        if row.probability is not None and row.net_benefit is not None and row.share is None
    )
    if len(points) < 2:
        return None
    rate = figures.prevalence
    across = round_axis("Risk above which a row is flagged, %", 0, points[-1][0])
    up = round_axis("Net benefit", min(-rate / 10, *(benefit for _, benefit in points)), rate)
    # Flagging all rows leaves the plot at the risk where its net benefit is the lowest that is shown.
    last = min((rate - min(up.ticks)) / (1 - min(up.ticks)), max(across.ticks) / 100)
    everyone = [(100 * risk, (rate - risk) / (1 - risk)) for risk in (last * step / 20 for step in range(21))]
    lines = [
        Line("Flagging none", "guide", [(0, 0), (max(across.ticks), 0)]),
        Line("Flagging all", "second", everyone),
        Line("These rules", "main", points),
    ]
    return Plot(across, up, lines)


def front(entries: Sequence[Mapping[str, Any]]) -> Plot | None:
    """The AUC against the size, with each interval as an upright line. None without a test."""
    if not all(entry["auc"] for entry in entries):
        return None
    points = [(entry["size"], entry["auc"]["mean"]) for entry in entries]
    ends = [[(own["size"], own["auc"][end] or own["auc"]["mean"]) for end in ("low", "high")] for own in entries]
    chosen = [point for point, entry in zip(points, entries, strict=True) if entry["chosen"]]
    lines = [
        *(Line("95% interval", "faint", own) for own in ends),
        Line("Each size", "main", points),
        Line("This model", "second", chosen, [(6, f"Size {size}: {auc:.3f}") for size, auc in chosen]),
    ]
    aucs = [auc for own in ends for _, auc in own]
    return Plot(round_axis("Size", 0, max(points[-1][0], 5)), round_axis("AUC", min(aucs), max(aucs)), lines)


def fitness(steps: Sequence[Mapping[str, Any]], method: str) -> Plot | None:
    """The latest fit's best and mean fitness, before the best of each earlier fold. None until there is a line."""
    steps = [step for step in steps if step.get("best_fitness") is not None and step.get("mean_fitness") is not None]
    fits = [list(fit) for _, fit in groupby(steps, lambda step: step.get("fold"))]
    if all(len(fit) < 2 for fit in fits):
        return None
    *earlier, latest = fits

    def curve(fit: Iterable[Mapping[str, Any]], figure: str) -> list[Point]:
        return [(step["generation"], step[figure]) for step in fit]

    def best(name: str, look: str, fit: Sequence[Mapping[str, Any]]) -> Iterable[Line]:
        """Yields lines of the best fitness so far. A method that evolves one rule after another gets one for each."""
        for _, search in groupby(fit, lambda step: step.get("rule")):
            generations, values = zip(*curve(search, "best_fitness"), strict=True)
            yield Line(name, look, list(zip(generations, accumulate(values, better), strict=True)))

    better = min if method == "entropy" else max
    lines = [
        *(line for fit in earlier for line in best("Best in earlier folds", "faint", fit)),
        Line("Mean of the population", "second", curve(latest, "mean_fitness")),
        *best("Best so far for each rule" if "rule" in latest[0] else "Best so far", "main", latest),
    ]
    generations, values = zip(*(point for line in lines for point in line.points), strict=True)
    title = f"Fitness ({'lower' if better is min else 'higher'} is better)"
    return Plot(
        round_axis("Generation", 0, max(*generations, 5)), round_axis(title, min(values), max(values)), lines, 640, 300
    )


def _shares(title: str) -> Axis:
    return Axis(title, {quarter / 4: f"{25 * quarter}%" for quarter in range(5)})


def round_axis(title: str, low: float, high: float) -> Axis:
    """Returns an axis of about five round steps that span the values."""
    if math.isclose(low, high, rel_tol=1e-4, abs_tol=1e-9):
        margin = abs(low) / 10 + 0.01
        low, high = low - margin, high + margin
    power = 10.0 ** math.floor(math.log10((high - low) / 6))
    step = next(power * factor for factor in (1, 2, 5, 10, 20) if 6 * power * factor >= high - low)
    ticks = (step * at for at in range(math.floor(low / step), math.ceil(high / step) + 1))
    return Axis(title, {tick: amount(tick) for tick in ticks})
