"""Fits bases and weights by penalised maximum likelihood, on the patterns of `patterns.py`.

`terms` holds each label's base, and then each rule's weight.
"""

import math
from typing import NamedTuple

import numpy as np

from evorules.arrays import Codes, Flags, Floats, Indices
from evorules.methods.jit import kernel, summing_kernel
from evorules.methods.weighted.patterns import Times, weighed_sum

LEAST_WEIGHT = 0.01
"""Weights are printed to two decimals, and must be positive."""
_LEAST_PIVOT = 1e-6
_MOST_NEWTON_TERMS = 100


class Penalty(NamedTuple):
    """L2, until it is cheaper to pay for release: a small rule that is nearly always right keeps its full weight."""

    l2: float
    least_l2: float
    release_price: float


class Design(NamedTuple):
    """What is fitted. Each rule has a label, and a scale by which its weight is multiplied in the penalty."""

    times: Times
    counts: Floats
    labels: Indices
    scales: Floats
    locked: Flags


@kernel
def weight_penalty(weight: float, penalty: Penalty) -> float:
    return min(penalty.l2 * weight**2, penalty.least_l2 * weight**2 + penalty.release_price)


@kernel
def first_weight(design: Design, chances: Floats, parents: Codes, penalty: Penalty) -> float:
    """Returns the weight from which the last rule's fit starts.

    `chances` has its label's probability without the rule, for the `parents` of the patterns. The penalty has two
    basins, and this picks the one that promises more.
    """
    counts, scale = design.counts, design.scales[-1]
    hits = expected = matched = 0.0
    for at in range(len(parents)):
        share = design.times[-1, at] / scale
        hits += share * counts[design.labels[-1], at]
        for label in range(len(counts)):
            expected += share * counts[label, at] * chances[parents[at]]
            matched += share * counts[label, at]
    misses = max(matched - hits, 0)
    free = math.log((hits + 0.5) / (misses + 0.5) * (max(matched - expected, 0) + 0.1) / (expected + 0.1))
    curvature = (hits + 0.5) * (misses + 0.5) / (matched + 1)
    shrunk = free * curvature / (curvature + penalty.l2)
    return float((shrunk if penalty.l2 * free * shrunk < penalty.release_price else free) / scale)


def fit_terms(design: Design, terms: Floats, penalty: Penalty) -> tuple[float, Floats]:
    """Minimises the deviance plus the penalty, from `terms` on, which it changes. A locked rule keeps LEAST_WEIGHT.

    Returns that loss, and the probabilities as labels by patterns.
    """
    is_large = len(terms) > _MOST_NEWTON_TERMS and len(design.times) > 10 * len(design.counts)
    return (fit_by_gradients if is_large else _fit_by_newton)(design, terms, penalty)


def fit_by_gradients(design: Design, terms: Floats, penalty: Penalty) -> tuple[float, Floats]:
    """Does the work of `fit_terms` by L-BFGS-B, whose time grows in step with the rules, not with their square."""
    from scipy.optimize import Bounds, minimize  # slow to import, and seldom needed

    bases, sizes, probabilities = len(design.counts), design.counts.sum(axis=0), np.empty(design.counts.shape)
    # It needs far fewer steps if all terms move the loss about equally.
    scales = np.sqrt([sizes.sum()] * bases + [weighed_sum(sizes * own, own) + 1 for own in design.times])

    def loss_and_gradient(scaled: Floats) -> tuple[float, Floats]:
        terms[:], gradient = scaled / scales, np.empty(len(terms))
        loss = penalised_deviance(design, terms, penalty, probabilities)
        derivatives(design, np.zeros(len(terms), np.bool_), terms, penalty, probabilities, gradient, np.empty((0, 0)))
        return loss, -2 * gradient / scales

    bounds = Bounds(np.where(np.append(np.zeros(bases), design.locked), LEAST_WEIGHT * scales, -np.inf))
    best = minimize(loss_and_gradient, terms * scales, method="L-BFGS-B", jac=True, bounds=bounds, tol=1e-6).x
    return loss_and_gradient(best)[0], probabilities


@kernel
def _fit_by_newton(design: Design, terms: Floats, penalty: Penalty) -> tuple[float, Floats]:
    bases, held = len(design.counts), _first_base(terms)
    while True:
        loss, probabilities = _minimise(design, held, terms, penalty)
        raised = False
        for rule in range(len(design.locked)):
            if terms[bases + rule] < LEAST_WEIGHT and design.locked[rule]:
                terms[bases + rule], held[bases + rule], raised = LEAST_WEIGHT, True, True
        if not raised:
            return loss, probabilities


@kernel
def _first_base(terms: Floats) -> Flags:
    """Returns flags that hold the first base fixed, since adding one number to all bases changes no probability."""
    held = np.zeros(len(terms), np.bool_)
    held[0] = True
    return held


@kernel
def _minimise(design: Design, held: Flags, terms: Floats, penalty: Penalty) -> tuple[float, Floats]:
    size, probabilities = len(terms), np.empty(design.counts.shape)
    gradient, hessian = np.empty(size), np.empty((size, size))
    loss = penalised_deviance(design, terms, penalty, probabilities)
    tolerance = 0.01 * len(probabilities)
    for _ in range(40):
        derivatives(design, held, terms, penalty, probabilities, gradient, hessian)
        step = _solve(hessian, gradient)
        expected, longest = 0.0, 0.0
        for at in range(size):
            expected, longest = expected + step[at] * gradient[at], max(longest, abs(step[at]))
        if expected < tolerance:
            break
        length, before = min(1.0, 5 / longest), loss
        for _ in range(20):
            for at in range(size):
                terms[at] += length * step[at]
            loss = penalised_deviance(design, terms, penalty, probabilities)
            if loss <= before:
                break
            length = -abs(length) / 2
        # Near the optimum the loss is quadratic, and a step that did as expected leaves nothing to gain.
        if abs(before - loss - expected) < 2 * tolerance + 0.02 * math.sqrt(expected):
            break
    return loss, probabilities


@kernel
def penalised_deviance(design: Design, terms: Floats, penalty: Penalty, out: Floats) -> float:
    """Returns the deviance plus the penalty, and writes the probabilities to `out`, as labels by patterns."""
    times, counts = design.times, design.counts
    bases, patterns = counts.shape
    for label in range(bases):
        for at in range(patterns):
            out[label, at] = terms[label]
    loss = 0.0
    for rule in range(len(times)):
        scores, weight = out[design.labels[rule]], terms[bases + rule]
        loss += weight_penalty(weight * design.scales[rule], penalty)
        for at in range(patterns):
            scores[at] += weight * times[rule, at]
    if bases == 2:  # the usual case, with one exponential and no branch
        for at in range(patterns):
            lead = out[1, at] - out[0, at]
            odds = math.exp(-abs(lead))
            out[1, at] = (1.0 if lead > 0 else odds) / (1 + odds)
            out[0, at] = (odds if lead > 0 else 1.0) / (1 + odds)
            wrong = counts[0, at] * max(lead, 0.0) - counts[1, at] * min(lead, 0.0)
            loss += 2 * (wrong + (counts[0, at] + counts[1, at]) * math.log(1 + odds))
        return loss
    tops, totals, sizes = out[0].copy(), np.zeros(patterns), np.zeros(patterns)
    for label in range(1, bases):
        for at in range(patterns):
            tops[at] = max(tops[at], out[label, at])
    for label in range(bases):
        for at in range(patterns):
            score = out[label, at] - tops[at]
            loss -= 2 * counts[label, at] * score
            out[label, at] = math.exp(score)
            totals[at] += out[label, at]
            sizes[at] += counts[label, at]
    for at in range(patterns):
        loss += 2 * sizes[at] * math.log(totals[at])
    for label in range(bases):
        for at in range(patterns):
            out[label, at] /= totals[at]
    return loss


@summing_kernel
def derivatives(
    design: Design,
    held: Flags,
    terms: Floats,
    penalty: Penalty,
    probabilities: Floats,
    gradient: Floats,
    hessian: Floats,
) -> None:
    """Writes the downhill `gradient` of half the loss, and the lower triangle of its `hessian` unless that is empty."""
    times, counts, labels = design.times, design.counts, design.labels
    bases, patterns = counts.shape
    sizes, always = np.zeros(patterns), np.ones(patterns, np.uint8)
    for label in range(bases):
        for at in range(patterns):
            sizes[at] += counts[label, at]
    expected, shared = np.empty(patterns), np.empty(patterns)
    for term in range(len(terms)):
        label, own = (term, always) if term < bases else (labels[term - bases], times[term - bases])
        excess = 0.0
        for at in range(patterns):
            expected[at] = sizes[at] * probabilities[label, at] * own[at]
        for at in range(patterns):
            excess += counts[label, at] * own[at] - expected[at]
        gradient[term] = excess
        for other in range(min(term + 1, bases, len(hessian))):
            same, total = 1.0 * (other == label), 0.0
            for at in range(patterns):
                shared[at] = expected[at] * (same - probabilities[other, at])
            for at in range(patterns):
                total += shared[at]
            hessian[term, other] = total
            for rule in range(term + 1 - bases):
                if labels[rule] == other:
                    hessian[term, bases + rule] = weighed_sum(shared, times[rule])
        if term >= bases:
            scale = design.scales[term - bases]
            released = (penalty.l2 - penalty.least_l2) * (terms[term] * scale) ** 2 > penalty.release_price
            l2 = (penalty.least_l2 if released else penalty.l2) * scale**2
            gradient[term] -= l2 * terms[term]
            if len(hessian):
                hessian[term, term] += l2
    for term in range(len(terms)):
        if held[term]:
            for other in range(len(terms)):
                hessian[term, other] = hessian[other, term] = 0.0
            gradient[term], hessian[term, term] = 0.0, 1.0


@kernel
def _solve(hessian: Floats, gradient: Floats) -> Floats:
    """Returns the Newton step, and leaves the Cholesky factor in `hessian`.

    LAPACK's results can change with its thread count, and rule sets must not.
    """
    size, step = len(gradient), gradient.copy()
    for row in range(size):
        for column in range(row + 1):
            rest = hessian[row, column]
            for at in range(column):
                rest -= hessian[row, at] * hessian[column, at]
            pivot = math.sqrt(max(rest, _LEAST_PIVOT)) if column == row else rest / hessian[column, column]
            hessian[row, column] = pivot
        for at in range(row):
            step[row] -= hessian[row, at] * step[at]
        step[row] /= hessian[row, row]
    for row in range(size - 1, -1, -1):
        for at in range(row + 1, size):
            step[row] -= hessian[at, row] * step[at]
        step[row] /= hessian[row, row]
    return step


@kernel
def worth_of_rules(design: Design, terms: Floats, penalty: Penalty, probabilities: Floats) -> Floats:
    """Wald's estimate of how much the loss rises if a rule is dropped and the others are fitted again."""
    size, bases = len(terms), len(probabilities)
    gradient, factor, worth = np.empty(size), np.empty((size, size)), np.empty(size - bases)
    derivatives(design, _first_base(terms), terms, penalty, probabilities, gradient, factor)
    _solve(factor, gradient)
    for rule in range(bases, size):
        variance = 0.0
        for row in range(rule, size):
            rest = 1.0 * (row == rule)
            for at in range(rule, row):
                rest -= factor[row, at] * gradient[at]
            gradient[row] = rest / factor[row, row]
            variance += gradient[row] ** 2
        worth[rule - bases] = terms[rule] ** 2 / variance
    return worth
