from math import log2

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from evorules.methods.entropy.cuts import information_cuts
from tests.engine.methods.entropy.twin import entropy
from tests.engine.methods.paper_tables import seeds


def counts_of(labels):
    """One row for each value, with the labels in rising order of the values."""
    return np.eye(3)[["abc".index(label) for label in labels]]


def labels_of(counts):
    return np.repeat(np.arange(counts.shape[1]), counts.sum(axis=0).astype(int)).tolist()


def left_over(counts, cut):
    return sum(len(part) * entropy(part) for part in map(labels_of, np.split(counts, [cut + 1])))


def fayyad_irani(counts):
    if len(counts) < 2:
        return []
    cut = min(range(len(counts) - 1), key=lambda cut: left_over(counts, cut))
    whole, left, right = map(labels_of, [counts, *np.split(counts, [cut + 1])])
    gain = entropy(whole) - left_over(counts, cut) / len(whole)
    delta = log2(3 ** len(set(whole)) - 2) - len(set(whole)) * entropy(whole)
    delta += len(set(left)) * entropy(left) + len(set(right)) * entropy(right)
    if gain <= (log2(len(whole) - 1) + delta) / len(whole):
        return []
    return [*fayyad_irani(counts[: cut + 1]), cut, *(cut + 1 + at for at in fayyad_irani(counts[cut + 1 :]))]


@st.composite
def by_value(draw):
    rng = np.random.default_rng(draw(seeds))
    counts = rng.integers(draw(st.sampled_from([3, 30])), size=(draw(st.integers(2, 20)), draw(st.integers(2, 4))))
    counts[:, 0] += 1
    counts[0, 1] += 1
    return counts.astype(float)


@given(by_value())
def test_one_cut_gains_the_most_information(counts):
    (cut,) = information_cuts(counts, 2)
    assert left_over(counts, cut) == pytest.approx(min(left_over(counts, at) for at in range(len(counts) - 1)))


@given(by_value())
def test_mdl_cuts_as_the_recursive_definition_does(counts):
    assert information_cuts(counts, "mdl").tolist() == fayyad_irani(counts)


@pytest.mark.parametrize(("intervals", "cuts"), [(2, [5]), (3, [5, 9]), (4, [5, 9, 11]), (32, [5, 9, 11])])
def test_the_most_telling_cuts_come_first_and_a_pure_interval_stays_whole(intervals, cuts):
    assert information_cuts(counts_of("aaaaaabbbbccb"), intervals).tolist() == cuts


@pytest.mark.parametrize("weight", [1, 1e-6])
def test_mdl_finds_a_band_and_leaves_noise_alone(weight):
    assert information_cuts(counts_of("a" * 30 + "b" * 40 + "a" * 30) * weight, "mdl").tolist() == [29, 69]
    assert information_cuts(counts_of("ab" * 50) * weight, "mdl").tolist() == []
