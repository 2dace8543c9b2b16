"""The card says what the rules do."""

import csv
import io

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from sklearn.base import clone

from evorules import Derivation, RuleClassifier, derive, export, read_rules
from evorules.errors import InputError
from evorules.rules.card.counts import TrainingCounts
from evorules.rules.conditions import match
from evorules.scoring.features import with_features
from evorules.scoring.lowering import lower
from evorules.scoring.scorer import predict
from evorules.tables.frames import columns_as
from tests.engine.rules.samples import credit
from tests.engine.scoring.strategies import decided_cases
from tests.engine.training import datasets


@settings(max_examples=100)
@given(decided_cases(scorecards=True))
def test_it_adds_up_to_every_score_and_its_rows_to_the_tables(case):
    rule_set, records = case
    rule_set, rows = rule_set.replace(overrides=()), len(records)
    columns = columns_as(pd.DataFrame(records, dtype=object), rule_set.used_columns)
    read, decisions = with_features(lower(rule_set).features, columns), predict(rule_set, columns, rows)
    y, weights = np.arange(rows, dtype=np.int32) % 3 % 2, np.arange(rows) % 4 + 0.5
    card = rule_set.with_counts(TrainingCounts.of(rule_set, read, y, weights)).card

    def assert_counts(line, holds):
        is_positive = y[holds] == rule_set.labels.index(card.positive)
        assert line.rows == holds.sum()
        assert line.rate == (pytest.approx(np.average(is_positive, weights=weights[holds])) if holds.any() else None)

    total = np.full(rows, float(card.base))
    for column in card.columns:
        passing = [match(own.when, read) if own.when else np.ones(rows, bool) for own in column.ranges]
        assert (np.sum(passing, axis=0) == 1).all()
        for own, holds in zip(column.ranges, passing, strict=True):
            total += own.points * holds
            assert_counts(own, holds)
    for own in card.combinations:
        times = decisions.steps[[rule.id for rule in rule_set.rules].index(own.rule)]
        total += float(own.points) * times
        assert_counts(own, times > 0)
    assert total == pytest.approx([decisions.score(row) for row in range(rows)], abs=1e-6)


def ranges_of(text):
    return [(own.text, own.points) for own in read_rules(text, credit()).card.columns[0].ranges]


def test_overlapping_rules_merge_into_ranges_that_can_be_read_aloud():
    lines = "IF months <= 1500 THEN bad +1\nIF months >= 1500 THEN bad +0.5\nIF months > 24000 THEN good -2"
    assert ranges_of(lines) == [
        ("under 1,500", 1),
        ("exactly 1,500", 1.5),
        ("over 1,500, up to 24,000", 0.5),
        ("over 24,000", -1.5),
        ("missing", 0),
    ]
    lines = "IF purpose in {car, tv} THEN bad +1\nIF purpose = tv THEN good -1\nThe rules read a missing purpose as car"
    assert ranges_of(lines) == [("study, tv or any other", 0), ("car (or missing)", 1)]


def test_a_column_with_only_steps_is_one_sentence():
    [column] = read_rules("IF months > 10 THEN bad +0.19, and again every 5 up to 50", credit()).card.columns
    assert column.sentence == (
        "+0.19 over 10, and again every 5 up to 50, which makes +1.71 in all. A missing value gets 0."
    )
    assert [own.text for own in column.shown_ranges] == ["up to 10", "over 50"]
    assert {own.rows for own in column.ranges} == {column.iv} == {None}


def test_the_weight_of_evidence_is_the_usual_one_and_a_derived_model_keeps_the_counts():
    table = pd.DataFrame(datasets.loans())
    model = derive(datasets.trained(datasets.loans(), evaluation={"kind": "none"}), Derivation(scale={}))
    column = model.rule_set.card.columns[0]
    shares = pd.crosstab(table.months > 30, table.risk, normalize="columns")
    woes = np.log(shares.good / shares.bad)
    assert (column.name, column.ranges[0].points) == ("months", 0)
    assert column.ranges[1].points < -50
    assert [own.woe for own in column.ranges] == pytest.approx(woes.tolist())
    assert column.iv == pytest.approx((shares.good - shares.bad) @ woes)


def test_the_csv_keeps_users_text_from_running_and_needs_two_labels():
    rule_set = credit().model_dump_json().replace("months", "=1+1")
    rule_set = read_rules('IF "=1+1" > 3 THEN good -2', credit().model_validate_json(rule_set))
    rows = list(csv.reader(io.StringIO(export(rule_set, "card").content)))
    assert [row[:3] for row in rows[:4]] == [
        ["column", "range", "points"],
        ["(base)", "every record", "-0.9"],
        ["'=1+1", "up to 3", "0"],
        ["'=1+1", "over 3", "-2"],
    ]
    with pytest.raises(InputError, match="two labels"):
        export(credit(labels=["good", "bad", "late"]), "card")


@pytest.mark.parametrize("library", [pd, pl])
def test_the_estimator_shows_its_card_with_users_text_escaped(library):
    table = datasets.loans()
    y, X = table.pop("risk"), library.DataFrame({"<b>m</b>": table.pop("months"), "same": np.ones(1500), **table})
    model = RuleClassifier().fit(X, y)
    shown = model._repr_mimebundle_()
    assert "&lt;b&gt;m&lt;/b&gt;" in shown["text/html"]
    assert "<b>m</b>" not in shown["text/html"]
    assert shown["text/plain"] == repr(model.rule_set_)
    assert "  over 30 " in shown["text/plain"]
    assert isinstance(model.card_, library.DataFrame)
    assert list(model.card_["rows"][1:3]) == [(X["<b>m</b>"] <= 30).sum(), (X["<b>m</b>"] > 30).sum()]
    shares = model.feature_importances_
    assert (shares.argmax(), shares[1], shares.sum()) == (0, 0, pytest.approx(1))


@pytest.mark.parametrize("method", ["weighted", "covering"])
def test_more_labels_have_importances_and_rules_but_no_card(method):
    X = pd.DataFrame(np.random.default_rng(0).random((300, 2)))
    model = RuleClassifier(method).fit(X, (X[1] * 3).astype(int))
    assert model.feature_importances_[1] > 0.9
    assert ("\nFor 2\n" in model._repr_html_()) == (method == "weighted")
    assert not hasattr(model, "card_")


def test_keyword_parameters_are_attributes():
    model = RuleClassifier(price=2)
    model.shrinkage = 3
    assert (model.price, model.population) == (2, 16)
    assert {"price": 2, "shrinkage": 3}.items() <= clone(model).get_params().items()


def test_an_identifier_or_free_text_gets_a_warning():
    table = pd.DataFrame(datasets.loans(200))
    table = table.assign(ref=[f"A{row}" for row in range(200)], note=[f"called on day {row}" for row in range(200)])
    with pytest.warns(UserWarning, match="taken for a category") as found:
        RuleClassifier().fit(table.drop(columns="risk"), table.risk)
    assert [str(each.message).partition(",")[0] for each in found] == [
        "'ref' looks like an identifier",
        "'note' looks like free text",
    ]
