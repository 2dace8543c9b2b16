from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evorules.methods.bitsets import pack, unpack
from evorules.methods.weighted import climbing, genes, pairs, refining, restarts, steps
from evorules.methods.weighted.residuals import Residuals, Rows, draw_sample
from evorules.methods.weighted.space import Space, empty_genes
from tests.engine.methods.weighted import twins

pytestmark = pytest.mark.kernels
SIZES = [6, 3, 5, 4]
IS_NUMBER = np.array([True, True, False, False])
NO_SUMS = np.empty(0, np.int64)
seeds = st.integers(0, 2**32)
row_counts = st.sampled_from([1, 2, 63, 64, 65, 127, 130])


def problem(seed, count, exact=False):
    rng = np.random.default_rng(seed)
    bins = np.array([rng.integers(0, size, count) for size in SIZES], np.uint16)
    gradients, hessians = rng.integers(-900, 900, count), rng.integers(1, 250, count)
    totals = gradients.sum() / 1000, hessians.sum() / 1000
    res = Residuals(twins.packed(gradients, hessians), 0.001, *totals, 2.0, 0.1, 1.5, int(rng.integers(2)), exact)
    space = Space(
        offsets=np.cumsum([0, *SIZES]).astype(np.uint64),
        is_number=IS_NUMBER,
        filled=np.concatenate([np.bincount(c, minlength=size) > 0 for c, size in zip(bins, SIZES, strict=True)]),
        allowed=np.array([rng.random((2, 2)) < 0.7, *np.ones((3, 2, 2), bool)]),
        prices=np.concatenate([np.linspace(0.1, 0.3, size) for size in SIZES]),
        step_prices=np.full(4, 0.15),
        missing_prices=np.array([0.2, 0.2, 0.2, np.inf]),
        floor=0.05,
        smoothing=3.0,
    )
    return rng, space, Rows(bins, np.ascontiguousarray(bins.T)), res


def ladders_for_the_first_column():
    """Its bins stand for the values 0 to 4, and the thresholds are 0 to 3, or 1 and 2."""
    passed = np.array([[0.0, 1, 2, 3, 4], [0, 0, 1, 2, 2]])
    grid, scales = np.array([[0, 1, 0, 4], [1, 1, 0, 2]]), np.array([[3, 3], [1.8, 1.8]])
    return steps.Ladders(np.zeros(2, np.int64), grid, passed, scales)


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
    climbing.intersect(pack(passing), columns, count, out)
    assert out.tolist() == pack(passing[columns >= 0].all(axis=0)).tolist()
    assert unpack(out, count).tolist() == passing[columns >= 0].all(axis=0).tolist()


@given(seeds, row_counts, st.floats(0, 1), st.booleans())
def test_a_histogram_sums_the_matched_rows(seed, count, share, by_subtraction):
    rng, space, rows, res = problem(seed, count)
    matched, out = rng.random(count) < share, np.empty(sum(SIZES), np.int64)
    whole = sums_of(rows, res) if by_subtraction else NO_SUMS
    genes.histogram(rows.by_row, space.offsets, res.packed, pack(matched), whole, out)
    assert out.tolist() == twins.histogram(rows.by_column, SIZES, res.packed, matched)


@given(seeds, row_counts, st.booleans(), st.sampled_from([0.2, np.inf]))
def test_the_best_threshold_is_the_best_of_all(seed, count, exact, missing_price):
    _, space, rows, res = problem(seed, count, exact)
    sums, accepted, allowed = sums_of(rows, res)[:6], np.zeros(6, bool), space.allowed[0, 0]
    choices = list(twins.threshold_choices(sums, allowed, missing_price))
    gains = [twins.gain(sums[choice].sum(), res) - price for choice, price in choices]
    best = genes.best_threshold(res, sums, allowed, missing_price, -np.inf, accepted)
    assert best == pytest.approx(max(gains, default=-np.inf))
    if gains:
        assert sums[accepted].sum() == sums[choices[np.argmax(gains)][0]].sum()


@given(seeds, st.integers(2, 8))
def test_at_a_fixed_weight_the_best_categories_are_the_best_of_all_sets(seed, size):
    rng, _, _, res = problem(seed, 5, exact=True)
    sums, prices = twins.packed(rng.integers(-900, 900, size), np.ones(size)), np.sqrt(np.arange(size + 0.0)) / 4

    def worth(flags):
        price = res.noise * prices[min(flags[:-1].sum(), (~flags[:-1]).sum())] + 0.2 * (flags[-1] and flags[:-1].any())
        return twins.gain(sums[flags].sum(), res) - price

    best = max(worth(np.array(flags)) for flags in product((False, True), repeat=size) if 0 < sum(flags) < size)
    accepted = np.zeros(size, bool)
    assert genes.best_categories(res, sums, prices, 0.2, 3.0, -np.inf, accepted) == pytest.approx(best)
    assert worth(accepted) == pytest.approx(best)


@settings(max_examples=25)
@given(seeds, st.sampled_from([63, 65, 130]), st.booleans())
def test_climbing_ends_where_no_one_threshold_does_better(seed, count, exact):
    _, space, rows, res = problem(seed, count, exact)
    columns, accepted, _ = empty_genes(6, 3)
    for _ in range(5):
        reached = climbing.climb(space, rows, res, sums_of(rows, res), columns, accepted)
    assert reached == pytest.approx(twins.fitness(space, rows.by_column, res, columns, accepted))
    for slot in np.flatnonzero(columns >= 0):
        others, changed = np.where(np.arange(3) == slot, -1, columns), accepted.copy()
        matched = twins.rule_rows(rows.by_column, others, accepted)
        sums = np.array(twins.histogram(rows.by_column, SIZES, res.packed, matched))
        others[slot] = 0
        for changed[slot], _ in twins.threshold_choices(sums[:6], space.allowed[0, res.label], 0.2):
            assert twins.fitness(space, rows.by_column, res, others, changed) <= reached + 1e-5


@settings(max_examples=25)
@given(seeds, st.sampled_from([63, 65, 130]))
def test_each_start_records_its_rule_and_that_rules_true_fitness(seed, count):
    rng, space, rows, res = problem(seed, count)
    found, fitness = empty_genes(6, 5, 3), np.empty(5)
    land = restarts.Landscape(space, ladders_for_the_first_column(), rows, res, sums_of(rows, res))
    restarts.climb_from(land, np.array([restarts.EMPTY, restarts.STEPPED, 0, 2, 3]), found, fitness, rng)
    for at in np.flatnonzero(fitness > -np.inf):
        columns, accepted, stepped = found.at(at)
        if stepped[0] < 0:
            assert fitness[at] == pytest.approx(twins.fitness(space, rows.by_column, res, columns, accepted))
        else:
            assert columns.max() < 0


@given(seeds, st.sampled_from([63, 64, 65]))
def test_the_best_steps_are_the_best_of_all(seed, count):
    _, space, rows, res = problem(seed, count)
    ladders, values = ladders_for_the_first_column(), np.where(rows.by_column[0] < 5, rows.by_column[0], np.nan)

    def worth(gene):
        times = ladders.steps(np.array(gene)).times(values).astype(float)
        price = space.step_prices[0] + space.missing_prices[0] * (gene[2] > 0)
        return twins.stepped_gain(times, res, ladders.scales[gene[0], gene[1]]) - res.noise * price - 2 * space.floor

    every = product((0, 1), np.flatnonzero(space.allowed[0, res.label]), range(5))
    best = max((worth(gene) for gene in every if gene[2] <= ladders.grid[gene[0], steps.COUNT]), default=-np.inf)
    found, gene = sums_of(rows, res), empty_genes(6, 2).steps
    assert steps.best_steps(space, ladders, res, found, gene) == pytest.approx(best)
    if best > -np.inf:
        assert worth(gene) == pytest.approx(best)


@given(seeds, st.sampled_from([0.001, 1, 30, 1e6]), st.booleans())
def test_ladders_are_round_lie_among_the_values_and_count_as_printed(seed, spread, whole):
    values = np.sort(np.random.default_rng(seed).normal(1, 1, 200) * spread)
    values = values.round() if whole else values
    edges = np.unique(values[20:-1:20])
    grid = steps.round_ladders(values, np.array([[0.02, 0.98], [0.5, 0.98]]), 10)
    assert len(grid) or (whole and spread < 1)
    passed, scales = steps.passed_by_bin(values, edges, grid, 12)
    for at, row in enumerate(grid.tolist()):
        stepped, bins = steps.Steps(0, True, 0, tuple(row)), np.searchsorted(edges, values)
        thresholds = np.array(stepped.thresholds, float)
        times = (values[:, None] > thresholds).sum(axis=1)
        assert 2 <= len(thresholds) <= 10
        assert values[0] <= thresholds[0] < thresholds[-1] < values[-1]
        digits = (stepped.thresholds[1] - stepped.thresholds[0]).normalize().as_tuple().digits
        assert digits in [(1,), (2,), (5,)] or (len(digits) == 1 and at == len(grid) - 1)
        assert stepped.times(values).tolist() == times.tolist()
        assert passed[at, bins] == pytest.approx([times[bins == place].mean() for place in bins])
        falling = stepped._replace(above=False).times(values)
        assert scales[at] == pytest.approx([steps.typical_times(falling), steps.typical_times(times)])


def pairing_for(seed):
    """Of five amounts, the residuals follow the ratio of the second to the fourth."""
    rng = np.random.default_rng(seed)
    values = rng.lognormal(size=(5, 64))
    gradients = np.where(values[1] / values[3] > 1, 500, -500)
    res = Residuals(
        twins.packed(gradients, np.full(64, 250)), 0.001, gradients.sum() / 1000, 16.0, 1.0, 0.0, 1.0, 1, False
    )
    return rng, pairs.Pairing(values, np.triu(np.ones((2, 5, 5), bool), 1), res, np.full(5, np.nan), 1.0)


@given(seeds)
def test_a_values_gain_is_that_of_its_best_threshold_or_of_a_line(seed):
    _, pairing = pairing_for(seed)
    values, res = pairing.values[1], pairing.res
    bins = np.searchsorted(np.sort(values[::2])[2::2], values)
    sides = [side for cut in range(16) for side in (bins <= cut, bins > cut)]
    ranks = np.array([np.mean(bins < at) + np.mean(bins == at) / 2 for at in bins])
    middles = np.sort(values[::2])[1::2]
    gains = [twins.gain(res.packed[side].sum(), res) for side in sides]
    lines = [abs(twins.stepped_gain(each, res, 0.5)) for each in (ranks, middles[bins] / np.ptp(middles))]
    assert pairs.value_gain(values, res) == pytest.approx(max(*gains, *lines))


@settings(max_examples=10)
@given(seeds)
def test_the_pair_that_decides_has_most_promise(seed):
    _, pairing = pairing_for(seed)
    promise = pairs.promise(pairing)
    assert np.unravel_index(promise.argmax(), promise.shape)[1:] == (1, 3)
    assert (np.isfinite(promise) == pairing.usable).all()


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


@given(seeds, row_counts)
def test_the_idle_slot_is_the_one_whose_removal_raises_fitness_most(seed, count):
    rng, space, rows, res = problem(seed, count, exact=True)
    res, columns, accepted = res._replace(noise=1.0), np.array([0, 1, 2]), rng.random((3, 6)) < 0.7
    options = [columns, *(np.where(np.arange(3) == slot, -1, columns) for slot in range(3))]
    fitness = [twins.fitness(space, rows.by_column, res, each, accepted) for each in options]
    passing = np.array([flags[bins] for flags, bins in zip(accepted, rows.by_column, strict=False)])
    slot = refining.idle_slot(space, res, pack(passing), pack(passing.all(axis=0)), columns, accepted)
    assert fitness[slot + 1] == pytest.approx(max(fitness))
