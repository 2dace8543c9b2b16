"""The genetic search for one rule of one label, with local search on every individual."""

from typing import NamedTuple

import numpy as np

from evorules.arrays import Flags, Floats, Indices
from evorules.methods.jit import kernel
from evorules.methods.selection import tournament
from evorules.methods.weighted.climbing import climb, measure, rule_rows
from evorules.methods.weighted.genes import histogram
from evorules.methods.weighted.residuals import Packed, Residuals, Rows, gradient_of
from evorules.methods.weighted.space import Genes, Space
from evorules.methods.weighted.steps import Ladders, best_steps, stepped_residuals, steps_price

EMPTY, STEPPED = -1, -2
"""A founder that starts without conditions, and one that starts with the best steps of any column."""
_PLAIN, _ANY_COLUMN = -2, -1


class Habitat(NamedTuple):
    """What a population is measured on. `whole` is the histogram of all its rows."""

    space: Space
    ladders: Ladders
    rows: Rows
    res: Residuals
    whole: Packed


@kernel
def fitness_of(habitat: Habitat, columns: Indices, accepted: Flags, steps: Indices) -> float:
    """A rule's gain less its price, as it stands."""
    space, ladders, rows, res, _ = habitat
    size, price = 0, 0.0
    for column in columns:
        size += column >= 0
    if steps[0] >= 0:
        price = steps_price(space, ladders, steps, res.noise) + res.noise * res.length_price * (size > 0)
        res = stepped_residuals(space, ladders, rows.by_column, res, steps)
    return measure(space, rows, res, columns, accepted) - price if size or steps[0] >= 0 else -np.inf


@kernel
def _develop(habitat: Habitat, columns: Indices, accepted: Flags, steps: Indices, stepped: int) -> float:
    """Improves a new rule in place, and returns its fitness. `stepped` is the column on which it is to have steps."""
    space, ladders, rows, res, whole = habitat
    steps[0] = stepped_column = -1
    if stepped != _PLAIN and len(columns) >= 2:
        for slot in range(len(columns)):
            if columns[slot] == stepped or slot >= len(columns) - 2:  # steps take the room of two conditions
                columns[slot] = -1
        sums = np.empty_like(whole)
        histogram(rows.by_row, space.offsets, res.packed, rule_rows(rows, columns, accepted), whole, sums)
        best_steps(space, ladders, res, sums, columns, stepped, steps)
    room, price = len(columns), 0.0
    if steps[0] >= 0:
        if room == 2:
            return fitness_of(habitat, columns, accepted, steps)
        room, price, stepped_column = room - 2, steps_price(space, ladders, steps, res.noise), ladders.columns[steps[0]]
        res, whole = stepped_residuals(space, ladders, rows.by_column, res, steps), whole[:0]
    return climb(space, rows, res, whole, columns[:room], accepted, stepped_column) - price


@kernel
def random_gene(
    space: Space, rows: Rows, res: Residuals, column: int, accepted: Flags, rng: np.random.Generator
) -> bool:
    """A condition on `column` that a badly predicted row of the label passes. False if it may not be used."""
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
        may_fall, may_rise = space.allowed[column, min(res.label, 1), 0], space.allowed[column, min(res.label, 1), 1]
        above = own > cut if may_fall and may_rise else may_rise
        for at in range(bins - 1):
            accepted[at] = (at > cut) == above
        return bool(may_fall or may_rise)
    return bool(own < bins - 1 or space.missing_prices[column] < np.inf)


@kernel
def found_population(
    habitat: Habitat, population: Genes, fitness: Floats, founders: Indices, rng: np.random.Generator
) -> None:
    """Measures the rules that are left from earlier searches, then lets new founders compete with them.

    Each of `founders` is the column of a founder's random first condition, EMPTY or STEPPED.
    """
    for at in range(len(fitness)):
        fitness[at] = fitness_of(habitat, population.columns[at], population.accepted[at], population.steps[at])
    columns, accepted, steps = population.columns[0].copy(), population.accepted[0].copy(), population.steps[0].copy()
    for column in founders:
        for slot in range(len(columns)):
            columns[slot] = -1
        if column >= 0 and random_gene(habitat.space, habitat.rows, habitat.res, column, accepted[0], rng):
            columns[0] = column
        reached = _develop(habitat, columns, accepted, steps, _ANY_COLUMN if column == STEPPED else _PLAIN)
        _admit(population, fitness, columns, accepted, steps, reached)


@kernel
def breed(
    habitat: Habitat,
    population: Genes,
    fitness: Floats,
    mutation_chance: float,
    steps_chance: float,
    rng: np.random.Generator,
) -> None:
    """One generation: tournaments, uniform crossover, mutation and local search. Children replace the least fit.

    A mutation drops a condition. It may put a random one in its place, or make steps of it, or take the steps away.
    """
    space, ladders = habitat.space, habitat.ladders
    columns, accepted, steps = population.columns[0].copy(), population.accepted[0].copy(), population.steps[0].copy()
    for _ in range(len(fitness) // 2):
        mother, father = tournament(fitness, 2, rng), tournament(fitness, 2, rng)
        for slot in range(len(columns)):
            parent = mother if rng.random() < 0.5 else father
            columns[slot] = population.columns[parent, slot]
            _copy(population.accepted[parent, slot], accepted[slot])
        ladder, slot = population.steps[mother, 0], int(rng.random() * len(columns))
        stepped = ladders.columns[ladder] if ladder >= 0 else _PLAIN
        if rng.random() < steps_chance and len(ladders.columns):
            has_threshold = columns[slot] >= 0 and space.is_number[columns[slot]]
            other = ladders.columns[int(rng.random() * len(ladders.columns))]
            stepped = columns[slot] if has_threshold else other if stepped == _PLAIN or rng.random() < 0.5 else _PLAIN
        columns[slot] = -1
        if rng.random() < mutation_chance:
            column = int(rng.random() * len(space.is_number))
            columns[slot] = column if random_gene(space, habitat.rows, habitat.res, column, accepted[slot], rng) else -1
        for slot in range(len(columns)):
            for other in range(slot):
                if columns[slot] >= 0 and columns[other] == columns[slot] and not space.is_number[columns[slot]]:
                    columns[slot] = -1
        _admit(population, fitness, columns, accepted, steps, _develop(habitat, columns, accepted, steps, stepped))


@kernel
def place_for(fitness: Floats, reached: float) -> int:
    """The least fit individual, if a new one is fitter; -1 if not, or if one as fit, and so a copy, is there."""
    worst = 0
    for at in range(len(fitness)):
        if abs(fitness[at] - reached) < 1e-6:
            return -1
        if fitness[at] < fitness[worst]:
            worst = at
    return worst if reached > fitness[worst] else -1


@kernel
def _admit(
    population: Genes, fitness: Floats, columns: Indices, accepted: Flags, steps: Indices, reached: float
) -> None:
    at = place_for(fitness, reached)
    if at >= 0:
        fitness[at] = reached
        for part in range(len(steps)):
            population.steps[at, part] = steps[part]
        for slot in range(len(columns)):
            population.columns[at, slot] = columns[slot]
            _copy(accepted[slot], population.accepted[at, slot])


@kernel
def _copy(source: Flags, target: Flags) -> None:
    # Slice assignment would double the time that numba takes to compile its callers.
    for at in range(len(source)):
        target[at] = source[at]
