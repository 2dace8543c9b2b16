import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from evorules.methods.entropy.breeding import first_population, next_population
from evorules.methods.entropy.fitness import Scores
from evorules.methods.entropy.mutation import MutationProbability, mutate, repair
from evorules.methods.entropy.params import EntropyParams
from evorules.methods.selection import tournament
from tests.engine.methods.entropy import twin
from tests.engine.methods.entropy.test_fitness import encoded
from tests.engine.methods.paper_tables import mixed_tables, seeds
from tests.engine.methods.test_crossover import plain_mask

pytestmark = pytest.mark.kernels

STARTS = np.array([0, 2, 9, 12])


@given(st.floats(0, 20), st.floats(0.05, 0.95), seeds)
def test_mutation_and_repair_do_as_their_twins(picks, q, seed):
    individual = np.random.default_rng(seed).random((4, 12)) < 0.4
    expected = twin.mutated(individual, STARTS, picks, q, np.random.default_rng(seed))
    mutate(individual, STARTS, picks, q, np.random.default_rng(seed))
    assert individual.tolist() == expected
    expected = twin.repaired(individual, STARTS, np.random.default_rng(seed))
    repair(individual, STARTS, np.random.default_rng(seed))
    assert individual.tolist() == expected
    assert np.logical_or.reduceat(individual, STARTS[:-1], axis=1).all()


@pytest.mark.parametrize(("bit", "turned"), [(True, 0.2), (False, 0.8)])
def test_a_picked_one_turns_with_q_and_a_picked_zero_with_the_rest(bit, turned):
    rng, individuals = np.random.default_rng(0), np.full((2000, 1, 12), bit)
    for individual in individuals:
        mutate(individual, STARTS, 1.0, 0.2, rng)
    assert (individuals != bit).sum() / 2000 == pytest.approx(turned, abs=0.03)


def moves(means, seed=0):
    q = MutationProbability(0.5, np.random.default_rng(seed))
    values = [q.value]
    for mean in means:
        q.follow(mean)
        values.append(q.value)
    return np.diff(values)


def test_the_mutation_probability_goes_on_while_the_mean_falls_and_turns_when_it_rises():
    steps = moves([2.0, 1.9, 0.38, 0.4, 1.6, 1.5])
    assert steps * np.sign(steps[0]) == pytest.approx([0.02, 0.05, 0.08, -0.05, 0.15, 0.05])


def test_the_first_move_goes_either_way_and_the_last_stops_at_a_bound():
    assert {round(moves([1.0], seed)[0], 2) for seed in range(10)} == {-0.02, 0.02}
    assert abs(moves([0.0] * 30).sum()) == pytest.approx(0.45)


@given(mixed_tables(), seeds)
def test_a_first_rule_tests_few_columns_and_needs_no_repair(examples, seed):
    params = EntropyParams(population=5)
    encoding = encoded(examples, params)
    assume(encoding.columns)
    population = first_population(encoding, params, np.random.default_rng(seed))
    assert np.logical_or.reduceat(population, encoding.starts[:-1], axis=2).all()
    assert np.logical_or.reduceat(~population, encoding.starts[:-1], axis=2).sum(axis=2).max() <= 2


@given(mixed_tables(), seeds)
def test_the_elites_pass_on_and_each_child_is_selected_crossed_mutated_and_repaired(examples, seed):
    params = EntropyParams(population=6, rules=3, crossover_rate=0.7)
    encoding, rng = encoded(examples, params), np.random.default_rng(seed)
    assume(encoding.columns)
    parents, fitness, lengths = rng.random((6, 3, encoding.starts[-1])) < 0.5, rng.random(6), 20 * rng.random(6)
    scores = Scores(fitness, None, None, lengths)
    children = next_population(parents, scores, encoding, params, 0.3, np.random.default_rng(seed))

    assert (children[:2] == parents[np.argsort(fitness)[:2]]).all()
    rng, merit = np.random.default_rng(seed), -(fitness + 0.2 * lengths / len(examples) ** 0.5)
    for child in children[2:]:
        first, second = parents[tournament(merit, 3, rng)], parents[tournament(merit, 3, rng)]
        mask = np.reshape(plain_mask(first.size, 2 * (rng.random() < 0.7), rng), first.shape)
        mutated = twin.mutated(np.where(mask, second, first), encoding.starts, 8, 0.3, rng)
        assert child.tolist() == twin.repaired(np.array(mutated), encoding.starts, rng)
