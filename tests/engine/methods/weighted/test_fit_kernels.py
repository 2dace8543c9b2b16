import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import minimize

from evorules.methods.bitsets import pack
from evorules.methods.telling_cuts import telling_cuts
from evorules.methods.thresholds import shortest_between
from evorules.methods.weighted.cuts import choose_cuts, even_cuts
from evorules.methods.weighted.logistic import first_weight, fit_terms, worth_of_rules
from evorules.methods.weighted.patterns import merge_cells, move_rows, overlaps, split_cells, tally
from evorules.methods.weighted.refining import best_gap, near_cut
from tests.engine.methods.weighted import twins

seeds = st.integers(0, 2**32)
row_counts = st.sampled_from([1, 63, 64, 65, 130])


def build_cells(matches, y, weights, labels):
    cells, active = np.zeros(len(y), np.int32), np.empty((1, 0), bool)
    counts = np.bincount(y, weights, labels)[None, :]
    for matched in pack(matches):
        inside = np.zeros_like(counts)
        tally(cells, y, weights, matched, inside)
        active, counts, moves = split_cells(active, counts, inside)
        cells = move_rows(cells, moves, matched)
    return cells, active, counts


def random_cells(seed, count, labels=3):
    rng = np.random.default_rng(seed)
    matches, y, weights = (
        rng.random((4, count)) < 0.4,
        rng.integers(0, labels, count, np.int32),
        rng.random(count) + 0.1,
    )
    return matches, y, weights, *build_cells(matches, y, weights, labels)


def assert_cells_describe(matches, y, weights, cells, active, counts):
    expected = np.zeros_like(counts)
    np.add.at(expected, (cells, y), weights)
    assert active[cells].tolist() == matches.T.tolist()
    assert len(active) == len(np.unique(matches.T, axis=0))
    assert counts == pytest.approx(expected)


@given(seeds, row_counts, st.integers(0, 3))
def test_cells_are_the_distinct_patterns_of_matches(seed, count, dropped):
    matches, y, weights, cells, active, counts = random_cells(seed, count)
    assert_cells_describe(matches, y, weights, cells, active, counts)
    active, counts, merged = merge_cells(active, counts, dropped)
    assert_cells_describe(np.delete(matches, dropped, axis=0), y, weights, merged[cells], active, counts)


@given(seeds, st.sampled_from([2, 3]))
def test_overlap_is_the_correlation_with_a_rule_that_says_the_same(seed, labels):
    matches, y, weights, cells, active, counts = random_cells(seed, 65, labels)
    new, inside, rule_labels = matches[0] ^ matches[1], np.zeros_like(counts), np.array([0, 1, 0, 1])
    tally(cells, y, weights, pack(new), inside)
    covariance = np.cov([*matches, new], aweights=weights)
    correlations = covariance[-1, :-1] / np.sqrt(covariance[-1, -1] * covariance.diagonal()[:-1])
    expected = max(0, *(correlations * np.where(rule_labels == 1, 1, -1 * (labels == 2))))
    assert overlaps(active, counts, rule_labels, inside, 1) == pytest.approx(expected)


@settings(max_examples=15)
@given(seeds, st.sampled_from([2, 3, 12]))
def test_newton_finds_what_a_general_optimiser_finds(seed, labels):
    *_, active, counts = random_cells(seed, 300, labels)
    problem = (active, counts, np.array([0, 1, 1, labels - 1]))
    terms = np.zeros(labels + 4)
    loss, probabilities = fit_terms(*problem, terms, 3.0, 40)
    assert loss == pytest.approx(twins.loss(terms, *problem, 3.0))
    assert probabilities == pytest.approx(twins.probabilities(active, problem[2], terms))
    assert loss == pytest.approx(minimize(twins.loss, np.zeros(labels + 4), (*problem, 3.0)).fun, abs=0.02 * labels)


@given(seeds)
def test_a_rules_worth_is_near_what_dropping_it_loses(seed):
    *_, active, counts = random_cells(seed, 2000)
    labels, terms = np.array([0, 1, 1, 2]), np.zeros(7)
    loss, probabilities = fit_terms(active, counts, labels, terms, 2.0, 40)
    for at, worth in enumerate(worth_of_rules(active, counts, labels, terms, 2.0, probabilities)):
        rest, _ = fit_terms(
            np.ascontiguousarray(np.delete(active, at, 1)), counts, np.delete(labels, at), np.zeros(6), 2.0, 40
        )
        assert worth == pytest.approx(rest - loss, rel=0.1, abs=0.5)


def test_a_small_sure_rule_starts_free_and_a_doubtful_one_shrunk():
    rare = np.array([[0.99, 0.01]])
    assert first_weight(np.array([[0.0, 15.0]]), rare, 1, 10.0) == pytest.approx(np.log(31 * 14.95 / 0.25))
    assert 0 < first_weight(np.array([[13.0, 2.0]]), rare, 1, 10.0) < 0.5


@given(seeds, st.integers(2, 40), st.integers(2, 4))
def test_the_first_telling_cut_has_the_highest_chi_squared(seed, values, labels):
    totals = np.random.default_rng(seed).random((values, labels)) * 9
    scores = [twins.chi_squared(totals, cut) for cut in range(values - 1)]
    allowance = 2 * (labels - 2)
    assert telling_cuts(totals, 3, max(scores) - allowance - 1e-6)[0] == np.argmax(scores)
    assert len(telling_cuts(totals, 3, max(scores) - allowance + 1e-6)) == 0


def test_a_heavy_value_gets_one_bin_and_the_others_share_the_rest():
    totals = np.append(9000.0, np.ones(900))[:, None]
    sizes = np.diff([-1, *even_cuts(totals, 10), 900])
    assert sizes[0] == 1
    assert len(sizes) == 10
    assert sizes[1:] == pytest.approx(np.full(9, 100), abs=8)


def test_a_narrow_band_gets_its_own_bin():
    totals = np.tile([3.0, 0.0], (1000, 1))
    totals[970:980] = [0.0, 3.0]
    assert {969, 979} <= set(choose_cuts(totals))


@given(seeds, row_counts)
def test_the_rows_near_a_cut_are_those_of_the_nearest_filled_bins(seed, count):
    rng = np.random.default_rng(seed)
    values, matched, gradients = rng.integers(0, 18, count) + 0.0, rng.random(count) < 0.1, rng.integers(-9, 9, count)
    bins = (values // 3).astype(np.uint16)
    filled = set(bins[matched].tolist())
    sides = [max(filled & {0, 1, 2}, default=-1), min(filled & {3, 4, 5}, default=-1)]
    rows = matched & np.isin(bins, sides)
    near, gains = near_cut(bins, values, 6, 2, pack(matched), twins.packed(gradients, np.ones(count)))
    assert set(near) == set(values[rows])
    assert [gains[near == value].sum() for value in near] == [gradients[rows & (values == v)].sum() for v in near]


@given(seeds, st.sampled_from([0.0, 1.0]))
def test_the_best_gap_pays_for_its_digits(seed, price):
    rng = np.random.default_rng(seed)
    values, gains = np.unique(rng.integers(100, 999, 30)) / 100, rng.normal(size=30)
    digits = [
        len(repr(shortest_between(*values[at : at + 2].tolist())).strip("0").replace(".", ""))
        for at in range(len(values) - 1)
    ]
    best = np.argmax(gains.cumsum()[: len(digits)] - price * np.array(digits))
    assert best_gap(values, gains[: len(values)], price) == (values[best], values[best + 1])
