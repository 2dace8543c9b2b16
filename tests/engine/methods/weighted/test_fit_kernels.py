import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import minimize

from evorules.methods.bitsets import pack
from evorules.methods.chi_square import chi_square_splits
from evorules.methods.thresholds import shortest_between
from evorules.methods.weighted.candidates import Candidate
from evorules.methods.weighted.cuts import choose_cuts, even_cuts
from evorules.methods.weighted.logistic import (
    LEAST_WEIGHT,
    Design,
    Penalty,
    first_weight,
    fit_by_gradients,
    fit_terms,
    worth_of_rules,
)
from evorules.methods.weighted.patterns import readable
from evorules.methods.weighted.refining import best_gap, near_cut
from evorules.methods.weighted.residuals import exact_residuals, newton_residuals
from evorules.methods.weighted.scorecard import Sheet
from tests.engine.methods.weighted import twins

pytestmark = pytest.mark.kernels
PENALTY = Penalty(3.0, 0.5, 25.0)
seeds = st.integers(0, 2**32)
row_counts = st.sampled_from([1, 63, 64, 65, 130])


def random_sheet(seed, count, labels=3):
    """Four rules, of which the second is stepped, added one by one."""
    rng = np.random.default_rng(seed)
    y, weights = rng.integers(0, labels, count, np.int32), rng.random(count) + 0.1
    y[0] = labels - 1
    sheet = Sheet.of(y, weights, [])
    for label, most in zip((0, 1, 1, labels - 1), (1, 5, 1, 1), strict=True):
        times = rng.integers(0, most + 1, count, np.uint8)
        sheet, _ = sheet.adding(Candidate(label, None, times, 1, 0.0, scale=float(most), most_times=most))
    return sheet


def by_row(sheet):
    return np.array([rule.times for rule in sheet.rules])


def assert_describes_its_rows(sheet):
    expected = np.zeros_like(sheet.design.counts)
    np.add.at(expected, (sheet.y, sheet.patterns), sheet.row_weights)
    assert sheet.design.times[:, sheet.patterns].tolist() == by_row(sheet).tolist()
    assert sheet.design.times.shape == np.unique(by_row(sheet), axis=1).shape
    assert sheet.design.counts == pytest.approx(expected)


@given(seeds, row_counts, st.integers(0, 3))
def test_patterns_are_the_distinct_ways_in_which_the_rules_count(seed, count, dropped):
    sheet = random_sheet(seed, count)
    assert_describes_its_rows(sheet)
    assert_describes_its_rows(sheet.keeping([at for at in range(4) if at != dropped]))
    assert_describes_its_rows(Sheet.of(sheet.y, sheet.row_weights, sheet.rules))


@given(seeds, st.sampled_from([2, 3]), st.floats(0, 0.3))
def test_a_rule_is_readable_if_its_label_is_commoner_in_its_rows_and_it_repeats_no_other(seed, labels, near_copy):
    sheet = random_sheet(seed, 65, labels)
    times, design, rule_labels = by_row(sheet), sheet.design, np.array([0, 1, 0, 1])
    covariance = np.cov(times, aweights=sheet.row_weights)
    correlations = covariance[-1, :-1] / np.sqrt(covariance[-1, -1] * covariance.diagonal()[:-1])
    likeness = correlations * np.where(rule_labels[:-1] == 1, 1, -1 * (labels == 2))
    inside, overall = (np.average(sheet.y == 1, weights=sheet.row_weights * rows) for rows in (times[-1], 1))
    limits = near_copy + np.arange(3) / 50
    expected = inside > overall and (likeness <= limits).all()
    assert readable(design.times, design.counts, rule_labels, limits) == expected


@pytest.mark.parametrize("fit", [fit_terms, fit_by_gradients])
@settings(max_examples=9)
@given(seeds, st.sampled_from([2, 3, 12]), st.booleans())
def test_both_fits_find_what_a_general_optimiser_finds(fit, seed, labels, locked):
    design = random_sheet(seed, 300, labels).design._replace(locked=np.full(4, locked))
    terms, bounds = np.zeros(labels + 4), [(None, None)] * labels + [(LEAST_WEIGHT if locked else None, None)] * 4
    best = minimize(twins.loss, terms, (design, PENALTY), bounds=bounds)
    loss, probabilities = fit(design, terms, PENALTY)
    assert loss == pytest.approx(twins.loss(terms, design, PENALTY))
    assert probabilities == pytest.approx(twins.probabilities(design, terms))
    assert loss == pytest.approx(best.fun, abs=0.03 * labels)
    assert not locked or terms[labels:].min() >= LEAST_WEIGHT - 1e-12


@settings(max_examples=15)
@given(seeds)
def test_a_rules_worth_is_near_what_dropping_it_loses(seed):
    sheet, terms = random_sheet(seed, 2000), np.zeros(7)
    loss, probabilities = fit_terms(sheet.design, terms, PENALTY)
    for at, worth in enumerate(worth_of_rules(sheet.design, terms, PENALTY, probabilities)):
        rest, *_ = fit_terms(sheet.keeping([other for other in range(4) if other != at]).design, np.zeros(6), PENALTY)
        assert worth == pytest.approx(rest - loss, rel=0.1, abs=0.5)


def test_a_small_sure_rule_starts_free_and_a_doubtful_one_shrunk():
    def start(others, hits):
        counts = np.array([[others], [hits]])
        design = Design(np.ones((1, 1), np.uint8), counts, np.array([1]), np.ones(1), np.zeros(1, bool))
        return first_weight(design, np.array([0.01]), np.zeros(1, np.int32), PENALTY._replace(l2=10.0))

    assert start(0.0, 15.0) == pytest.approx(np.log(31 * 14.95 / 0.25))
    assert 0 < start(13.0, 2.0) < 0.5


@given(seeds, row_counts)
def test_residuals_hold_each_rows_gradient_and_hessian_and_their_sum_fits(seed, count):
    sheet = random_sheet(seed, count)
    chances = np.random.default_rng(seed).random(sheet.design.counts.shape[1])
    entries, unit = newton_residuals(sheet.patterns, sheet.y, sheet.row_weights, 1, sheet.design.counts, chances)
    (high, low), chance = twins.halves(entries), chances[sheet.patterns]
    assert high * unit == pytest.approx(sheet.row_weights * ((sheet.y == 1) - chance), abs=unit)
    assert low * unit == pytest.approx(sheet.row_weights * chance * (1 - chance), abs=2 * unit)
    assert np.abs(high).sum() + low.sum() < 2**31


@given(seeds, row_counts)
def test_exact_residuals_are_the_loss_that_each_row_saves_by_matching(seed, count):
    sheet, rng = random_sheet(seed, count), np.random.default_rng(seed)
    terms = rng.random(7)

    def likelihoods(times):
        design = sheet.design._replace(times=np.insert(np.delete(by_row(sheet), 2, 0), 2, times, 0))
        return np.log(twins.probabilities(design, terms)[sheet.y, np.arange(count)])

    chances = twins.probabilities(sheet.design, terms)[1].copy()
    rows = sheet.patterns, sheet.y, sheet.row_weights
    entries, unit = exact_residuals(*rows, 1, chances, sheet.design.times[2], terms[5])
    saved = sheet.row_weights * (likelihoods(1) - likelihoods(0))
    assert twins.halves(entries)[0] * unit == pytest.approx(saved, abs=unit + 1e-9)


@given(seeds, st.integers(2, 40), st.integers(2, 4))
def test_the_first_split_has_the_highest_chi_squared(seed, values, labels):
    totals = np.random.default_rng(seed).random((values, labels)) * 9
    scores = [twins.chi_squared(totals, cut) for cut in range(values - 1)]
    allowance = 2 * (labels - 2)
    assert chi_square_splits(totals, 3, max(scores) - allowance - 1e-6)[0] == np.argmax(scores)
    assert len(chi_square_splits(totals, 3, max(scores) - allowance + 1e-6)) == 0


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
