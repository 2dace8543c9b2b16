"""Slow, obvious versions of the kernels of `weighted`."""

from itertools import product

import numpy as np


def packed(gradients, hessians):
    return (np.asarray(gradients, np.int64) << 32) + np.asarray(hessians, np.int64)


def halves(entries):
    return np.asarray(entries) // 2**32, np.asarray(entries) % 2**32


def histogram(bins, sizes, entries, matched):
    return [
        entries[matched & (column == at)].sum() for column, size in zip(bins, sizes, strict=True) for at in range(size)
    ]


def gain(entry, res):
    gradient, hessian = (half * res.unit for half in halves(entry))
    if res.exact:
        return 2 * gradient
    excess = gradient - hessian / res.hessian * res.gradient
    return np.sign(excess) * excess**2 / (hessian * (1 - hessian / res.hessian) + res.l2)


def threshold_choices(sums, allowed, missing_price):
    """Every set of bins that one number condition can accept, and that splits the rows; each with its price."""
    values, tests_missing = np.arange(len(sums) - 1), bool(sums[-1]) and missing_price < np.inf
    for cut, above, or_missing in product(values[:-1], (False, True), {False, tests_missing}):
        if allowed[int(above)] and sums[: cut + 1].any() and sums[cut + 1 : -1].any():
            yield np.append((values > cut) == above, or_missing), missing_price if or_missing else 0
    if tests_missing and sums[:-1].any():
        yield np.arange(len(sums)) == len(values), 0
        yield np.arange(len(sums)) != len(values), 0


def stepped_gain(times, res, scale):
    """Of a rule that counts so often for each row."""
    gradients, hessians = (half * res.unit for half in halves(res.packed))
    mean = times @ hessians / res.hessian
    excess = times @ gradients - mean * res.gradient
    return np.sign(excess) * excess**2 / (times**2 @ hessians - mean**2 * res.hessian + res.l2 * scale**2)


def rule_rows(bins, columns, accepted):
    matched = np.ones(bins.shape[1], bool)
    for column, flags in zip(columns, accepted, strict=True):
        if column >= 0:
            matched &= flags[bins[column]]
    return matched


def rule_price(space, columns, accepted, noise, length_price):
    prices = []
    for column, flags in zip(columns, accepted, strict=True):
        if column >= 0:
            start, end = map(int, space.offsets[column : column + 2])
            filled = flags[: end - start - 1][space.filled[start : end - 1]]
            or_missing = space.filled[end - 1] and flags[end - start - 1] and filled.any()
            listed = 0 if space.is_number[column] else min(filled.sum(), (~filled).sum())
            prices.append(space.prices[start + listed] + (space.missing_prices[column] if or_missing else 0))
    return noise * (sum(prices) + length_price * max(len(prices) - 1, 0)) + space.floor * len(prices)


def fitness(space, bins, res, columns, accepted):
    total = res.packed[rule_rows(bins, columns, accepted)].sum()
    return gain(total, res) - rule_price(space, columns, accepted, res.noise, res.length_price)


def probabilities(design, terms):
    bases = len(design.counts)
    scores = np.exp(terms[:bases] + (design.times.T * terms[bases:]) @ np.eye(bases)[design.labels])
    return (scores / scores.sum(axis=1, keepdims=True)).T


def loss(terms, design, penalty):
    squares = (terms[len(design.counts) :] * design.scales) ** 2
    held_back = np.minimum(penalty.l2 * squares, penalty.least_l2 * squares + penalty.release_price).sum()
    return held_back - 2 * (design.counts * np.log(probabilities(design, terms))).sum()


def chi_squared(totals, cut):
    sides = np.array([totals[: cut + 1].sum(axis=0), totals[cut + 1 :].sum(axis=0)])[:, totals.any(axis=0)]
    below, above = sides.sum(axis=1)
    expected = np.outer((below, above), sides.sum(axis=0)) / sides.sum()
    return ((sides - expected) ** 2 / expected).sum() * below * above / ((below + 1) * (above + 1))
