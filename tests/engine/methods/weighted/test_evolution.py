"""Whole rule sets evolve on a Gram matrix. On a small pool, every set can be tried."""

from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evorules.methods.weighted.evolution import Problem, breed, found_elites

pytestmark = pytest.mark.kernels
POOL, BUDGET = 9, 7


def problem_for(seed, locked):
    rng = np.random.default_rng(seed)
    rules = rng.normal(size=(POOL, 4)) @ rng.normal(size=(4, 40)) + rng.normal(size=(POOL, 40))
    tolls = np.triu(rng.choice([0, 0.5, np.inf], (POOL, POOL), p=[0.7, 0.25, 0.05]), 1)
    tolls += tolls.T + np.diag(rng.choice([0, 1.0], POOL))
    wanted = rng.random(POOL) @ rules + 3 * rng.normal(size=40)
    return rng, Problem(rules @ rules.T, rules @ wanted, tolls, rng.integers(1, 3, POOL), np.arange(POOL) < locked)


def fitness_of(problem, members):
    """None unless every weight is positive, but for those of locked rules."""
    weights = np.linalg.solve(problem.gram[np.ix_(members, members)], problem.pull[members])
    tolls = np.tril(problem.tolls[np.ix_(members, members)])[~problem.locked[members]].sum()
    return weights @ problem.pull[members] - tolls if ((weights > 0) | problem.locked[members]).all() else None


@given(st.integers(0, 2**32), st.integers(0, 2), st.integers(2, 7))
def test_each_elite_has_its_size_its_locked_rules_and_its_true_fitness(seed, locked, most_rules):
    rng, problem = problem_for(seed, locked)
    elites = found_elites(problem, BUDGET, most_rules)
    greedy = elites.fitness.copy()
    breed(problem, elites, 20, most_rules, rng)
    assert (elites.fitness >= greedy).all()
    for size in np.flatnonzero(elites.fitness[1:] > -np.inf) + 1:
        members = np.flatnonzero(elites.members[size])
        assert (problem.sizes[members].sum(), members[:locked].tolist()) == (size, list(range(locked)))
        assert len(members) <= most_rules
        assert elites.fitness[size] == pytest.approx(fitness_of(problem, members))


@settings(max_examples=10)
@given(st.integers(0, 2**32))
def test_evolution_finds_the_best_of_all_sets(seed):
    rng, problem = problem_for(seed, 0)
    every = (list(each) for count in range(1, BUDGET + 1) for each in combinations(range(POOL), count))
    best = max(fitness_of(problem, each) or 0 for each in every if problem.sizes[each].sum() <= BUDGET)
    elites = found_elites(problem, BUDGET, POOL)
    for _ in range(40):
        breed(problem, elites, 30, POOL, rng)
    assert elites.fitness.max() == pytest.approx(best, rel=0.01)
