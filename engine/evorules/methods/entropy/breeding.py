"""The first population, and each next one. A population is individuals by rules by bits."""

import numpy as np

from evorules.arrays import Flags, Floats, Indices
from evorules.methods.crossover import crossover_mask
from evorules.methods.entropy.encoding import Encoding
from evorules.methods.entropy.fitness import Scores
from evorules.methods.entropy.mutation import mutate, repair
from evorules.methods.entropy.params import EntropyParams
from evorules.methods.jit import kernel
from evorules.methods.selection import tournament


def first_population(encoding: Encoding, params: EntropyParams, rng: np.random.Generator) -> Flags:
    """Returns random rule sets to start from.

    Each rule draws a label and a few columns, and accepts there the values in which that label is most in excess.
    Random bits would match no row of a wide table, and leave the search nothing to climb. A column that tells more
    about the label is drawn more often.
    """
    starts, size = encoding.starts, params.population * params.rules
    excess = _standardised_excess(encoding)
    telling = 1 + np.add.reduceat(excess**2, starts[:-1], axis=1) / (np.diff(starts) - 1)
    labels = rng.integers(len(excess), size=size)
    columns = np.empty((size, params.first_conditions), np.int64)
    for label, odds in enumerate(telling):
        columns[labels == label] = rng.choice(len(odds), columns[labels == label].shape, p=odds / odds.sum())
    population = np.ones((size, starts[-1]), np.bool_)
    for column in np.unique(columns):
        rules, bits = np.flatnonzero((columns == column).any(axis=1)), slice(starts[column], starts[column + 1])
        by_value = excess[labels[rules], bits]
        population[rules, bits] = by_value >= by_value.max(axis=1, keepdims=True) * rng.uniform(0, 0.5, (len(rules), 1))
    return population.reshape(params.population, params.rules, -1)


def _standardised_excess(encoding: Encoding) -> Floats:
    """Returns Pearson's residuals, as labels by bits. Their signs are exact, so each column has one of 0 or more."""
    rows = encoding.label_rows.sum()
    expected = np.outer(encoding.label_rows, encoding.counts.sum(axis=1))
    residuals: Floats = (encoding.counts.T * rows - expected) / np.sqrt(np.maximum(expected, 1) * float(rows))
    return residuals


def next_population(
    population: Flags, scores: Scores, encoding: Encoding, params: EntropyParams, q: float, rng: np.random.Generator
) -> Flags:
    """The elites come first, by fitness alone. In a tournament, long rules are a handicap."""
    # What a needless condition can gain by chance shrinks with the root of the number of rows.
    merit = -scores.fitness - scores.lengths * params.parsimony / np.sqrt(encoding.label_rows.sum())
    elites = min(params.elites, len(population) - 1)
    children = np.empty_like(population)
    children[:elites] = population[np.argsort(scores.fitness, kind="stable")[:elites]]
    mask = np.empty(population[0].size, np.bool_)
    rates = params.crossover_rate, params.mutations, q
    _breed(population, merit, encoding.starts, params.tournament, rates, rng, mask, children[elites:])
    return children


@kernel
def _breed(
    parents: Flags,
    merit: Floats,
    starts: Indices,
    entrants: int,
    rates: tuple[float, float, float],
    rng: np.random.Generator,
    mask: Flags,
    children: Flags,
) -> None:
    crossover_rate, picks, q = rates
    _, rules, bits = parents.shape
    for child in range(len(children)):
        first = tournament(merit, entrants, rng)
        second = tournament(merit, entrants, rng)
        crossover_mask(mask, 2 if rng.random() < crossover_rate else 0, rng)
        for rule in range(rules):
            from_second = mask[rule * bits :]
            for bit in range(bits):
                one, other = parents[first, rule, bit], parents[second, rule, bit]
                children[child, rule, bit] = other if from_second[bit] else one
        mutate(children[child], starts, picks, q, rng)
        repair(children[child], starts, rng)
