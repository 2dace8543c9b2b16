"""What the parameters promise, on random tables."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evorules import RuleClassifier
from evorules.methods.thresholds import round_threshold
from evorules.rules.conditions import holds, is_stepped, match, size, thresholds
from evorules.scoring.features import with_features
from evorules.tables.frames import columns_as

seeds = st.integers(0, 2**32)
few = settings(max_examples=25)


def table(seed, labels=2, rows=400):
    """Bands, interactions and missing values, so that an unconstrained fit breaks every limit."""
    rng = np.random.default_rng(seed)
    a, b, c = rng.normal(size=(3, rows)).round(2)
    kind = rng.choice(list("pqrstu"), rows, p=[0.3, 0.3, 0.2, 0.18, 0.01, 0.01])
    signal = 2 * np.sin(3 * a) + 2 * a * b + (kind == "q") * c * 2 + rng.normal(size=rows) * rng.random()
    y = np.array(list("vwxyz"))[np.searchsorted(np.quantile(signal, np.arange(1, labels) / labels), signal)]
    frame = pd.DataFrame({"a": a, "b": b, "c": c, "kind": kind})
    return frame.mask(rng.random(frame.shape) < rng.choice([0, 0.1])), y


@few
@given(seeds, st.integers(2, 4), st.integers(1, 6), st.integers(1, 4))
def test_the_limits_on_rules_and_conditions_hold(seed, labels, max_rules, max_conditions):
    model = RuleClassifier(max_rules=max_rules, max_conditions=max_conditions).fit(*table(seed, labels))
    assert len(model.rule_set_.rules) <= max_rules
    assert all(size(rule.conditions) <= max_conditions for rule in model.rule_set_.rules)


@few
@given(seeds, st.sampled_from("vw"), st.sampled_from("vw"))
def test_a_monotone_column_never_lowers_its_labels_probability(seed, for_a, for_b):
    frame, y = table(seed)
    monotone = {"a": for_a, "b": for_b}
    model = RuleClassifier(monotone=monotone).fit(frame, y)
    for name, label in monotone.items():
        edges = [t for rule in model.rule_set_.rules for c in rule.conditions for t in thresholds(c)]
        at = list(model.classes_).index(label)
        rising = [model.predict_proba(frame.assign(**{name: value}))[:, at] for value in [*sorted(edges), 1e9]]
        assert (np.diff(rising, axis=0) >= -1e-12).all()


@few
@given(seeds, st.integers(2, 3), st.floats(0.1, 20))
def test_costs_move_the_decision_and_leave_the_probabilities(seed, labels, cost):
    frame, y = table(seed, labels)
    plain, costly = RuleClassifier().fit(frame, y), RuleClassifier(costs={"w": cost}).fit(frame, y)
    probabilities = costly.predict_proba(frame)
    assert probabilities == pytest.approx(plain.predict_proba(frame), abs=1e-12)
    at_stake = probabilities * np.where(costly.classes_ == "w", cost, 1)
    chosen = at_stake[np.arange(len(y)), np.searchsorted(costly.classes_, costly.predict(frame))]
    assert chosen == pytest.approx(at_stake.max(axis=1), rel=0.002)


@few
@given(seeds, st.integers(2, 4))
def test_rules_are_fit_to_be_read(seed, labels):
    frame, y = table(seed, labels)
    rule_set = RuleClassifier().fit(frame, y).rule_set_
    columns, seen = columns_as(frame, rule_set.columns), set()
    columns = with_features(rule_set.features, columns)
    places = {label: at * (len(rule_set.labels) > 2) for at, label in enumerate(rule_set.labels)}
    order = [(places[rule.label], -rule.weight * rule.steps) for rule in rule_set.rules]
    assert order == sorted(order)
    for rule in rule_set.rules:
        matched, counts = match(rule.conditions, columns), rule_set.coverage[rule.id]
        assert (counts.matched, counts.correct) == (matched.sum(), (y[matched] == rule.label).sum())
        assert counts.correct / counts.matched > (y == rule.label).mean()
        assert (rule.label, rule.steps, matched.tobytes()) not in seen
        seen.add((rule.label, rule.steps, matched.tobytes()))
        passes = np.array([holds(condition, columns[condition.column]) for condition in rule.conditions])
        for at, condition in enumerate(rule.conditions):
            if is_stepped(condition):
                continue
            assert np.delete(passes, at, axis=0).all(axis=0).sum() > matched.sum()
            for threshold in thresholds(condition):
                assert threshold == round_threshold(columns[condition.column].values, threshold)


@few
@given(seeds)
def test_only_the_ratios_of_row_weights_matter_and_rows_of_weight_zero_do_not(seed):
    frame, y = table(seed)
    weights = np.random.default_rng(seed).choice([0.0, 1.0, 2.0], len(y))
    kept = weights > 0
    whole = RuleClassifier().fit(frame, y, sample_weight=weights)
    part = RuleClassifier().fit(frame[kept], y[kept], sample_weight=weights[kept] * 1024)
    assert whole.rule_set_.to_dict() == part.rule_set_.to_dict()


def test_row_weights_move_the_probabilities():
    frame, y = table(0, rows=2000)
    weights = np.where(y == "w", 4.0, 1.0)
    probabilities = RuleClassifier().fit(frame, y, sample_weight=weights).predict_proba(frame)[:, 1]
    assert np.average(probabilities, weights=weights) == pytest.approx(0.8, abs=0.005)


@few
@given(seeds, st.integers(1, 12), st.integers(1, 4))
def test_tiny_and_degenerate_tables_give_a_model(seed, rows, labels):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "empty": np.full(rows, np.nan),
            "constant": 1.0,
            "wild": rng.choice([np.nan, -1e308, 5e-324, 0.1, np.nextafter(0.1, 1), 1e308], rows),
            "word": rng.choice(["a", "b", None], rows),
        }
    )
    y = np.append(rng.integers(0, labels, rows), labels)
    frame = pd.concat([frame, frame[:1]] * 20)
    model = RuleClassifier(price=0.1).fit(frame, np.tile(y, 20))
    assert model.predict_proba(frame).sum(axis=1) == pytest.approx(1)
