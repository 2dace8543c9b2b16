"""Evolves sets of rules, and stores the best."""

from functools import partial

import numpy as np

from evorules.arrays import Flags, Indices
from evorules.methods.binning import BinnedTable, Binning
from evorules.methods.decoding import Draft, assemble
from evorules.methods.entropy.breeding import first_population, next_population
from evorules.methods.entropy.cuts import information_cuts
from evorules.methods.entropy.encoding import MAX_CATEGORIES, Encoding, encode
from evorules.methods.entropy.fitness import TERMS, Scorer, Scores
from evorules.methods.entropy.matching import ABSTAINS
from evorules.methods.entropy.mutation import MutationProbability
from evorules.methods.entropy.params import EntropyParams
from evorules.methods.method import Method
from evorules.methods.sampling import draw_rows
from evorules.progress import Progress, Step
from evorules.rules.rule_set import RuleSet


def binning(params: EntropyParams) -> Binning:
    return Binning(partial(information_cuts, intervals=params.intervals), MAX_CATEGORIES)


def learn(table: BinnedTable, params: EntropyParams, rng: np.random.Generator, progress: Progress) -> RuleSet:
    encoding = encode(table, draw_rows(table, params.max_rows, rng))
    if not encoding.columns or len(table.labels) == 1:
        progress(Step(1.0))
        return assemble(table, "majority", [])
    rules, labels = _evolve(encoding, params, rng, progress)
    drafts = []
    for at in np.argsort(labels, kind="stable"):
        if labels[at] != ABSTAINS:
            progress(Step(1.0, params.generations))  # each threshold takes a pass over the rows
            drafts.append(Draft(int(labels[at]), encoding.conditions(rules[at])))
    return assemble(table, "majority", drafts)


def _evolve(
    encoding: Encoding, params: EntropyParams, rng: np.random.Generator, progress: Progress
) -> tuple[Flags, Indices]:
    """The best individual, and its rules' labels."""
    scorer = Scorer(encoding, params)
    q = MutationProbability(params.mutation_probability, rng)

    def score(population: Flags, generation: int) -> Scores:
        scores = scorer.score(population, partial(progress, Step((generation - 1) / params.generations, generation)))
        progress(Step(generation / params.generations, generation, _figures(scores, q.value)))
        return scores

    population = first_population(encoding, params, rng)
    scores = score(population, 1)
    for generation in range(2, params.generations + 1):
        if params.adaptive:
            q.follow(float(scores.fitness.mean()))
        population = next_population(population, scores, encoding, params, q.value, rng)
        scores = score(population, generation)
    return population[scores.best], scores.labels[scores.best]


def _figures(scores: Scores, q: float) -> dict[str, float]:
    return {
        "best_fitness": float(scores.fitness[scores.best]),
        "mean_fitness": float(scores.fitness.mean()),
        **dict(zip(TERMS, scores.terms[scores.best].tolist(), strict=True)),
        "mutation_probability": q,
    }


METHOD = Method(binning, learn)
