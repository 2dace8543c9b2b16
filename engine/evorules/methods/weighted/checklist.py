"""Gives a scorecard's rules small whole numbers of points, by a search over whole numbers.

The points are fitted to the free weights' probabilities, and not to the labels again. So they keep the shrinkage that
the weights were given, and rules that part the labels cleanly do not make the risks 0 and 1.
"""

from collections.abc import Container
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from evorules.arrays import Floats, Indices
from evorules.methods.examples import Examples
from evorules.rules.definition import Calibration
from evorules.rules.rule_set import RuleSet
from evorules.rules.scale import signed_worth
from evorules.scoring.patterns import distinct_patterns
from evorules.scoring.scorer import predict

_MOST_ROWS = 20_000
_STARTS = 24  # scales at which the weights are rounded, to begin the search
_SHORTLIST = 12  # moves that are fitted in full, of all those that a quadratic ranks
_MOST_MOVES = 60
_NEWTON_STEPS = 40
_LEAST_PER_POINT = 1e-3


@dataclass(frozen=True, eq=False)
class _Goal:
    """`steps` is patterns by rules, and negative for a rule against `positive`. `mass` is each pattern's share."""

    steps: Floats
    mass: Floats
    log_odds: Floats

    def fitted(self, points: Indices) -> tuple[Floats, Floats, Floats]:
        """Returns, for each row of `points`, the least loss and the intercept and the slope that give it."""
        scores, wanted, mass = points @ self.steps.T, expit(self.log_odds), self.mass
        centres = scores @ mass
        scores = scores - centres[:, None]
        level = np.full(len(points), self.log_odds @ mass)
        slope = scores @ (mass * self.log_odds) / (scores**2 @ mass + 1e-12)
        for _ in range(_NEWTON_STEPS):
            risks = expit(level[:, None] + slope[:, None] * scores)
            errors, curves = mass * (wanted - risks), mass * (risks * (1 - risks) + 1e-9)
            middle = (curves * scores).sum(axis=1) / curves.sum(axis=1)
            centred = scores - middle[:, None]
            turn = (errors * centred).sum(axis=1) / ((curves * centred**2).sum(axis=1) + 1e-12)
            lift = errors.sum(axis=1) / curves.sum(axis=1) - turn * middle
            reach = np.abs(lift[:, None] + turn[:, None] * scores).max(axis=1)
            damping = 1 / np.maximum(reach / 2, 1)  # where risks are near 0 or 1, a full step overshoots
            level, slope = level + damping * lift, slope + damping * turn
            if reach.max() < 1e-4:
                break
        odds = level[:, None] + slope[:, None] * scores
        return (np.logaddexp(0, odds) - wanted * odds) @ mass, level - slope * centres, slope


def as_checklist(rule_set: RuleSet, examples: Examples, most: int, kept: Container[str] = ()) -> RuleSet:
    """Gives each rule at most `most` points, steps and all. One that gets none goes, unless it is `kept`."""
    scale = rule_set.scale
    assert scale is not None
    if not rule_set.rules:
        return rule_set.with_points(0, [], Calibration(intercept=scale.log_odds(scale.start), per_point=1.0))
    weights = np.array([signed_worth(rule, rule_set) for rule in rule_set.rules])
    goal = _goal(rule_set, examples, weights, scale.log_odds(scale.start))
    least = np.array([rule.id in kept for rule in rule_set.rules], np.int64)
    limits = np.array([most // rule.steps for rule in rule_set.rules])
    least[(np.abs(weights) * (limits > 0)).argmax()] = 1
    points = _search(goal, np.abs(weights), least, np.maximum(limits, least))
    points //= np.gcd.reduce(points)
    _, intercept, slope = (float(each[0]) for each in goal.fitted(points[None]))
    calibration = Calibration(intercept=round(intercept, 3), per_point=max(round(slope, 3), _LEAST_PER_POINT))
    order = [at for at in np.argsort(-points, kind="stable").tolist() if points[at]]
    chosen = rule_set.replace(rules=[rule_set.rules[at] for at in order])
    signed = chosen.with_points(0, [int(points[at] * np.sign(weights[at])) for at in order], calibration)
    return signed.replace(columns=signed.used_columns, features=signed.used_features)


def _goal(rule_set: RuleSet, examples: Examples, weights: Floats, start: float) -> _Goal:
    if len(examples) > _MOST_ROWS:
        examples = examples.take(np.linspace(0, len(examples) - 1, _MOST_ROWS).astype(np.int64))
    decisions = predict(rule_set, examples.by_name, len(examples))
    firsts, pattern = distinct_patterns(decisions.held)
    mass = np.bincount(pattern, examples.weights)
    counts = decisions.steps.T[firsts].astype(np.float64)
    return _Goal(counts * np.sign(weights), mass / mass.sum(), start + counts @ weights)


def _search(goal: _Goal, weights: Floats, least: Indices, most: Indices) -> Indices:
    """Returns each rule's points, between `least` and `most`.

    It starts from the best of some roundings of the weights, and changes one or two rules by a point for as long as
    that lowers the loss.
    """
    scales = np.geomspace(most.max() / 2, 3 * most.max(), _STARTS)[:, None] / weights.max()
    trials = np.clip(np.rint(scales * weights).astype(np.int64), least, most)
    curves = goal.mass * expit(goal.log_odds) * expit(-goal.log_odds) + 1e-300
    centred = goal.steps - curves @ goal.steps / curves.sum()
    covariance = (centred.T * curves) @ centred
    points, loss = trials[0], np.inf
    for _ in range(_MOST_MOVES):
        losses = goal.fitted(trials)[0]
        if losses.min() > loss - 1e-9:
            break
        points, loss = trials[losses.argmin()], losses.min()
        trials = _moves(points, weights, covariance, least, most)
    return np.array(points, np.int64)


def _moves(points: Indices, weights: Floats, covariance: Floats, least: Indices, most: Indices) -> Indices:
    """Returns the points as they are, and those of their neighbours whose scores best follow the free weights'."""
    unit = np.eye(len(points), dtype=np.int64)
    steps = np.vstack([0 * unit[:1], unit[points < most], -unit[points > least]])
    towards, spread = steps @ covariance @ weights, steps @ covariance @ steps.T
    own = 2 * steps @ covariance @ points + spread.diagonal()
    agreement = points @ covariance @ weights + towards[:, None] + towards
    variance = points @ covariance @ points + own[:, None] + own + 2 * spread
    first, second = np.triu_indices(len(steps), 1)
    best = np.argsort(-(agreement / np.sqrt(np.abs(variance) + 1e-300))[first, second], kind="stable")[:_SHORTLIST]
    return np.vstack([points, points + steps[first[best]] + steps[second[best]]])
