"""The search for one rule of one label: hill climbing from several starts."""

from typing import NamedTuple

import numpy as np

from evorules.arrays import Flags, Floats, Indices
from evorules.methods.jit import kernel
from evorules.methods.weighted.climbing import climb, measure
from evorules.methods.weighted.residuals import Packed, Residuals, Rows, gradient_of
from evorules.methods.weighted.space import Genes, Space
from evorules.methods.weighted.steps import Ladders, best_steps

EMPTY, STEPPED = -1, -2
"""A start without conditions, and the best steps of any column."""


class Landscape(NamedTuple):
    """What rules are measured on. `whole` is the histogram of all the rows."""

    space: Space
    ladders: Ladders
    rows: Rows
    res: Residuals
    whole: Packed


@kernel
def climb_from(land: Landscape, starts: Indices, found: Genes, fitness: Floats, rng: np.random.Generator) -> None:
    """Keeps the fittest rules in `found`, of those that earlier searches left there and those that the starts lead to.

    Each of `starts` is EMPTY, STEPPED, or the column of a random first condition. A rule with steps has no other
    condition, and is not kept from one search to the next, as the best is found at once.
    """
    space, ladders, rows, res, whole = land
    for at in range(len(fitness)):
        is_plain = found.steps[at, 0] < 0 and found.columns[at].max() >= 0
        fitness[at] = measure(space, rows, res, found.columns[at], found.accepted[at]) if is_plain else -np.inf
    columns, accepted, steps = found.columns[0].copy(), found.accepted[0].copy(), found.steps[0].copy()
    for start in starts:
        steps[0] = -1
        for slot in range(len(columns)):
            columns[slot] = -1
        if start == STEPPED:
            reached = best_steps(space, ladders, res, whole, steps)
        else:
            if start >= 0 and random_gene(space, rows, res, start, accepted[0], rng):
                columns[0] = start
            reached = climb(space, rows, res, whole, columns, accepted)
        at = place_for(fitness, reached)
        if at >= 0:
            fitness[at] = reached
            for part in range(len(steps)):
                found.steps[at, part] = steps[part]
            for slot in range(len(columns)):
                found.columns[at, slot] = columns[slot]
                for place in range(accepted.shape[1]):  # slice assignment would double the time to compile
                    found.accepted[at, slot, place] = accepted[slot, place]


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
        # Near the middle, since a first condition has to leave room for the others.
        cut = min(int((0.3 + 0.4 * rng.random()) * (bins - 1)), bins - 3)
        may_fall, may_rise = space.allowed[column, min(res.label, 1), 0], space.allowed[column, min(res.label, 1), 1]
        above = own > cut if may_fall and may_rise else may_rise
        for at in range(bins - 1):
            accepted[at] = (at > cut) == above
        return bool(may_fall or may_rise)
    return bool(own < bins - 1 or space.missing_prices[column] < np.inf)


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
