"""Evolves whole rule sets from a pool, keeping the fittest of each size (MAP-Elites, with size as its one niche).

A child takes some of the rules of two parents of like size, and is completed by forward selection.
"""

import math
from typing import NamedTuple

import numpy as np

from evorules.arrays import Flags, Floats, Indices
from evorules.methods.jit import kernel

_INHERITED = 0.75
"""The chance of a rule that both parents have. One that only one has gets half of it."""


class Problem(NamedTuple):
    """A set's fitness is the deviance that its best weights save, by `gram` and `pull`, less its `tolls`."""

    gram: Floats
    pull: Floats
    tolls: Floats
    sizes: Indices
    locked: Flags


class Elites(NamedTuple):
    """By size, the fittest set so far, as a flag for each rule of the pool. Its fitness is -inf if there is none."""

    members: Flags
    fitness: Floats


@kernel
def complete(problem: Problem, wanted: Indices, budget: int, most_rules: int, elites: Elites) -> None:
    """Adds the `wanted` rules in turn, and then those that gain most for their size, until the `budget` is spent.

    Each set on the way whose weights are all positive is offered to the elites. The pool is kept orthogonal to the
    rules so far (Gram-Schmidt), so every rule's gain is exact.
    """
    gram, _, tolls, sizes, locked = problem
    pool = len(sizes)
    basis, spread, pull, toll = np.empty((most_rules, pool)), np.empty(pool), problem.pull.copy(), np.empty(pool)
    must = 0
    for rule in range(pool):
        spread[rule], toll[rule], must = gram[rule, rule], tolls[rule, rule], must + locked[rule]
    chosen, reach, weights = np.empty(most_rules, np.int64), np.empty(most_rules), np.empty(most_rules)
    count, size, fitness = 0, 0, 0.0
    for turn in range(len(wanted) + most_rules):
        if count == most_rules:
            return
        if turn < len(wanted):
            new = wanted[turn]
            if not locked[new] and (toll[new] == np.inf or size + sizes[new] > budget):
                continue
        else:
            new, best = -1, 0.0
            for rule in range(pool):
                if pull[rule] > 0 and size + sizes[rule] <= budget and toll[rule] < np.inf:
                    gain = (pull[rule] ** 2 / spread[rule] - toll[rule]) / sizes[rule]
                    if gain > best:
                        new, best = rule, gain
            if new < 0:
                return
        row, length = basis[count], math.sqrt(spread[new])
        for rule in range(pool):
            row[rule] = gram[new, rule] / length
        for earlier in range(count):
            share = basis[earlier, new] / length
            for rule in range(pool):
                row[rule] -= share * basis[earlier, rule]
        chosen[count], reach[count] = new, pull[new] / length
        count, size, fitness = (
            count + 1,
            size + sizes[new],
            fitness + reach[count] ** 2 - (0 if locked[new] else toll[new]),
        )
        for rule in range(pool):
            spread[rule] -= row[rule] ** 2
            pull[rule] -= reach[count - 1] * row[rule]
            toll[rule] += tolls[new, rule]
        toll[new] = np.inf
        if count < must or fitness <= elites.fitness[size] + 1e-9:
            continue
        is_positive = True
        for at in range(count - 1, -1, -1):
            weights[at] = reach[at]
            for later in range(at + 1, count):
                weights[at] -= basis[at, chosen[later]] * weights[later]
            weights[at] /= basis[at, chosen[at]]
            is_positive &= weights[at] > 0 or locked[chosen[at]]
        if is_positive:
            elites.fitness[size] = fitness
            for rule in range(pool):
                elites.members[size, rule] = False
            for at in range(count):
                elites.members[size, chosen[at]] = True


def found_elites(problem: Problem, budget: int, most_rules: int) -> Elites:
    """Returns the sets that forward selection passes on its way to the budget."""
    elites = Elites(np.zeros((budget + 1, len(problem.sizes)), np.bool_), np.full(budget + 1, -np.inf))
    elites.fitness[0] = -np.inf if problem.locked.any() else 0.0
    complete(problem, np.flatnonzero(problem.locked), budget, most_rules, elites)
    return elites


def breed(problem: Problem, elites: Elites, children: int, most_rules: int, rng: np.random.Generator) -> None:
    """Runs one generation. A mutation is a rule from the pool that a child gets at random."""
    sizes, pool = np.flatnonzero(elites.fitness > -np.inf), len(problem.sizes)
    mothers = rng.integers(len(sizes), size=children)
    fathers = (mothers + rng.integers(-4, 5, children)).clip(0, len(sizes) - 1)
    shares = (elites.members[sizes[mothers]] * 0.5 + elites.members[sizes[fathers]] * 0.5) * _INHERITED
    shares[np.arange(children), rng.integers(pool, size=children)] += 0.5
    draws = np.where(problem.locked, -1, rng.random(shares.shape))
    for budget, own, kept in zip(
        np.minimum(sizes[mothers] + 2, len(elites.fitness) - 1).tolist(), draws, draws < shares, strict=True
    ):
        wanted = np.flatnonzero(kept)
        complete(problem, wanted[np.argsort(own[wanted], kind="stable")], budget, most_rules, elites)
