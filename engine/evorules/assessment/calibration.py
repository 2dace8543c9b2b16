"""Says when a model's risks are materially and surely off on some rows."""

from evorules.evaluation.estimates import Figure
from evorules.evaluation.report import Outcomes
from evorules.warnings import DataWarning

# A figure's whole 95% interval must lie outside these.
_INTERCEPTS, _SLOPES = (-0.15, 0.15), (0.8, 1.25)


def calibration_warnings(figures: Outcomes | None) -> list[DataWarning]:
    if figures is None:
        return []
    facts, intercept, slope = [], figures.calibration_intercept, figures.calibration_slope
    if intercept and _is_outside(intercept, *_INTERCEPTS) and figures.observed_over_expected:
        observed = figures.prevalence
        facts.append(
            f"The risks are too {'low' if intercept.mean > 0 else 'high'}: their mean is"
            f" {observed / figures.observed_over_expected.mean:.1%}, and {observed:.1%} of the labelled rows are"
            f" {figures.positive!r}."
        )
    if slope and _is_outside(slope, *_SLOPES):
        way = "extreme" if slope.mean < 1 else "close together"
        facts.append(f"The risks are too {way}: the calibration slope is {slope.mean:.2f}, where 1 is right.")
    advice = "Recalibrating the model on these rows mends that, and keeps its rules."
    return [DataWarning.of("miscalibrated", " ".join([*facts, advice]))] if facts else []


def _is_outside(figure: Figure, least: float, most: float) -> bool:
    return figure.low is not None and figure.high is not None and (figure.low > most or figure.high < least)
