"""Fits bases and weights by Newton steps on the cells of `cells.py`."""

import math

import numpy as np

from evorules.arrays import Flags, Floats, Indices
from evorules.methods.jit import kernel

LEAST_L2 = 0.5
# The deviance that a weight must save to be held by LEAST_L2 alone.
_RELEASE = 25.0
# Adding one number to all bases changes no probability; this picks one solution.
_BASE_L2 = 1e-4
# Pairs of labels rarer than this in a cell are left out of the Hessian, which then stays cheap with many labels.
_NEGLIGIBLE = 0.002


@kernel
def weight_penalty(weight: float, l2: float) -> float:
    """L2, until it is cheaper to pay for release: a small rule that is nearly always right keeps its full weight."""
    return min(l2 * weight**2, LEAST_L2 * weight**2 + _RELEASE)


@kernel
def first_weight(inside: Floats, probabilities: Floats, label: int, l2: float) -> float:
    """Where a new rule's fit starts. The penalty has two basins, and this picks the one that promises more."""
    hits, expected, weight = 0.0, 0.0, 0.0
    for cell in range(len(inside)):
        hits += inside[cell, label]
        for other in range(inside.shape[1]):
            expected += inside[cell, other] * probabilities[cell, label]
            weight += inside[cell, other]
    free = math.log((hits + 0.5) / (weight - hits + 0.5) * (weight - expected + 0.1) / (expected + 0.1))
    curvature = (hits + 0.5) * (weight - hits + 0.5) / (weight + 1)
    shrunk = free * curvature / (curvature + l2)
    return shrunk if l2 * free * shrunk < _RELEASE else free


@kernel
def fit_terms(
    active: Flags, counts: Floats, labels: Indices, terms: Floats, l2: float, steps: int
) -> tuple[float, Floats]:
    """Minimises the deviance plus the penalty on the weights. Returns that, and each cell's probabilities.

    `active` is cells by rules, `counts` cells by labels, and `labels` has each rule's. `terms` holds the bases,
    then the weights; it is the starting point, and is changed in place.
    """
    size, probabilities = len(terms), np.empty(counts.shape)
    gradient, hessian = np.empty(size), np.empty((size, size))
    loss = penalised_deviance(active, counts, labels, terms, l2, probabilities)
    tolerance = 0.01 * counts.shape[1]
    for _ in range(steps):
        _derivatives(active, counts, labels, terms, l2, probabilities, gradient, hessian)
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
            loss = penalised_deviance(active, counts, labels, terms, l2, probabilities)
            if loss <= before:
                break
            length = -abs(length) / 2
        # Near the optimum the loss is quadratic, and a step that did as expected leaves nothing to gain.
        if abs(before - loss - expected) < 2 * tolerance:
            break
    return loss, probabilities


@kernel
def penalised_deviance(active: Flags, counts: Floats, labels: Indices, terms: Floats, l2: float, out: Floats) -> float:
    """Also writes each cell's probabilities to `out`."""
    bases, loss = counts.shape[1], 0.0
    for cell in range(len(counts)):
        top, total, weight = -np.inf, 0.0, 0.0
        for label in range(bases):
            out[cell, label] = terms[label]
        for rule in range(len(labels)):
            if active[cell, rule]:
                out[cell, labels[rule]] += terms[bases + rule]
        for label in range(bases):
            top = max(top, out[cell, label])
        for label in range(bases):
            score = out[cell, label] - top
            loss -= 2 * counts[cell, label] * score
            weight += counts[cell, label]
            out[cell, label] = math.exp(score) if score < 0 else 1.0
            total += out[cell, label]
        loss += 2 * weight * math.log(total)
        for label in range(bases):
            out[cell, label] /= total
    for at in range(len(terms)):
        loss += weight_penalty(terms[at], l2) if at >= bases else _BASE_L2 * terms[at] ** 2
    return loss


@kernel
def _derivatives(
    active: Flags,
    counts: Floats,
    labels: Indices,
    terms: Floats,
    l2: float,
    probabilities: Floats,
    gradient: Floats,
    hessian: Floats,
) -> None:
    """The downhill gradient, and the lower triangle of the Hessian, of half the loss."""
    bases, size = counts.shape[1], len(terms)
    for at in range(size):
        for other in range(size):
            hessian[at, other] = 0.0
        released = (l2 - LEAST_L2) * terms[at] ** 2 > _RELEASE
        hessian[at, at] = _BASE_L2 if at < bases else LEAST_L2 if released else l2
        gradient[at] = -hessian[at, at] * terms[at]
    used, used_labels = np.empty(size, np.uint32), np.empty(size, np.uint32)
    for cell in range(len(counts)):
        weight, count = 0.0, 0
        for label in range(bases):
            weight += counts[cell, label]
            used[count], used_labels[count] = label, label
            count += 1
        for rule in range(len(labels)):
            if active[cell, rule]:
                used[count], used_labels[count] = bases + rule, labels[rule]
                count += 1
        for first in range(count):
            at, label = used[first], used_labels[first]
            expected = weight * probabilities[cell, label]
            gradient[at] += counts[cell, label] - expected
            if first < bases and bases > 10 and probabilities[cell, label] < _NEGLIGIBLE:
                hessian[at, at] += expected
                continue
            for second in range(first + 1):
                other = used_labels[second]
                hessian[at, used[second]] += expected * ((other == label) - probabilities[cell, other])


@kernel
def _solve(hessian: Floats, gradient: Floats) -> Floats:
    """Cholesky, in place. LAPACK's results can change with its thread count, and rule sets must not."""
    size, step = len(gradient), gradient.copy()
    for row in range(size):
        for column in range(row + 1):
            rest = hessian[row, column]
            for at in range(column):
                rest -= hessian[row, at] * hessian[column, at]
            hessian[row, column] = math.sqrt(max(rest, _BASE_L2)) if column == row else rest / hessian[column, column]
        for at in range(row):
            step[row] -= hessian[row, at] * step[at]
        step[row] /= hessian[row, row]
    for row in range(size - 1, -1, -1):
        for at in range(row + 1, size):
            step[row] -= hessian[at, row] * step[at]
        step[row] /= hessian[row, row]
    return step


@kernel
def worth_of_rules(
    active: Flags, counts: Floats, labels: Indices, terms: Floats, l2: float, probabilities: Floats
) -> Floats:
    """Wald's estimate of how much the loss rises if a rule is dropped and the others are fitted again."""
    size, bases = len(terms), counts.shape[1]
    gradient, factor, worth = np.empty(size), np.empty((size, size)), np.empty(len(labels))
    _derivatives(active, counts, labels, terms, l2, probabilities, gradient, factor)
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
