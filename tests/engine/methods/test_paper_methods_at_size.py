"""Full searches by `entropy` and `covering`, on tables that are hard for their size or shape."""

import numba
import numpy as np
import pytest

from evorules.scoring.scorer import predict
from tests.engine.methods.paper_tables import accuracy, examples_of, fitted

__test__ = not numba.config.DISABLE_JIT  # uncompiled, these would take many minutes
pytestmark = pytest.mark.parametrize("method", ["entropy", "covering"])


def test_exclusive_or_is_solved_though_no_column_tells_alone(method):
    a, b, noise = (np.arange(400) // step % 2 for step in (1, 2, 4))
    examples = examples_of(a ^ b, a=a, b=b, noise=noise)
    assert accuracy(fitted(examples, method).rule_set, examples) == 1


def test_a_few_categories_are_found_among_hundreds(method):
    rng = np.random.default_rng(0)
    shops = rng.integers(300, size=6000)
    examples = examples_of(shops % 100 == 0, shop=[f"s{shop}" for shop in shops], amount=rng.random(6000))
    assert accuracy(fitted(examples, method).rule_set, examples) > 0.999


def test_the_one_telling_column_is_found_among_a_thousand(method):
    columns = {f"x{at}": cells for at, cells in enumerate(np.random.default_rng(0).random((1000, 200)))}
    examples = examples_of(columns["x700"] > 0.5, **columns)
    assert accuracy(fitted(examples, method).rule_set, examples) > 0.95


def test_a_hundred_labels_are_told_apart(method):
    kinds = np.arange(2000) % 100
    examples = examples_of(kinds, kind=[f"k{kind}" for kind in kinds])
    params = {"entropy": {"rules": 100, "generations": 30}, "covering": {}}[method]
    assert accuracy(fitted(examples, method, **params).rule_set, examples) > 0.7


def test_a_label_that_is_hard_to_tell_apart_can_still_be_given(method):
    rng = np.random.default_rng(0)
    kinds = np.arange(1400) % 9
    columns = {f"x{kind}": (kinds == kind) + rng.normal(0, 0.1 if kind < 4 else 1, 1400) for kind in range(9)}
    examples = examples_of(kinds, **columns)
    answers = predict(fitted(examples, method).rule_set, examples.by_name, 1400)
    assert len(set(answers.shares.argmax(axis=1))) == 9
