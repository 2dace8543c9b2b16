"""The search for one rule of one label: hill climbing from several starts."""

from typing import NamedTuple

import numpy as np

from evorules.arrays import Flags, Floats, Indices
from evorules.methods.jit import kernel
from evorules.methods.weighted.climbing import climb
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
    """Writes to `found`, which has no conditions yet, the rule that each start leads to, and its `fitness`.

    Each of `starts` is EMPTY, STEPPED, or the column of a random first condition.
    """
    space, ladders, rows, res, whole = land
    for at, start in enumerate(starts):
        if start == STEPPED:
            fitness[at] = best_steps(space, ladders, res, whole, found.steps[at])
            continue
        if start >= 0 and random_gene(space, rows, res, start, found.accepted[at, 0], rng):
            found.columns[at, 0] = start
        fitness[at] = climb(space, rows, res, whole, found.columns[at], found.accepted[at])


@kernel
def random_gene(
    space: Space, rows: Rows, res: Residuals, column: int, accepted: Flags, rng: np.random.Generator
) -> bool:
    """Writes to `accepted` a condition on `column` that a badly predicted row of the label passes.

    Returns whether a rule may use that condition.
    """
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
