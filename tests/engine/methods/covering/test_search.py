from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from evorules.methods.binning import bin_table
from evorules.methods.bitsets import pack, unpack
from evorules.methods.covering.fitness import best_alone, rule_fitness
from evorules.methods.covering.genes import OPERATORS, VALUES, WEIGHT, find_alleles
from evorules.methods.covering.learner import binning
from evorules.methods.covering.mutation import mutate
from evorules.methods.covering.params import CoveringParams
from evorules.methods.covering.search import evolve, first_population
from evorules.rules.conditions import holds
from tests.engine.methods.covering import twin
from tests.engine.methods.paper_tables import examples_of, mixed_tables, seeds

pytestmark = pytest.mark.kernels


class Case:
    """The search for the commonest label on the rows that are left."""

    def __init__(self, examples, left):
        self.table = bin_table(examples, binning(CoveringParams()))
        self.alleles = find_alleles(self.table, np.arange(len(examples)))
        self.tests = self.alleles.layout, self.alleles.passing, self.alleles.missing
        positive = left & (self.table.y == 0)
        self.goal = pack(left), pack(positive), int(positive.sum()), int((left & ~positive).sum())
        self.bins = self.table.bins[[self.table.columns.index(column) for column in self.alleles.columns]]
        self._rows, self._has_label = self.bins.T[left].tolist(), positive[left].tolist()

    def fitness(self, rule, most=6):
        return rule_fitness(np.array(rule, float), 0.3, most, self.tests, self.goal, np.empty_like(self.goal[0]))

    def plain_fitness(self, rule, most=6):
        return twin.fitness(rule, 0.3, most, self.alleles.columns, self._rows, self._has_label)


@st.composite
def cases(draw):
    examples = draw(mixed_tables())
    case = Case(examples, np.random.default_rng(draw(seeds)).random(len(examples)) < 0.8)
    assume(case.alleles.columns and all(case.goal[2:]))
    return case


def random_rule(case, seed):
    rule = first_population(case.tests, case.goal, CoveringParams(population=2), np.random.default_rng(seed))[0]
    rule[:, WEIGHT] = np.random.default_rng(seed).random(len(rule)) * 0.6
    return rule


def test_the_fitness_is_sensitivity_times_specificity_on_the_rows_left():
    examples = examples_of(list("+++-+-++--"), age=range(10), plan=list("aaaaabbbbb"))
    age_to_3, plan_a = [0.9, 0, 3], [0.3, 0, 0]
    everything, without_first = Case(examples, np.ones(10, bool)), Case(examples, np.arange(10) > 0)
    assert everything.fitness([age_to_3, [0.29, 1, 0]]) == pytest.approx(3 / 6 * 3 / 4)
    assert everything.fitness([[0.9, 1, 3], plan_a]) == pytest.approx(1 / 6 * 4 / 4)
    assert without_first.fitness([age_to_3, plan_a]) == pytest.approx(2 / 5 * 3 / 4)
    assert everything.fitness([age_to_3, plan_a], most=1) == everything.fitness([[0, 0, 0]] * 2) == 0


@given(cases(), st.integers(1, 4), seeds)
def test_a_rule_scores_as_by_the_twin(case, most, seed):
    rule = random_rule(case, seed)
    assert case.fitness(rule, most) == pytest.approx(case.plain_fitness(rule, most))


@settings(max_examples=15)
@given(cases())
def test_each_genes_best_test_is_the_best_of_all_that_the_twin_tries(case):
    layout = case.alleles.layout
    found = np.empty((len(layout), 3))
    best_alone(case.tests, case.goal, found)
    for gene, (fitness, *alleles) in enumerate(found):
        tried = {
            pair: case.plain_fitness([(at == gene, *pair) for at in range(len(layout))])
            for pair in np.ndindex(layout[gene, OPERATORS], layout[gene, VALUES])
        }
        assert fitness == pytest.approx(max(tried.values()))
        assert fitness == pytest.approx(tried[tuple(alleles)])


@settings(max_examples=20)
@given(cases())
def test_every_gene_passes_the_rows_of_its_printed_conditions(case):
    alleles, columns = case.alleles, case.table.examples.by_name
    for gene, column in enumerate(alleles.columns):
        for operator, value in np.ndindex(alleles.layout[gene, OPERATORS], alleles.layout[gene, VALUES]):
            fields = np.array([1.0, operator, value])
            passed = unpack(alleles.rows(gene, fields), len(case.table.y))
            assert passed.tolist() == [twin.passes(column, bin_, operator, value) for bin_ in case.bins[gene]]
            if passed.any() and not passed.all():
                (condition,) = alleles.conditions(gene, fields)
                assert (holds(condition, columns[column.spec.name]) == passed).all()


@given(cases(), st.sampled_from([0.0, 0.3, 1.0]), seeds)
def test_mutation_does_as_its_twin_and_keeps_genes_in_range(case, rate, seed):
    rule, layout = random_rule(case, seed), case.alleles.layout
    expected = twin.mutated(rule, layout, 0.3, rate, np.random.default_rng(seed))
    mutate(rule, layout, 0.3, rate, np.random.default_rng(seed))
    assert rule.tolist() == expected
    assert ((rule >= 0) & (rule < np.column_stack([np.ones(len(rule)), layout[:, [OPERATORS, VALUES]]]))).all()


@settings(max_examples=20)
@given(cases(), st.sampled_from([2, 3]), st.sampled_from([1, 10**9]), seeds)
def test_a_search_runs_as_its_twin_however_often_it_pauses(case, points, work_at_once, seed):
    params, pauses = CoveringParams(population=6, generations=5, crossover_points=points), []
    with patch("evorules.methods.covering.search.WORK_AT_ONCE", work_at_once):
        evolved = evolve(case.alleles, case.goal, params, np.random.default_rng(seed), lambda: pauses.append(1))
    assert len(pauses) == (5 if work_at_once == 1 else 1)

    rng = np.random.default_rng(seed)
    population = first_population(case.tests, case.goal, params, rng).tolist()
    for best, mean in evolved.history:
        scores = np.array([case.plain_fitness(rule) for rule in population])
        assert (best, mean) == pytest.approx((scores.max(), scores.mean()))
        population = twin.next_generation(population, scores, case.alleles.layout, params, rng)
    assert evolved.rule.tolist() == population[0]
