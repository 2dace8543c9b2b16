import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import chi2_contingency

from evorules.methods.bitsets import pack
from evorules.methods.covering.pruning import Listed, g_statistic, supported, worthwhile
from tests.engine.methods.paper_tables import row_counts, seeds

pairs = st.tuples(st.integers(0, 500), st.integers(0, 500))


@given(pairs, pairs)
def test_the_evidence_is_the_g_statistic_and_only_counts_in_the_labels_favour(kept, turned_away):
    expected = 0
    if kept[0] * turned_away[1] > kept[1] * turned_away[0]:
        expected = chi2_contingency([kept, turned_away], correction=False, lambda_="log-likelihood").statistic
    assert g_statistic(kept, turned_away) == pytest.approx(expected, abs=1e-8)


def test_noise_and_one_of_two_copies_are_dropped_from_a_rule():
    a, b, noise = (np.arange(200) // step % 2 == 0 for step in (1, 2, 4))
    passing, left = dict(enumerate(pack(np.array([a, noise, b, a])))), pack(np.ones(200, bool))
    assert supported(passing, left, pack(a & b), 6) == [2, 3]
    assert supported(passing, left, pack(a & b), 1000) == []


def errors(rules, y, default):
    answers = [next((label for label, rows in rules if rows[row]), default) for row in range(len(y))]
    return np.count_nonzero(answers != y)


@given(row_counts, st.sampled_from([0, 1, 3]), seeds)
def test_a_rule_stays_if_the_list_makes_enough_more_errors_without_it(rows, price, seed):
    rng = np.random.default_rng(seed)
    y = rng.integers(3, size=rows)
    rules = [(label, rng.random(rows) < np.where(y == label, 0.4, 0.25)) for label in rng.integers(3, size=6)]
    listed = [Listed(label, {0: None, 1: None}, pack(matched)) for label, matched in rules]
    kept = worthwhile(listed, pack(y == np.arange(3)[:, None]), 1, price)
    for at in reversed(range(6)):
        if errors(rules[:at] + rules[at + 1 :], y, 1) - errors(rules, y, 1) <= 2 * price:
            del rules[at], listed[at]
    assert kept == listed
