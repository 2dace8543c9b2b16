"""Patterns: groups of rows for which each rule counts equally often. Weights are fitted on them, and not on rows.

`times` is rules by patterns, and `counts` is labels by patterns, with the weight of each pattern's rows.
"""

import math

import numpy as np
from numpy.typing import NDArray

from evorules.arrays import Codes, Floats, Indices
from evorules.methods.jit import kernel, summing_kernel

Times = NDArray[np.uint8]
"""How often a rule counts: 0 or 1, or for a stepped rule the number of thresholds passed."""


@kernel
def split_patterns(
    patterns: Codes, times: Times, y: Codes, weights: Floats, labels: int, rule: Times, most: int
) -> tuple[Codes, Times, Floats, Codes]:
    """Splits the patterns by one more rule, which counts for a row no more than `most` times.

    Returns each row's new pattern, the new `times` and `counts`, and the pattern that each new one was part of.
    """
    rules, before = times.shape
    slots, room = np.full(before * (most + 1), -1, np.int32), min(before * (most + 1), len(y))
    moved, totals = np.empty(len(y), np.int32), np.zeros((room, labels))
    parents, added, found = np.empty(room, np.int32), np.empty(room, np.uint8), 0
    for row in range(len(y)):
        slot = np.uint32(rule[row] * before + patterns[row])
        if slots[slot] < 0:
            slots[slot], parents[found], added[found] = found, patterns[row], rule[row]
            found += 1
        moved[row] = pattern = slots[slot]
        totals[np.uint32(pattern), np.uint32(y[row])] += weights[row]
    new_times, counts = np.empty((rules + 1, found), np.uint8), np.empty((labels, found))
    for at in range(rules):
        for pattern in range(found):
            new_times[at, pattern] = times[at, np.uint32(parents[pattern])]
    for pattern in range(found):
        new_times[rules, pattern] = added[pattern]
        for label in range(labels):
            counts[label, pattern] = totals[pattern, label]
    return moved, new_times, counts, parents[:found]


@kernel
def distinct_patterns(times: Times) -> tuple[Codes, Indices]:
    """Numbers the distinct columns of `times`, told apart by a 64-bit hash. Also gives the first of each."""
    rules, size = times.shape
    keys, factor = np.zeros(size, np.uint64), np.uint64(0)
    for rule in range(rules):
        factor = (factor ^ (factor >> np.uint64(29))) * np.uint64(0xBF58476D1CE4E5B9) + np.uint64(0x9E3779B97F4A7C15)
        for at in range(size):
            keys[at] += factor * np.uint64(times[rule, at])
    slots = np.full(1 << (2 + int(math.log2(size))), -1, np.int32)
    numbers, firsts, found = np.empty(size, np.int32), np.empty(size, np.int64), 0
    for at in range(size):
        slot = np.int64(keys[at] >> np.uint64(32)) & (len(slots) - 1)
        while slots[slot] >= 0 and keys[firsts[slots[slot]]] != keys[at]:
            slot = (slot + 1) & (len(slots) - 1)
        if slots[slot] < 0:
            slots[slot], firsts[found] = found, at
            found += 1
        numbers[at] = slots[slot]
    return numbers, firsts[:found]


@summing_kernel
def weighed_sum(weights: Floats, times: Times | Floats) -> float:
    total = 0.0
    for at in range(len(weights)):
        total += weights[at] * times[at]
    return total


@summing_kernel
def is_commoner(label: int, times: Times, y: Codes, weights: Floats) -> bool:
    """Whether a label has a larger share of the rows for which a rule counts than of all rows."""
    total = own = matched = hits = 0.0
    for row in range(len(y)):
        weight, of_label = weights[row], weights[row] * (y[row] == label)
        total, own = total + weight, own + of_label
        matched, hits = matched + weight * (times[row] > 0), hits + of_label * (times[row] > 0)
    return hits * total > own * matched * (1 + 1e-9)


@summing_kernel
def readable(times: Times, counts: Floats, labels: Indices, limits: Floats) -> bool:
    """Whether the last rule can be defended alone: its label is commoner in its rows, and it repeats no other.

    Its correlation with each earlier rule that says the same must be within that rule's entry in `limits`.
    With two labels, a rule for the other label says the same of the rows that it does not match.
    """
    sizes, of_label, last = np.empty(counts.shape[1]), counts[labels[-1]], len(labels) - 1
    total = hits = matched = own = own_squares = with_label = 0.0
    for at in range(len(sizes)):
        sizes[at] = 0.0
        for label in range(len(counts)):  # numba takes seconds to compile `sum`
            sizes[at] += counts[label, at]
        with_label += of_label[at]
        hits, matched = hits + of_label[at] * (times[last, at] > 0), matched + sizes[at] * (times[last, at] > 0)
        part = sizes[at] * times[last, at]
        total, own, own_squares = total + sizes[at], own + part, own_squares + part * times[last, at]
    if hits * total <= with_label * matched * (1 + 1e-12):
        return False
    for rule in range(last):
        if labels[rule] != labels[last] and len(counts) > 2:
            continue
        other = squares = both = 0.0
        for at in range(len(sizes)):
            part = sizes[at] * times[rule, at]
            other, squares, both = other + part, squares + part * times[rule, at], both + part * times[last, at]
        spread = math.sqrt(max((squares * total - other**2) * (own_squares * total - own**2), 1e-300))
        correlation = (both * total - other * own) / spread
        if (correlation if labels[rule] == labels[last] else -correlation) > limits[rule]:
            return False
    return True
