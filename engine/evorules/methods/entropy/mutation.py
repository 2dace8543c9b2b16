"""Adaptive asymmetric mutation, and the repair that follows it."""

import numpy as np

from evorules.arrays import Flags, Indices
from evorules.methods.jit import kernel

# At 0 or 1, bits could move only one way.
LOWEST, HIGHEST = 0.05, 0.95


class MutationProbability:
    """The chance q that a picked 1 turns to 0, steered by the mean fitness (equations 8 and 9 of the paper)."""

    def __init__(self, first: float, rng: np.random.Generator) -> None:
        self.value = first
        self._direction = 1 if rng.random() < 0.5 else -1
        self._mean: float | None = None

    def follow(self, mean: float) -> None:
        """Moves q, given the mean fitness of the generation that was just bred with it."""
        if self._mean is None:
            step = 0.02
        elif mean > self._mean:
            self._direction = -self._direction
            step = max(0.05, 0.05 * (mean / self._mean - 1)) if self._mean else 0.05
        else:
            step = max(0.05, 0.1 * (1 - mean / self._mean)) if self._mean else 0.05
        self.value = min(HIGHEST, max(LOWEST, self.value + self._direction * step))
        self._mean = mean


@kernel
def mutate(individual: Flags, starts: Indices, picks: float, q: float, rng: np.random.Generator) -> None:
    """Picks `picks` bits on average. A picked 1 turns to 0 with probability q, and a 0 to 1 with 1 - q.

    Every column is picked as often, or one with hundreds of categories would take all the mutations.
    """
    for _ in range(int(picks + rng.random())):
        rule = int(rng.random() * len(individual))
        column = int(rng.random() * (len(starts) - 1))
        bit = starts[column] + int(rng.random() * (starts[column + 1] - starts[column]))
        individual[rule, bit] = rng.random() >= q


@kernel
def repair(individual: Flags, starts: Indices, rng: np.random.Generator) -> None:
    """Sets a random bit of each column that has none, since no row could match that rule."""
    for rule in range(len(individual)):
        for column in range(len(starts) - 1):
            bit, stop = starts[column], starts[column + 1]
            while bit < stop and not individual[rule, bit]:
                bit += 1
            if bit == stop:
                individual[rule, starts[column] + int(rng.random() * (stop - starts[column]))] = True
