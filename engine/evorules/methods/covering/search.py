"""Evolves one rule for one label."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from evorules.arrays import Bitset, Flags, Floats
from evorules.methods.covering.fitness import Goal, Tests, best_alone, rule_fitness
from evorules.methods.covering.genes import OPERATOR, OPERATORS, VALUE, VALUES, WEIGHT, Alleles
from evorules.methods.covering.mutation import mutate
from evorules.methods.covering.params import CoveringParams
from evorules.methods.crossover import crossover_mask
from evorules.methods.jit import kernel
from evorules.methods.selection import tournament

# Words and genes handled between two chances to cancel: some tens of milliseconds.
WORK_AT_ONCE = 50_000_000
SEEDED_SHARE = 0.2


@dataclass(frozen=True, eq=False)
class Evolved:
    rule: Floats  # genes by fields
    history: Floats  # for each generation, the best and the mean fitness


def first_population(tests: Tests, goal: Goal, params: CoveringParams, rng: np.random.Generator) -> Floats:
    """Returns random rules with one gene switched on. With most genes on, none would match a row of a wide table.

    A few rules start from the genes that are fittest alone, which chance would miss among thousands of columns.
    """
    layout, size = tests[0], params.population
    population = rng.random((size, len(layout), 3))
    population[..., OPERATOR] = np.floor(population[..., OPERATOR] * layout[:, OPERATORS])
    population[..., VALUE] = np.floor(population[..., VALUE] * layout[:, VALUES])
    alone = np.empty((len(layout), 3))
    best_alone(tests, goal, alone)
    fittest = np.argsort(-alone[:, WEIGHT], kind="stable")[: math.ceil(size * SEEDED_SHARE)]
    population[np.arange(len(fittest)), fittest] = alone[fittest]
    genes = np.concatenate([fittest, np.resize(rng.permutation(len(layout)), size - len(fittest))])
    population[..., WEIGHT] *= params.threshold
    population[np.arange(size), genes, WEIGHT] = rng.uniform(params.threshold, 1, size)
    return population


def evolve(
    alleles: Alleles, goal: Goal, params: CoveringParams, rng: np.random.Generator, pause: Callable[[], None]
) -> Evolved:
    """The goal has rows with the label and rows without. `pause` is called between runs of generations."""
    tests = alleles.layout, alleles.passing, alleles.missing
    first = first_population(tests, goal, params, rng)
    populations, fitness = np.stack([first, first]), np.zeros((2, len(first)))
    history = np.empty((params.generations, 2))
    scratch = np.empty(len(alleles.layout), np.bool_), np.empty_like(goal[0])
    settings = params.tournament, params.crossover_points, params.mutation_rate, params.threshold, params.max_conditions
    work = params.population * (len(goal[0]) * (params.max_conditions + 2) + 10 * len(alleles.layout) + 500)
    step = max(1, WORK_AT_ONCE // work)
    for start in range(0, params.generations, step):
        pause()
        _run(populations, fitness, start, history[start : start + step], tests, goal, settings, rng, scratch)
    last = (params.generations - 1) % 2
    return Evolved(populations[last, fitness[last].argmax()], history)


@kernel
def _run(
    populations: Floats,
    fitness: Floats,
    start: int,
    history: Floats,
    tests: Tests,
    goal: Goal,
    settings: tuple[int, int, float, float, int],
    rng: np.random.Generator,
    scratch: tuple[Flags, Bitset],
) -> None:
    """Runs a generation for each row of `history`. Generation g lives in `populations[g % 2]`."""
    entrants, points, rate, threshold, most = settings
    from_second, matched = scratch
    _, size, genes, _ = populations.shape
    for step in range(len(history)):
        new = (start + step) % 2
        old = 1 - new
        elite = 0
        for parent in range(size):
            if fitness[old, parent] > fitness[old, elite]:
                elite = parent
        best = total = 0.0
        for child in range(size):
            rule = populations[new, child]
            first = second = elite
            if start + step > 0:
                if child > 0:
                    first = tournament(fitness[old], entrants, rng)
                    second = tournament(fitness[old], entrants, rng)
                crossover_mask(from_second, points, rng)
                for gene in range(genes):
                    parent = second if from_second[gene] else first
                    for field in range(3):
                        rule[gene, field] = populations[old, parent, gene, field]
                if child > 0:
                    mutate(rule, tests[0], threshold, rate, rng)
            fitness[new, child] = score = rule_fitness(rule, threshold, most, tests, goal, matched)
            total += score
            if score > best:
                best = score
        history[step, 0], history[step, 1] = best, total / size
