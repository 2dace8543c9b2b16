"""Chooses parents."""

import numpy as np

from evorules.arrays import Floats
from evorules.methods.jit import kernel


@kernel
def tournament(fitness: Floats, size: int, rng: np.random.Generator) -> int:
    """The individual of highest fitness among `size` drawn with replacement; of equals, the first drawn."""
    # Scaling a random float compiles several times faster than `rng.integers`.
    winner = int(rng.random() * len(fitness))
    for _ in range(size - 1):
        rival = int(rng.random() * len(fitness))
        if fitness[rival] > fitness[winner]:
            winner = rival
    return winner
