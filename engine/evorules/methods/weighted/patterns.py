"""Cells: groups of rows that match the same rules. They are few, so weights are fitted on them and not on rows.

`active` is cells by rules, and `counts` has the weight of each cell's rows by label.
"""

import math

import numpy as np

from evorules.arrays import Bitset, Codes, Flags, Floats, Indices
from evorules.methods.bitsets import lowest_bit
from evorules.methods.jit import kernel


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
                new_counts[found, label] = part if part > 1e-9 * counts[cell, label] else 0.0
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
def merge_cells(active: Flags, counts: Floats, dropped: int) -> tuple[Flags, Floats, Codes]:
    """Joins the cells that only one rule kept apart. Returns the new `active` and `counts`, and each cell's new one."""
    cells, rules = active.shape
    new_active, new_counts = np.empty((cells, rules - 1), np.bool_), np.zeros(counts.shape)
    merged, slots, found = np.empty(cells, np.int32), np.full(2 * cells + 1, -1), 0
    keys = np.empty(rules, np.int64)
    for rule in range(rules):
        keys[rule] = (rule + 1) ** 3 * 2654435761 % 1000003
    for cell in range(cells):
        key = 0
        for rule in range(rules - 1):
            new_active[found, rule] = active[cell, rule + (rule >= dropped)]
            key += new_active[found, rule] * keys[rule]
        slot = key % len(slots)
        while slots[slot] >= 0 and not _equal(new_active[slots[slot]], new_active[found]):
            slot = (slot + 1) % len(slots)
        if slots[slot] < 0:
            slots[slot] = found
            found += 1
        merged[cell] = slots[slot]
        for label in range(counts.shape[1]):
            new_counts[slots[slot], label] += counts[cell, label]
    return new_active[:found], new_counts[:found], merged


@kernel
def _equal(first: Flags, second: Flags) -> bool:
    differences = 0
    for at in range(len(first)):
        differences += first[at] != second[at]
    return differences == 0


@kernel
def overlaps(active: Flags, counts: Floats, labels: Indices, inside: Floats, label: int) -> float:
    """The highest correlation of a new rule's rows with those of a rule that says the same.

    With two labels, a rule for the other label says the same of the rows that it does not match.
    """
    alone, both, matched, total = np.zeros(len(labels)), np.zeros(len(labels)), 0.0, 0.0
    for cell in range(len(counts)):
        weight, part = 0.0, 0.0
        for at in range(counts.shape[1]):
            weight, part = weight + counts[cell, at], part + inside[cell, at]
        total, matched = total + weight, matched + part
        for rule in range(len(labels)):
            if active[cell, rule]:
                alone[rule], both[rule] = alone[rule] + weight, both[rule] + part
    highest = 0.0
    for rule in range(len(labels)):
        spread = math.sqrt(max(alone[rule] * (total - alone[rule]) * matched * (total - matched), 1e-300))
        correlation = (both[rule] * total - alone[rule] * matched) / spread
        if labels[rule] == label or counts.shape[1] == 2:
            highest = max(highest, correlation if labels[rule] == label else -correlation)
    return highest
