"""Fits bases and weights by Newton steps on cells: groups of rows that match the same rules."""

import math

import numpy as np

from evorules.arrays import Bitset, Codes, Flags, Floats, Indices
from evorules.methods.bitsets import lowest_bit
from evorules.methods.jit import kernel

# Adding one number to all bases changes no probability; this picks one solution.
_BASE_L2 = 1e-4
# Pairs of labels rarer than this in a cell are left out of the Hessian, which then stays cheap with many labels.
_NEGLIGIBLE = 0.002


@kernel
def tally(cells: Codes, y: Codes, weights: Floats, matched: Bitset, out: Floats) -> None:
    """Adds the weight of each matched row to `out[cell, label]`."""
    for word in range(len(matched)):
        bits = matched[word]
        while bits:
            row = np.uint64(64 * word + lowest_bit(bits))
            out[np.uint32(cells[row]), np.uint32(y[row])] += weights[row]
            bits &= bits - np.uint64(1)


@kernel
def split_cells(active: Flags, counts: Floats, inside: Floats) -> tuple[Flags, Floats, Codes]:
    """Splits each cell by one more rule, which matches the weights `inside`. Empty parts are dropped.

    Returns the new `active` and `counts`, and for each old cell its new cell outside and inside the rule.
    """
    cells, rules = active.shape
    new_active, new_counts = np.empty((2 * cells, rules + 1), np.bool_), np.empty((2 * cells, counts.shape[1]))
    moves, found = np.zeros((cells, 2), np.int32), 0
    for cell in range(cells):
        for side in range(2):
            filled = False
            for label in range(counts.shape[1]):
                part = inside[cell, label] if side else counts[cell, label] - inside[cell, label]
                new_counts[found, label] = part if part > 1e-12 * counts[cell, label] else 0.0
                filled |= new_counts[found, label] > 0
            if filled:
                for rule in range(rules):
                    new_active[found, rule] = active[cell, rule]
                new_active[found, rules] = side == 1
                found += 1
            moves[cell, side] = found - 1 if filled or side else found
    return new_active[:found], new_counts[:found], moves


@kernel
def move_rows(cells: Codes, moves: Codes, matched: Bitset) -> Codes:
    """Each row's new cell: `moves[cell, 1]` if it is matched, or else `moves[cell, 0]`."""
    moved = np.empty(len(cells), np.int32)
    for row in range(len(cells)):
        moved[row] = moves[np.uint32(cells[row]), (matched[row >> 6] >> np.uint64(row & 63)) & np.uint64(1)]
    return moved


@kernel
def fit_weights(active: Flags, counts: Floats, labels: Indices, terms: Floats, l2: float) -> tuple[float, Floats]:
    """Minimises the deviance plus `l2` times the squared weights. Returns that, and each cell's probabilities.

    `active` is cells by rules, `counts` cells by labels, and `labels` has each rule's. `terms` holds the bases,
    then the weights; it is the starting point, and is changed in place.
    """
    size, probabilities = len(terms), np.empty(counts.shape)
    gradient, hessian = np.empty(size), np.empty((size, size))
    loss = penalised_deviance(active, counts, labels, terms, l2, probabilities)
    for _ in range(40):
        _derivatives(active, counts, labels, terms, l2, probabilities, gradient, hessian)
        step = _solve(hessian, gradient)
        expected, longest = 0.0, 0.0
        for at in range(size):
            expected, longest = expected + step[at] * gradient[at], max(longest, abs(step[at]))
        if expected < 0.02:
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
        if abs(before - loss - expected) < 0.05:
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
            out[cell, labels[rule]] += active[cell, rule] * terms[bases + rule]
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
        loss += (l2 if at >= bases else _BASE_L2) * terms[at] ** 2
    return loss


@kernel
def _derivatives(
    active: Flags, counts: Floats, labels: Indices, terms: Floats, l2: float, probabilities: Floats,
    gradient: Floats, hessian: Floats,
) -> None:
    """The downhill gradient, and the lower triangle of the Hessian, of half the loss."""
    bases, size = counts.shape[1], len(terms)
    for at in range(size):
        for other in range(size):
            hessian[at, other] = 0.0
        hessian[at, at] = l2 if at >= bases else _BASE_L2
        gradient[at] = -hessian[at, at] * terms[at]
    used, used_labels = np.empty(size + 1, np.uint32), np.empty(size + 1, np.uint32)
    for cell in range(len(counts)):
        weight, count = 0.0, 0
        for label in range(bases):
            weight += counts[cell, label]
            used[count], used_labels[count] = label, label
            count += 1
        for rule in range(len(labels)):
            used[count], used_labels[count] = bases + rule, labels[rule]
            count += active[cell, rule]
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
