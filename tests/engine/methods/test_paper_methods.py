"""What `entropy` and `covering` both promise."""

import numpy as np
import pytest
from hypothesis import given, settings

from evorules.errors import InputError
from evorules.methods.registry import params_type, parse_params
from evorules.rules.conditions import match
from evorules.rules.rule_set import RuleSet
from tests.engine.methods.paper_tables import accuracy, answers, examples_of, fitted, mixed_tables, seeds

pytestmark = pytest.mark.parametrize("method", ["entropy", "covering"])
QUICK = {"population": 10, "generations": 5}


@settings(max_examples=30)
@given(examples=mixed_tables(), seed=seeds)
def test_no_rule_is_empty_impossible_or_holds_a_needless_condition(method, examples, seed):
    rule_set = fitted(examples, method, seed, **QUICK).rule_set
    assert RuleSet.from_dict(rule_set.to_dict()) == rule_set
    for rule in rule_set.rules:
        matched = match(rule.conditions, examples.by_name).sum()
        assert 0 < matched < len(examples)
        for at in range(len(rule.conditions)):
            others = rule.conditions[:at] + rule.conditions[at + 1 :]
            assert not others or match(others, examples.by_name).sum() > matched


@settings(max_examples=10)
@given(examples=mixed_tables(), seed=seeds)
def test_a_seed_gives_one_result_and_progress_rises_to_one(method, examples, seed):
    steps = []
    first, second = fitted(examples, method, seed, steps.append, **QUICK), fitted(examples, method, seed, **QUICK)
    assert first == second
    done = [step.done for step in steps]
    assert done == sorted(done)
    assert done[0] >= 0
    assert done[-1] == 1


def test_a_value_that_is_missing_can_be_the_reason(method):
    income = [None if row % 3 == 0 else row for row in range(90)]
    examples = examples_of(["bad" if cell is None else "good" for cell in income], income=income)
    assert accuracy(fitted(examples, method, population=20, generations=20).rule_set, examples) == 1


@pytest.mark.parametrize("scale", [1, 0.001, 1e9])
def test_heavy_rows_outvote_many_light_ones(method, scale):
    plan = ["a"] * 60 + ["b"] * 60
    labels = ["stays"] * 45 + ["leaves"] * 60 + ["stays"] * 15
    weights = np.tile([1] * 45 + [20] * 15, 2) * scale
    either = examples_of(["?", "?"], plan=["a", "b"])
    plain = fitted(examples_of(labels, plan=plan), method, **QUICK).rule_set
    weighted = fitted(examples_of(labels, weights, plan=plan), method, **QUICK).rule_set
    assert answers(plain, either).tolist() == ["stays", "leaves"]
    assert answers(weighted, either).tolist() == ["leaves", "stays"]


def test_an_exception_from_progress_stops_the_longest_search(method):
    def stop(step):
        raise KeyboardInterrupt

    examples = examples_of([0, 1] * 20, x=range(40))
    with pytest.raises(KeyboardInterrupt):
        fitted(examples, method, progress=stop, generations=10_000)


def test_a_sample_that_misses_a_label_and_some_categories_gives_a_model(method):
    x = np.arange(3000)
    labels = np.where(x == 7, "once", np.where(x < 1000, "low", "high"))
    examples = examples_of(labels, x=x, shop=[f"s{row % 40}" if row > 5 else "new" for row in x])
    rule_set = fitted(examples, method, max_rows=100, population=20, generations=20).rule_set
    assert accuracy(rule_set, examples) > 0.9


def test_every_number_among_the_parameters_has_bounds(method):
    numbers = [name for name, field in params_type(method).model_fields.items() if field.annotation is not bool]
    for name in numbers:
        for value in (-1, 10**9):
            with pytest.raises(InputError, match=f"params.{name}"):
                parse_params(method, {name: value})
