"""Evolves sets of rules, and stores the best."""

from functools import partial

import numpy as np

from evorules.arrays import Flags, Floats
from evorules.methods.decoding import Draft, assemble
from evorules.methods.entropy.breeding import first_population, next_population
from evorules.methods.entropy.cuts import information_cuts
from evorules.methods.entropy.encoding import MAX_CATEGORIES, Encoding, encode
from evorules.methods.entropy.fitness import TERMS, Scorer
from evorules.methods.entropy.matching import ABSTAINS
from evorules.methods.entropy.mutation import MutationProbability
from evorules.methods.entropy.params import EntropyParams
from evorules.methods.method import Method
from evorules.methods.sampling import draw_rows
from evorules.progress import Progress, Step
from evorules.rules.rule_set import RuleSet
from evorules.tables.binning import BinnedTable, Binning


def binning(params: EntropyParams) -> Binning:
    return Binning(partial(information_cuts, intervals=params.intervals), MAX_CATEGORIES)


def learn(table: BinnedTable, params: EntropyParams, rng: np.random.Generator, progress: Progress) -> RuleSet:
    encoding = encode(table, draw_rows(table, params.max_rows, rng))
    if not encoding.columns or len(table.labels) == 1:
        progress(Step(1.0))
        return assemble(table, "majority", [])
    scorer = Scorer(encoding, params.rules, params.unmatched_inconsistency)
    best = _evolve(encoding, scorer, params, rng, progress)
    labels = scorer.score(best[None])[1][0]
    drafts = [
        Draft(int(labels[at]), encoding.conditions(best[at]))
        for at in np.argsort(labels, kind="stable")
        if labels[at] != ABSTAINS
    ]
    return assemble(table, "majority", drafts)


def _evolve(
    encoding: Encoding, scorer: Scorer, params: EntropyParams, rng: np.random.Generator, progress: Progress
) -> Flags:
    population = first_population(encoding, params, rng)
    q = MutationProbability(params.mutation_probability, rng)
    for generation in range(1, params.generations + 1):
        terms = scorer.score(population)[0]
        fitness = (terms * params.term_weights).sum(axis=1)
        progress(Step(generation / params.generations, generation, _figures(terms, fitness, q.value)))
        if generation == params.generations:
            break
        if params.adaptive and generation > 1:
            q.follow(float(fitness.mean()))
        population = next_population(population, fitness, encoding.starts, params, q.value, rng)
    best: Flags = population[fitness.argmin()]
    return best


def _figures(terms: Floats, fitness: Floats, q: float) -> dict[str, float]:
    best = fitness.argmin()
    return {
        "best_fitness": float(fitness[best]),
        "mean_fitness": float(fitness.mean()),
        **dict(zip(TERMS, terms[best].tolist(), strict=True)),
        "mutation_probability": q,
    }


METHOD = Method(binning, learn)
