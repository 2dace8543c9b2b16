"""Slow, obvious versions of the kernels of `weighted`."""

from itertools import product

import numpy as np


def packed(gradients, curvatures):
    return (np.asarray(gradients, np.int64) << 32) + np.asarray(curvatures, np.int64)


def halves(entries):
    return np.asarray(entries) // 2**32, np.asarray(entries) % 2**32


def histogram(bins, sizes, entries, matched):
    return [
        entries[matched & (column == at)].sum() for column, size in zip(bins, sizes, strict=True) for at in range(size)
    ]


def gain(entry, res):
    gradient, curvature = (half * res.unit for half in halves(entry))
    if res.exact:
        return 2 * gradient
    excess = gradient - curvature / res.curvature * res.gradient
    return np.sign(excess) * excess**2 / (curvature * (1 - curvature / res.curvature) + res.l2)


def threshold_choices(sums, direction):
    """Every set of bins that one number condition can accept, and that splits the rows."""
    values = np.arange(len(sums) - 1)
    for cut, above, or_missing in product(values[:-1], (False, True), (False, True)):
        if direction != (-1 if above else 1) and sums[: cut + 1].any() and sums[cut + 1 : -1].any():
            yield np.append((values > cut) == above, or_missing)
    if sums[-1] and sums[:-1].any():
        yield np.arange(len(sums)) == len(values)
        yield np.arange(len(sums)) != len(values)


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
            filled = flags[: end - start][space.filled[start:end]]
            prices.append(space.prices[start + (0 if space.is_number[column] else min(filled.sum(), (~filled).sum()))])
    return noise * (sum(prices) + length_price * max(len(prices) - 1, 0)) + space.floor * len(prices)


def fitness(space, bins, res, columns, accepted):
    total = res.packed[rule_rows(bins, columns, accepted)].sum()
    return gain(total, res) - rule_price(space, columns, accepted, res.noise, res.length_price)


def probabilities(active, labels, terms):
    bases = len(terms) - len(labels)
    scores = terms[:bases] + (active * terms[bases:]) @ np.eye(bases)[labels]
    return np.exp(scores) / np.exp(scores).sum(axis=1, keepdims=True)


def loss(terms, active, counts, labels, l2):
    bases, weights = terms[: counts.shape[1]], terms[counts.shape[1] :]
    penalty = np.minimum(l2 * weights**2, 0.5 * weights**2 + 25).sum() + 1e-4 * (bases**2).sum()
    return penalty - 2 * (counts * np.log(probabilities(active, labels, terms))).sum()


def chi_squared(totals, cut):
    sides = np.array([totals[: cut + 1].sum(axis=0), totals[cut + 1 :].sum(axis=0)])[:, totals.any(axis=0)]
    below, above = sides.sum(axis=1)
    expected = np.outer((below, above), sides.sum(axis=0)) / sides.sum()
    return ((sides - expected) ** 2 / expected).sum() * below * above / ((below + 1) * (above + 1))
