"""Fits two labels' weights with a normal prior around those that they had: for a retraining, or a recalibration."""

from collections.abc import Mapping, Sequence

import numpy as np

from evorules.arrays import Floats
from evorules.methods.examples import Examples
from evorules.methods.weighted.logistic import LEAST_WEIGHT
from evorules.rules.definition import Calibration
from evorules.rules.rule_set import RuleSet
from evorules.rules.scale import Scale, worth
from evorules.scoring.patterns import distinct_patterns
from evorules.scoring.scorer import predict

# Standard deviations of the priors. `python -m benchmarks.retraining --shuffle 1` measures another for the weights.
WEIGHT_SPREAD = 0.1
_SLOPE_SPREAD = 1.0


def weights_of(rule_set: RuleSet) -> dict[str, float]:
    """Returns, by id, the log-odds that each rule of a scale adds for its own label, whether or not it has points."""
    return {rule.id: worth(rule) / _scale(rule_set).units for rule in rule_set.rules}


def with_prior(rule_set: RuleSet, examples: Examples, prior: Mapping[str, float]) -> RuleSet:
    """Returns the rules with weights that leave the `prior`, or else their own, only as far as these rows demand."""
    steps, positives, totals = _patterns(rule_set, examples)
    centres = np.array([prior.get(rule, own) for rule, own in weights_of(rule_set).items()])
    spreads = WEIGHT_SPREAD / np.sqrt([rule.steps for rule in rule_set.rules])
    return _weighed(rule_set, *_posterior_mode(steps, positives, totals, centres, spreads))


def recalibrated(rule_set: RuleSet, examples: Examples) -> RuleSet:
    """Returns the rules with the intercept and the slope that fit these rows. A checklist keeps its points."""
    steps, positives, totals = _patterns(rule_set, examples)
    weights, scale = np.array(list(weights_of(rule_set).values())), _scale(rule_set)
    start, [slope] = _posterior_mode((steps @ weights)[:, None], positives, totals, np.ones(1), _SLOPE_SPREAD)
    if not (scale.has_points and scale.sign > 0):
        return _weighed(rule_set, start, slope * weights)
    per_point = max(round(slope / scale.units, 3), 0.001)
    calibration = Calibration(intercept=round(start - scale.start * per_point, 3), per_point=per_point)
    return rule_set.with_points(scale.start, [rule.points or 0 for rule in rule_set.rules], calibration)


def _scale(rule_set: RuleSet) -> Scale:
    assert rule_set.scale is not None
    return rule_set.scale


def _patterns(rule_set: RuleSet, examples: Examples) -> tuple[Floats, Floats, Floats]:
    """Returns for each pattern how often each rule counts towards `positive`, the weight of that label, and of all."""
    decisions, positive = predict(rule_set, examples.by_name, len(examples)), rule_set.label_of_interest
    firsts, pattern = distinct_patterns(decisions.held)
    signs = np.array([1.0 if rule.label == positive else -1.0 for rule in rule_set.rules])
    weights = np.ones(len(examples)) if examples.weights is None else examples.weights
    weights = weights * (weights.sum() / (weights @ weights))  # the evidence of the effective number of rows
    is_positive = np.array([label == positive for label in examples.labels])[examples.y]
    positives, totals = (np.bincount(pattern, own).astype(np.float64) for own in (weights * is_positive, weights))
    return (decisions.steps.T[firsts] if rule_set.rules else np.zeros((len(firsts), 0))) * signs, positives, totals


def _posterior_mode(
    terms: Floats, positives: Floats, totals: Floats, centres: Floats, spreads: Floats | float
) -> tuple[float, Sequence[float]]:
    """Returns a logistic regression's intercept and its coefficients, which stay above 0. `terms` are by pattern."""
    from scipy.optimize import Bounds, minimize  # slow to import, and seldom needed
    from scipy.special import expit

    means, rate = totals @ terms / totals.sum(), (positives.sum() + 0.5) / (totals.sum() + 1)
    centred = terms - means  # so that the intercept hardly depends on the coefficients

    def loss_and_gradient(point: Floats) -> tuple[float, Floats]:
        log_odds, moves = point[0] + np.einsum("pt,t", centred, point[1:]), (point[1:] - centres) / spreads
        errors = totals * expit(log_odds) - positives
        loss = (totals * np.logaddexp(0, log_odds) - positives * log_odds).sum() + (moves**2).sum() / 2
        return float(loss), np.append(errors.sum(), np.einsum("pt,p", centred, errors) + moves / spreads)

    first, least = (
        np.append(np.log(rate / (1 - rate)), centres),
        np.append(-np.inf, np.full(len(centres), LEAST_WEIGHT)),
    )
    best = minimize(loss_and_gradient, first, method="L-BFGS-B", jac=True, bounds=Bounds(least, np.inf)).x
    return float(best[0] - means @ best[1:]), best[1:]


def _weighed(rule_set: RuleSet, start: float, weights: Sequence[float] | Floats) -> RuleSet:
    """Returns the rules with these weights and no points. `start` is the log-odds where none matches."""
    rules = [
        rule.model_copy(update={"weight": max(round(float(own), 2 + (rule.steps > 1)), 0.001), "points": None})
        for rule, own in zip(rule_set.rules, weights, strict=True)
    ]
    leads = {label: start if label == rule_set.label_of_interest else -start for label in rule_set.labels}
    base = {label: round(max(lead, 0), 2) for label, lead in leads.items()}
    return rule_set.replace(rules=rules, base=base, base_points=None, calibration=None)
