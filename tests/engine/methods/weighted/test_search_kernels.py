from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from evorules.methods.bitsets import pack, unpack
from evorules.methods.weighted import evolution, genes
from evorules.methods.weighted.residuals import Residuals, Rows, draw_sample, pack_rows, unit_for
from evorules.methods.weighted.space import Space, empty_genes
from tests.engine.methods.weighted import twins

SIZES = [6, 3, 5, 4]
IS_NUMBER = np.array([True, True, False, False])
NO_SUMS = np.empty(0, np.int64)
seeds = st.integers(0, 2**32)
row_counts = st.sampled_from([1, 2, 63, 64, 65, 127, 130])


def problem(seed, count, exact=False):
    rng = np.random.default_rng(seed)
    bins = np.array([rng.integers(0, size, count) for size in SIZES], np.uint16)
    gradients, curvatures = rng.integers(-900, 900, count), rng.integers(1, 250, count)
    totals = gradients.sum() / 1000, curvatures.sum() / 1000
    res = Residuals(twins.packed(gradients, curvatures), 0.001, *totals, 2.0, 0.1, 1.5, int(rng.integers(2)), exact)
    space = Space(
        offsets=np.cumsum([0, *SIZES]).astype(np.uint64),
        is_number=IS_NUMBER,
        filled=np.concatenate([np.bincount(c, minlength=size) > 0 for c, size in zip(bins, SIZES, strict=True)]),
        direction=np.array([rng.integers(-1, 2), 0, 0, 0]),
        prices=np.concatenate([np.linspace(0.1, 0.3, size) for size in SIZES]),
        floor=0.05,
    )
    return rng, space, Rows(bins, np.ascontiguousarray(bins.T)), res


def sums_of(rows, res):
    return np.array(twins.histogram(rows.by_column, SIZES, res.packed, np.ones(len(res.packed), bool)))


@given(seeds, row_counts)
def test_a_genes_rows_are_those_in_its_bins(seed, count):
    rng, _, rows, _ = problem(seed, count)
    accepted, out = rng.random(6) < 0.5, np.empty((count + 63) // 64, np.uint64)
    genes.gene_rows(rows.by_column[0], accepted, out)
    assert out.tolist() == pack(accepted[rows.by_column[0]]).tolist()


@given(seeds, row_counts)
def test_an_intersection_skips_empty_slots_and_sets_no_bit_past_the_last_row(seed, count):
    rng = np.random.default_rng(seed)
    passing, columns = rng.random((3, count)) < 0.8, rng.integers(-1, 1, 3)
    out = np.empty((count + 63) // 64, np.uint64)
    evolution.intersect(pack(passing), columns, count, out)
    assert out.tolist() == pack(passing[columns >= 0].all(axis=0)).tolist()
    assert unpack(out, count).tolist() == passing[columns >= 0].all(axis=0).tolist()


@given(seeds, row_counts, st.floats(0, 1), st.booleans())
def test_a_histogram_sums_the_matched_rows(seed, count, share, by_subtraction):
    rng, space, rows, res = problem(seed, count)
    matched, out = rng.random(count) < share, np.empty(sum(SIZES), np.int64)
    whole = sums_of(rows, res) if by_subtraction else NO_SUMS
    genes.histogram(rows.by_row, space.offsets, res.packed, pack(matched), whole, out)
    assert out.tolist() == twins.histogram(rows.by_column, SIZES, res.packed, matched)


@given(seeds, row_counts, st.booleans(), st.sampled_from([-1, 0, 1]))
def test_the_best_threshold_is_the_best_of_all(seed, count, exact, direction):
    _, _, rows, res = problem(seed, count, exact)
    sums, accepted = sums_of(rows, res)[:6], np.zeros(6, bool)
    gains = [twins.gain(sums[choice].sum(), res) for choice in twins.threshold_choices(sums, direction)]
    assert genes.best_threshold(res, sums, direction, -np.inf, accepted) == pytest.approx(max(gains, default=-np.inf))
    if gains:
        assert twins.gain(sums[accepted].sum(), res) == pytest.approx(max(gains))


@given(seeds, st.integers(2, 9))
def test_at_a_fixed_weight_the_best_categories_are_the_best_of_all_sets(seed, size):
    rng, _, _, res = problem(seed, 5, exact=True)
    sums, prices = twins.packed(rng.integers(-900, 900, size), np.ones(size)), np.sqrt(np.arange(size + 0.0)) / 4

    def worth(flags):
        return twins.gain(sums[flags].sum(), res) - res.noise * prices[min(flags.sum(), (~flags).sum())]

    best = max(worth(np.array(flags)) for flags in product((False, True), repeat=size) if 0 < sum(flags) < size)
    accepted = np.zeros(size, bool)
    assert genes.best_categories(res, sums, prices, -np.inf, accepted) == pytest.approx(best)
    assert worth(accepted) == pytest.approx(best)


@given(seeds, row_counts, st.booleans())
def test_fitness_is_gain_less_price(seed, count, exact):
    rng, space, rows, res = problem(seed, count, exact)
    rule = rng.integers(-1, 4, 3), rng.random((3, 6)) < 0.7
    assert evolution.measure(space, rows, res, *rule) == pytest.approx(twins.fitness(space, rows.by_column, res, *rule))


@given(seeds, st.sampled_from([63, 65, 130]), st.booleans())
def test_a_climb_ends_where_no_one_threshold_does_better(seed, count, exact):
    _, space, rows, res = problem(seed, count, exact)
    columns, accepted = empty_genes(space, 3)
    reached = evolution.climb(space, rows, res, sums_of(rows, res), columns, accepted, 200)
    assert reached == pytest.approx(twins.fitness(space, rows.by_column, res, columns, accepted))
    for slot in np.flatnonzero(columns >= 0):
        others, changed = np.where(np.arange(3) == slot, -1, columns), accepted.copy()
        sums = np.array(
            twins.histogram(rows.by_column, SIZES, res.packed, twins.rule_rows(rows.by_column, others, accepted))
        )
        others[slot] = 0
        for changed[slot] in twins.threshold_choices(sums[:6], space.direction[0] * (1 if res.label else -1)):
            assert twins.fitness(space, rows.by_column, res, others, changed) <= reached + 1e-5


@given(seeds, st.sampled_from([63, 65, 130]))
def test_breeding_keeps_the_fittest_and_records_true_and_distinct_fitness(seed, count):
    rng, space, rows, res = problem(seed, count)
    population, fitness = empty_genes(space, 5, 3), np.empty(5)
    state = (space, rows, res, sums_of(rows, res), population, fitness)
    evolution.found_population(*state, np.array([-1, 0, 2]), 4, rng)
    before = fitness.max()
    evolution.breed(*state, 6, 4, rng)
    alive = np.flatnonzero(fitness > -np.inf)
    assert fitness.max() >= before
    assert len(set(fitness[alive])) == len(alive)
    for at in alive:
        rule = population.columns[at], population.accepted[at]
        assert fitness[at] == pytest.approx(twins.fitness(space, rows.by_column, res, *rule))


@given(seeds, row_counts)
def test_packed_rows_hold_each_rows_gradient_and_curvature_and_their_sum_fits(seed, count):
    rng = np.random.default_rng(seed)
    cells, y, weights = rng.integers(0, 4, count, np.int32), rng.integers(0, 3, count, np.int32), rng.random(count)
    gradients, curvatures, counts = rng.normal(size=(4, 2)), rng.random(4), np.zeros((4, 3))
    np.add.at(counts, (cells, y), weights)
    unit = unit_for(gradients, curvatures, counts, 1)
    high, low = twins.halves(pack_rows(cells, y, weights, 1, gradients, curvatures, unit))
    assert high * unit == pytest.approx(weights * gradients[cells, (y == 1) * 1], abs=unit)
    assert low * unit == pytest.approx(weights * curvatures[cells], abs=2 * unit)
    assert np.abs(high).sum() + low.sum() < 2**31


def test_a_sample_keeps_every_heavy_row_and_its_sums_are_unbiased():
    rng = np.random.default_rng(0)
    gradients = np.append(rng.integers(-200, -100, 2000), np.full(20, 15_000))
    entries = twins.packed(gradients, np.full(2020, 100))
    draws = [draw_sample(entries, 200, start) for start in np.arange(50) / 50]
    for rows, _, noise in draws:
        assert set(range(2000, 2020)) <= set(rows)
        assert len(rows) <= 201
        assert noise > 1
    sums = [twins.halves(scaled[rows < 700].sum())[0] for rows, scaled, _ in draws]
    assert np.mean(sums) == pytest.approx(gradients[:700].sum(), rel=0.01)
