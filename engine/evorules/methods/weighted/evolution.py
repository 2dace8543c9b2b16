"""The genetic search for one rule of one label, with local search on every individual."""

import numpy as np

from evorules.arrays import Bitset, Flags, Floats, Indices
from evorules.methods.bitsets import lowest_bit
from evorules.methods.jit import kernel
from evorules.methods.selection import tournament
from evorules.methods.weighted.genes import best_gene, gain, gene_rows, histogram, rule_price
from evorules.methods.weighted.residuals import Packed, Residuals, Rows, gradient_of
from evorules.methods.weighted.space import Genes, Space


@kernel
def intersect(passing: Bitset, columns: Indices, rows: int, out: Bitset) -> None:
    """The rows that pass all of a rule's genes, given those that pass each."""
    for word in range(len(out)):
        out[word] = ~np.uint64(0)
    out[-1] >>= np.uint64(64 * len(out) - rows)
    for slot in range(len(columns)):
        if columns[slot] >= 0:
            for word in range(len(out)):
                out[word] &= passing[slot, word]


@kernel
def climb(
    space: Space, rows: Rows, res: Residuals, whole: Packed, columns: Indices, accepted: Flags, visits: int
) -> float:
    """Improves a rule in place and returns its fitness: its gain less its price.

    A visit gives one slot the best condition, or none, while the others stay. The rule first grows, then its
    slots are visited in turn, until nothing changes or `visits` are spent. `whole` is as in `histogram`.
    """
    slots, count = len(columns), len(res.packed)
    passing, matched = np.empty((slots, (count + 63) // 64), np.uint64), np.empty((count + 63) // 64, np.uint64)
    sums = np.empty(len(space.filled), np.int64)
    for slot in range(slots):
        if columns[slot] >= 0:
            gene_rows(rows.by_column[columns[slot]], accepted[slot], passing[slot])
    settled = np.zeros(slots, np.bool_)
    fitness, slot = -np.inf, slots - 1
    for _ in range(visits):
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
        without = gain(total, res.unit, res.gradient, res.curvature, res.l2, res.exact) if size else -np.inf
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
def measure(space: Space, rows: Rows, res: Residuals, columns: Indices, accepted: Flags) -> float:
    """A rule's fitness as it stands."""
    count = len(res.packed)
    passing, matched = np.empty((len(columns), (count + 63) // 64), np.uint64), np.empty((count + 63) // 64, np.uint64)
    for slot in range(len(columns)):
        if columns[slot] >= 0:
            gene_rows(rows.by_column[columns[slot]], accepted[slot], passing[slot])
    intersect(passing, columns, count, matched)
    total = 0
    for word in range(len(matched)):
        bits = matched[word]
        while bits:
            total += res.packed[64 * word + lowest_bit(bits)]
            bits &= bits - np.uint64(1)
    found = gain(total, res.unit, res.gradient, res.curvature, res.l2, res.exact)
    return found - rule_price(space, columns, accepted, res.noise, res.length_price)


@kernel
def random_gene(
    space: Space, rows: Rows, res: Residuals, column: int, accepted: Flags, rng: np.random.Generator
) -> None:
    """A condition on `column` that a badly predicted row of the label passes."""
    row = int(rng.random() * len(res.packed))
    for _ in range(24):
        rival = int(rng.random() * len(res.packed))
        if gradient_of(res.packed[rival]) * rng.random() > max(gradient_of(res.packed[row]), 0) * rng.random():
            row = rival
    own, bins = rows.by_column[column, row], int(space.offsets[column + 1] - space.offsets[column])
    for at in range(bins):
        accepted[at] = at == own
    if space.is_number[column] and own < bins - 1:
        # Near the middle, since a founder's condition has to leave room for the others.
        cut = min(int((0.3 + 0.4 * rng.random()) * (bins - 1)), bins - 3)
        direction = space.direction[column] * (1 if res.label else -1)
        above = direction > 0 if direction else own > cut
        for at in range(bins - 1):
            accepted[at] = (at > cut) == above


@kernel
def found_population(
    space: Space,
    rows: Rows,
    res: Residuals,
    whole: Packed,
    population: Genes,
    fitness: Floats,
    founders: Indices,
    visits: int,
    rng: np.random.Generator,
) -> None:
    """Measures the rules that are left from earlier searches, then lets new founders compete with them.

    Each of `founders` is the column of a founder's random first condition, or -1 for one that starts empty.
    """
    for at in range(len(fitness)):
        alive = False
        for column in population.columns[at]:
            alive |= column >= 0
        fitness[at] = measure(space, rows, res, population.columns[at], population.accepted[at]) if alive else -np.inf
    columns, accepted = population.columns[0].copy(), population.accepted[0].copy()
    for column in founders:
        for slot in range(len(columns)):
            columns[slot] = -1
        columns[0] = column
        if column >= 0:
            random_gene(space, rows, res, column, accepted[0], rng)
        _admit(population, fitness, columns, accepted, climb(space, rows, res, whole, columns, accepted, visits))


@kernel
def breed(
    space: Space,
    rows: Rows,
    res: Residuals,
    whole: Packed,
    population: Genes,
    fitness: Floats,
    children: int,
    visits: int,
    rng: np.random.Generator,
) -> None:
    """One generation: tournaments, uniform crossover, mutation and local search. Children replace the least fit."""
    columns, accepted = population.columns[0].copy(), population.accepted[0].copy()
    for _ in range(children):
        mother, father = tournament(fitness, 2, rng), tournament(fitness, 2, rng)
        for slot in range(len(columns)):
            parent = mother if rng.random() < 0.5 else father
            columns[slot] = population.columns[parent, slot]
            _copy(population.accepted[parent, slot], accepted[slot])
        slot = int(rng.random() * len(columns))
        columns[slot] = -1
        if rng.random() < 0.3:
            columns[slot] = int(rng.random() * len(space.is_number))
            random_gene(space, rows, res, columns[slot], accepted[slot], rng)
        for slot in range(len(columns)):
            for other in range(slot):
                if columns[slot] >= 0 and columns[other] == columns[slot] and not space.is_number[columns[slot]]:
                    columns[slot] = -1
        _admit(population, fitness, columns, accepted, climb(space, rows, res, whole, columns, accepted, visits))


@kernel
def _admit(population: Genes, fitness: Floats, columns: Indices, accepted: Flags, reached: float) -> None:
    """Replaces the least fit individual, unless one of the same fitness, and so a copy, is there already."""
    worst = 0
    for at in range(len(fitness)):
        if abs(fitness[at] - reached) < 1e-6:
            return
        if fitness[at] < fitness[worst]:
            worst = at
    if reached > fitness[worst]:
        fitness[worst] = reached
        for slot in range(len(columns)):
            population.columns[worst, slot] = columns[slot]
            _copy(accepted[slot], population.accepted[worst, slot])


@kernel
def _copy(source: Flags, target: Flags) -> None:
    # Slice assignment would double the time that numba takes to compile its callers.
    for at in range(len(source)):
        target[at] = source[at]
