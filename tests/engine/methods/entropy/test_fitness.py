from math import log2
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from evorules.methods.binning import bin_table
from evorules.methods.bitsets import pack, unpack
from evorules.methods.entropy.encoding import encode
from evorules.methods.entropy.fitness import TERMS, Scorer, inconsistency_table
from evorules.methods.entropy.learner import binning
from evorules.methods.entropy.matching import ABSTAINS, judge_rule, match_rule
from evorules.methods.entropy.params import EntropyParams
from evorules.methods.entropy.votes import add_vote
from evorules.methods.sampling import draw_rows
from tests.engine.methods.entropy import twin
from tests.engine.methods.paper_tables import examples_of, mixed_tables, row_counts, seeds

pytestmark = pytest.mark.kernels


def encoded(examples, params):
    table = bin_table(examples, binning(params))
    return encode(table, draw_rows(table, params.max_rows, np.random.default_rng(0)))


def row_bits(encoding):
    table = encoding.table
    bit_of = [np.cumsum(table.columns[at].counts > 0) - 1 for at in encoding.columns]
    by_column = [
        start + bit[table.bins[at]] for at, start, bit in zip(encoding.columns, encoding.starts, bit_of, strict=False)
    ]
    return np.transpose(by_column).tolist()


def scored(shops, labels, accepted, **params):
    """The terms and the rules' labels, for one column of letters and a rule for each word of `accepted`."""
    params = EntropyParams(rules=len(accepted), **{"min_support": 0, **params})
    encoding = encoded(examples_of(list(labels), shop=list(shops)), params)
    rules = [[value in letters for value in encoding.table.columns[0].spec.values] for letters in accepted]
    scores = Scorer(encoding, params).score(np.array([rules]), lambda: None)
    named = [None if label == ABSTAINS else encoding.table.labels[label] for label in scores.labels[0]]
    return dict(zip(TERMS, scores.terms[0], strict=True), labels=named, fitness=scores.fitness[0])


# Ten rows, six of them "+". The rules match 4+ 1-, 1+ 2- and 3+ 0-, and no rule matches d.
#   shop    a a a   b b   c c c   d d
#   label   + + +   + -   + - -   + -
#   votes    + +     +      -    none
WORKED = "aaabbcccdd", "++++-+--+-", ["ab", "c", "a"]
ONE_IN_FIVE = -(0.2 * log2(0.2) + 0.8 * log2(0.8))
ONE_IN_THREE = log2(3) - 2 / 3


def test_the_error_rate_counts_the_wrong_rows_of_b_c_and_d():
    assert scored(*WORKED)["labels"] == ["+", "-", "+"]
    assert scored(*WORKED)["error_rate"] == pytest.approx(3 / 10)


def test_the_entropy_is_the_mean_over_the_rules():
    assert scored(*WORKED)["entropy"] == pytest.approx((ONE_IN_FIVE + ONE_IN_THREE + 0) / 3)


def test_a_rule_short_of_support_gains_entropy():
    # The pure rule has half of the "+" rows, which is two thirds of what it needs.
    assert scored(*WORKED[:2], ["a"], min_support=0.75)["entropy"] == pytest.approx(1 / 3)


def test_the_inconsistency_is_two_for_a_row_with_only_wrong_votes():
    assert scored(*WORKED, unmatched_inconsistency=0.5)["inconsistency"] == pytest.approx((2 * 2 + 2 * 0.5) / 10)


def test_the_inconsistency_of_split_votes():
    # "+" is 5 of 8. The votes on b are + + -, which is right for its first row and wrong for its second.
    terms = scored("aaaabbcc", "+++++---", ["ab", "ab", "bc"])
    assert terms["inconsistency"] == pytest.approx((ONE_IN_THREE + 2 - ONE_IN_THREE) / 8)
    table = inconsistency_table(10, 2)
    assert [table[6, 4], table[9, 1], table[5, 5], table[4, 6]] == pytest.approx([0.971, 0.469, 1, 1.029], abs=1e-3)


def test_the_hole_ratio_counts_rows_without_a_right_vote_even_if_the_default_is_right():
    assert scored(*WORKED)["hole_ratio"] == pytest.approx(4 / 10)


def test_the_fitness_is_the_weighted_sum_of_the_terms():
    terms = scored(*WORKED, error_weight=2, entropy_weight=0, inconsistency_weight=3, hole_weight=5)
    assert terms["fitness"] == pytest.approx(2 * 0.3 + 3 * 0.8 + 5 * 0.4)


def test_a_rule_speaks_for_a_rare_label_without_a_majority_and_abstains_without_an_excess():
    assert scored("aaabbbbbbb", "-+++++++++", ["a", "ab"])["labels"] == ["-", None]


def test_a_tie_goes_to_the_commonest_of_the_tied_labels():
    # The rows of c get a vote for y and one for z, and x, the commonest label of all, gets none.
    terms = scored("aaaaaaaabbbccddd", "xxxxxxxxyyyyyzzz", ["bc", "cd"])
    assert (terms["labels"], terms["error_rate"]) == (["y", "z"], 0)


@given(mixed_tables(), st.sampled_from([0.2, 0.6, 0.9]), st.sampled_from([0, 0.5]), seeds)
def test_a_rule_matches_and_is_judged_as_by_the_twin(examples, density, min_support, seed):
    encoding = encoded(examples, EntropyParams(intervals=8))
    assume(encoding.columns)
    rule = np.random.default_rng(seed).random(encoding.starts[-1]) < density
    matched, scratch = np.empty((2, len(encoding.all_rows)), np.uint64)
    match_rule(rule, encoding.starts, encoding.value_rows, encoding.all_rows, matched, scratch)
    y, labels = encoding.table.y, len(encoding.label_rows)
    expected = twin.matches(rule, row_bits(encoding))
    used = unpack(encoding.all_rows, 64 * len(matched))
    assert unpack(matched, len(used))[used].tolist() == [expected[row] for row in np.argsort(y, kind="stable")]
    judged = judge_rule(matched, encoding.blocks, encoding.label_rows, float(min_support), np.empty(labels, np.int64))
    assert judged == pytest.approx(twin.judge(expected, y.tolist(), labels, min_support))


@given(row_counts, st.integers(1, 12), seeds)
def test_a_level_of_a_tally_has_the_rows_with_that_many_votes_or_more(rows, rules, seed):
    matches = np.random.default_rng(seed).random((rules, rows)) < 0.5
    levels = pack(np.ones((rules + 1, rows), bool))
    height, votes = 0, matches.sum(axis=0)
    for matched in pack(matches):
        height = add_vote(levels, height, matched)
    assert height == votes.max()
    assert (unpack(levels[: height + 1], rows) == (votes >= np.arange(height + 1)[:, None])).all()


@given(mixed_tables(), st.integers(1, 12), st.sampled_from([1, 2, 256]), st.sampled_from([0, 0.5]), seeds)
def test_a_population_scores_as_by_the_twin(examples, rules, block_words, min_support, seed):
    params = EntropyParams(rules=rules, intervals=3, min_support=min_support, unmatched_inconsistency=1.5)
    with patch("evorules.methods.entropy.encoding.BLOCK_WORDS", block_words):
        encoding = encoded(examples, params)
    assume(encoding.columns)
    population = np.random.default_rng(seed).random((3, rules, encoding.starts[-1])) < 0.85
    scores = Scorer(encoding, params).score(population, lambda: None)
    rows, y, labels = row_bits(encoding), encoding.table.y.tolist(), len(encoding.label_rows)
    for individual, terms, length in zip(population, scores.terms, scores.lengths, strict=True):
        assert terms == pytest.approx(twin.terms(individual, rows, y, labels, min_support, 1.5))
        assert length == sum(twin.length(rule, encoding.starts, encoding.ordered) for rule in individual)


def test_neither_remembered_rules_nor_batches_change_a_score():
    rng, params = np.random.default_rng(0), EntropyParams(rules=3)
    encoding = encoded(examples_of(rng.integers(3, size=90), shop=rng.choice(list("abcdefgh"), 90).tolist()), params)
    population, pauses = rng.random((120, 3, 8)) < 0.7, []
    with patch("evorules.methods.entropy.fitness.WORK_AT_ONCE", 1):
        together = Scorer(encoding, params).score(population, lambda: pauses.append(1))
    alone = [Scorer(encoding, params).score(individual[None], lambda: None).fitness[0] for individual in population]
    assert together.fitness.tolist() == alone
    assert len(pauses) == 119
