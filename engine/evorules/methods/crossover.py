"""Mixes two parents."""

import numpy as np

from evorules.arrays import Flags
from evorules.methods.jit import kernel


@kernel
def crossover_mask(mask: Flags, points: int, rng: np.random.Generator) -> None:
    """Fills `mask`, a flag for each gene, with True where a child takes the second parent's gene.

    The child starts on the first parent, and changes parent at `points` distinct places between genes, or at
    every place if there are fewer.
    """
    places = len(mask) - 1
    for gene in range(len(mask)):
        mask[gene] = False
    drawn = 0
    while drawn < points and drawn < places:
        cut = 1 + int(rng.random() * places)
        if mask[cut] == mask[cut - 1]:
            tail = mask[cut:]
            for gene in range(len(tail)):
                tail[gene] = not tail[gene]
            drawn += 1
