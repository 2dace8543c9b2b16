"""The local search on one rule, and its fitness: its gain less its price."""

import numpy as np

from evorules.arrays import Bitset, Flags, Indices
from evorules.methods.bitsets import lowest_bit
from evorules.methods.jit import kernel
from evorules.methods.weighted.genes import best_gene, gain, gene_rows, histogram, rule_price
from evorules.methods.weighted.residuals import Packed, Residuals, Rows
from evorules.methods.weighted.space import Space


@kernel
def intersect(passing: Bitset, columns: Indices, rows: int, out: Bitset) -> None:
    """Writes to `out` the rows that pass all of a rule's conditions. `passing` has the rows that pass each."""
    for word in range(len(out)):
        out[word] = ~np.uint64(0)
    out[-1] >>= np.uint64(64 * len(out) - rows)
    for slot in range(len(columns)):
        if columns[slot] >= 0:
            for word in range(len(out)):
                out[word] &= passing[slot, word]


@kernel
def climb(space: Space, rows: Rows, res: Residuals, whole: Packed, columns: Indices, accepted: Flags) -> float:
    """Improves a rule's plain conditions in place, and returns their fitness.

    A visit gives one slot the best condition, or none, while the others stay. The rule first grows, then its
    slots are visited in turn, until nothing changes or each has had two visits. `whole` is as in `histogram`.
    """
    slots, count = len(columns), len(res.packed)
    passing, matched = np.empty((slots, (count + 63) // 64), np.uint64), np.empty((count + 63) // 64, np.uint64)
    sums = np.empty(len(space.filled), np.int64)
    for slot in range(slots):
        if columns[slot] >= 0:
            gene_rows(rows.by_column[columns[slot]], accepted[slot], passing[slot])
    settled = np.zeros(slots, np.bool_)
    fitness, slot = -np.inf, slots - 1
    for _ in range(2 * slots):
        slot = _next_slot(columns, settled, slot)
        if slot < 0:
            break
        columns[slot] = -1
        intersect(passing, columns, count, matched)
        histogram(rows.by_row, space.offsets, res.packed, matched, whole, sums)
        total, size = 0, 0
        for at in range(int(space.offsets[1])):
            total += sums[at]
        for column in columns:
            size += column >= 0
        without = gain(total, res.unit, res.gradient, res.hessian, res.l2, res.exact)
        without = without if size else -np.inf
        column, found = best_gene(space, res, sums, columns, accepted[slot])
        found -= res.noise * res.length_price * (size > 0) + space.floor
        reached = max(found, without) - rule_price(space, columns, accepted, res.noise, res.length_price)
        if found > without:
            columns[slot] = column
            gene_rows(rows.by_column[column], accepted[slot], passing[slot])
        changed = reached > fitness + 1e-6 and (fitness > -np.inf or found > without)
        for other in range(slots):
            vacant = columns[slot] < 0 and columns[other] < 0
            settled[other] = other == slot or vacant or (settled[other] and not changed)
        fitness = reached
    return fitness


@kernel
def _next_slot(columns: Indices, settled: Flags, last: int) -> int:
    for slot in range(len(columns)):
        if columns[slot] < 0 and not settled[slot]:
            return slot
    for step in range(1, len(columns) + 1):
        if not settled[(last + step) % len(columns)]:
            return (last + step) % len(columns)
    return -1


@kernel
def rule_rows(rows: Rows, columns: Indices, accepted: Flags) -> Bitset:
    count = len(rows.by_row)
    passing, matched = np.empty((len(columns), (count + 63) // 64), np.uint64), np.empty((count + 63) // 64, np.uint64)
    for slot in range(len(columns)):
        if columns[slot] >= 0:
            gene_rows(rows.by_column[columns[slot]], accepted[slot], passing[slot])
    intersect(passing, columns, count, matched)
    return matched


@kernel
def sum_of_rows(packed: Packed, matched: Bitset) -> int:
    total = 0
    for word in range(len(matched)):
        bits = matched[word]
        while bits:
            total += packed[64 * word + lowest_bit(bits)]
            bits &= bits - np.uint64(1)
    return total
