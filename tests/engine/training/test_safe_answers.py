"""What training and deriving give a model so that its answers are safe."""

import numpy as np
import pandas as pd
import pytest

from evorules import RuleClassifier
from evorules.decisions.deriving import Derivation, as_derived, derive
from evorules.errors import InputError
from evorules.methods.registry import METHODS
from evorules.scoring.records import RecordScorer
from evorules.training.plan import plan_training
from evorules.training.request import TrainingRequest
from evorules.training.run import train
from tests.engine.exports.answers import answers
from tests.engine.rules.samples import when
from tests.engine.training.datasets import codes, dataset, loans, trained

NONE = {"evaluation": {"kind": "none"}}
TABLE = loans() | {"age": np.random.default_rng(1).integers(16, 70, 1500)}
RECORD = {"months": 40, "income": 20_000, "purpose": "tv", "age": 40}
BANDS = [{"name": "approve"}, {"name": "refer", "from": 0.15}, {"name": "decline", "from": 0.3}]
MINORS = {"id": "k1", "label": "bad", "conditions": [when("age", "<", 18)]}


def with_gaps(name, rows):
    return TABLE | {name: [None] * rows + TABLE[name].tolist()[rows:]}


def refusal(table, **request):
    with pytest.raises(InputError) as caught:
        plan_training(TrainingRequest(target="risk", **request), dataset(table).profile)
    return caught.value


@pytest.fixture(scope="module")
def model():
    return trained(TABLE, exclude=["age"], bands=BANDS, evaluation={"kind": "cv", "folds": 3})


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("gaps", [0, 4])
def test_a_blank_counts_as_typical_where_training_had_too_few_to_learn_from(method, gaps):
    rule_set = trained(with_gaps("months", gaps), method=method, **NONE).rule_set
    median = np.median(TABLE["months"][gaps:])
    (blank, typical), warnings = RecordScorer(rule_set).predict([RECORD | {"months": cell} for cell in (None, median)])
    assert (rule_set.fills["months"], blank["scores"]) == (median, typical["scores"])
    assert [each.code for each in warnings] == ["unseen_missing"]
    assert warnings[0].message.endswith(f"The rules read it as {median:g}.")


def test_gaps_that_are_enough_to_learn_from_get_no_fill():
    assert "months" not in trained(with_gaps("months", 100), **NONE).rule_set.fills


def test_a_rule_that_speaks_of_a_missing_value_still_sees_it():
    given = [{"id": "blank", "label": "bad", "conditions": [when("months", "missing")]}]
    rule_set = trained(TABLE, start_from=given, locked="all", **NONE).rule_set
    assert "blank" in answers(rule_set, [RECORD | {"months": None}])[0]["rules"]


def test_fills_and_ranges_go_by_the_rows_that_have_weight():
    weights = np.where(
        TABLE["months"] > 45, 0, np.where(TABLE["purpose"] == "study", 9, 1) * (1 + (TABLE["months"] > 30))
    )
    frame = pd.DataFrame(TABLE)
    rule_set = RuleClassifier().fit(frame[["months", "purpose"]], frame["risk"], weights).rule_set_
    assert rule_set.fills == {"months": np.median(TABLE["months"].repeat(weights)), "purpose": "study"}
    assert rule_set.columns[0].range == (6, 45)


def test_a_learned_ratio_is_at_its_worst_over_0_and_has_no_huge_threshold():
    rng = np.random.default_rng(0)
    debt, income = rng.lognormal(8, 0.8, (2, 3000)).round()
    income[:30] = 0
    risk = np.where(rng.random(3000) < np.where(debt > 1.5 * income, 0.6, 0.05), "bad", "good")
    features = [{"op": "ratio", "of": ["debt", "income"]}]
    rule_set = trained({"debt": debt, "income": income, "risk": risk}, features=features, **NONE).rule_set
    none, one = answers(rule_set, [{"debt": 5000, "income": cell} for cell in (0, 1)])
    assert none["score"] == one["score"] > 0
    assert "e+" not in str(rule_set)


def test_with_bands_the_figures_are_of_the_cutoff_at_the_last_band(model):
    flagged = sum(row[1] for row in model.evaluation.confusion_matrix)
    assert flagged == model.evaluation.bands[0].rows > 0
    assert model.reference.predicted["bad"] == model.reference.bands["decline"]
    moved = derive(model, Derivation(bands=[BANDS[0], {"name": "decline", "from": 0.1}]))
    assert sum(row[1] for row in moved.evaluation.confusion_matrix) == moved.evaluation.bands[0].rows > flagged


@pytest.mark.parametrize("decision", [{"cutoff": {"probability": 0.5}}, {"params": {"costs": {"bad": 20}}}])
def test_a_cutoff_inside_the_first_or_last_band_is_refused_at_once(decision):
    assert "is inside the band" in refusal(TABLE, bands=BANDS, **decision).fact


def test_a_referral_is_counted_with_the_declines_that_it_does_not_rescue():
    refer = {"id": "k2", "label": "bad", "band": "refer", "conditions": [when("months", ">", 20)]}
    plain, referred = (trained(TABLE, bands=BANDS, overrides=own).evaluation.bands for own in ([], [refer]))
    assert referred[0].rows == plain[0].rows
    assert referred[1].rows > plain[1].rows


def test_a_band_by_score_keeps_its_risk_on_another_scale(model):
    card = derive(model, Derivation(scale={}, bands=[BANDS[0], {"name": "decline", "score": 520}]))
    again = derive(card, Derivation(scale={"points": 700}))
    assert [each.rule_set.scale.score(each.rule_set.scale.least_flagged) for each in (card, again)] == [520, 620]


def test_gaps_in_the_column_of_an_override_ask_for_the_choice():
    table = with_gaps("age", 3)
    assert "set its 'missing' to" in refusal(table, overrides=[MINORS]).fact
    found = {own: trained(table, overrides=[MINORS | {"missing": own}], **NONE) for own in ("refuse", "match", "pass")}
    assert found["match"].reference.overridden["k1"] == found["pass"].reference.overridden["k1"] + 3
    assert ["refused_rows" in codes(each) for each in found.values()] == [True, False, False]


@pytest.mark.parametrize("decision", [{"scale": {}}, {"bands": BANDS}])
def test_a_scale_or_bands_need_the_label_of_interest_where_neither_is_rare(decision):
    table = {"months": np.arange(200) % 50, "risk": ["bad"] * 102 + ["good"] * 98}
    assert refusal(table, **decision).field == "positive"
    assert trained(table, positive="bad", **decision, **NONE).rule_set.positive == "bad"
    guessed = trained(table, **NONE)
    attempts = [
        lambda: derive(guessed, Derivation(**decision)),
        lambda: derive(guessed, Derivation(positive="bad", **decision)),
        lambda: train(dataset(table), TrainingRequest(target="risk", **decision), start=guessed),
        lambda: RuleClassifier(**decision).fit(table["months"][:, None], table["risk"]),
    ]
    for attempt in attempts:
        with pytest.raises(InputError, match=r"^positive: "):
            attempt()
    assert derive(guessed, Derivation(positive="good", **decision)).rule_set != guessed.rule_set


def test_the_rarer_label_is_the_rarer_by_weight():
    table = {"months": np.arange(200) % 50, "risk": ["bad"] * 120 + ["good"] * 80}
    assert trained(table | {"w": [1] * 120 + [20] * 80}, weight="w", scale={}, **NONE).rule_set.positive == "bad"
    with pytest.raises(InputError, match="neither is rare"):
        trained(table | {"w": [2] * 120 + [3] * 80}, weight="w", scale={}, **NONE)


def test_another_spelling_in_an_override_is_the_same_category(model):
    override = {"id": "k1", "label": "bad", "conditions": [when("purpose", "in", ["TV", "Boat"])]}
    columns = [{"name": "purpose", "type": "category", "values": ["TV", "Boat"]}]
    child = derive(model, Derivation(overrides=[override], columns=columns)).rule_set
    records = [RECORD | {"months": 6, "purpose": cell} for cell in ("tv", "TV", "boat", "car")]
    before, after = answers(model.rule_set, records), answers(child, records)
    assert [each["score"] for each in after] == [each["score"] for each in before]
    assert [each["factors"][0]["rule"] == "k1" for each in after] == [True, True, True, False]
    by_hand = [
        spec.model_copy(update={"values": (*spec.values, "TV")}) if spec.name == "purpose" else spec
        for spec in model.rule_set.columns
    ]
    assert as_derived(model, model.rule_set.replace(columns=by_hand)) is None


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        (
            {
                "overrides": [MINORS | {"conditions": [when("Age", "<", 18)]}],
                "columns": [{"name": "Age", "type": "number"}],
            },
            "Did you mean 'age'",
        ),
        (
            {
                "overrides": [MINORS | {"conditions": [when("f", ">", 0)]}],
                "columns": [{"name": "risk", "type": "number"}],
                "features": [{"name": "f", "op": "difference", "of": ["risk", "months"]}],
            },
            "what the model predicts",
        ),
        ({"column_wording": {"Income": {"code": "D1"}}}, "Did you mean 'income'"),
    ],
)
def test_deriving_refuses_what_training_would(model, fields, message):
    with pytest.raises(InputError, match=message):
        derive(model, Derivation(**fields))


def test_wording_by_column_is_kept_merged_and_carried_over():
    wording = {"months": {"code": "D1", "reason": "A long loan"}, "income / months": {"code": "D9"}}
    first = trained(TABLE, column_wording=wording, **NONE)
    assert answers(first.rule_set, [RECORD | {"income": 9000}])[0]["reasons"][0] == "A long loan"
    child = derive(first, Derivation(column_wording={"months": {"code": "D2"}, "income / months": None}))
    again = train(dataset(TABLE), TrainingRequest(target="risk", **NONE), start=child.rule_set)
    assert again.rule_set.to_dict()["column_wording"] == {"months": {"code": "D2", "reason": "A long loan"}}
    assert refusal(TABLE, column_wording={"month": {"code": "D1"}}).field == "column_wording"


def test_a_reference_gives_the_fills_and_means_that_training_would(model):
    bare = [spec.model_copy(update={"fill": None}) for spec in model.rule_set.columns]
    stored = as_derived(model, model.rule_set.replace(columns=bare, means=()))
    filled = derive(stored, Derivation(fills=True))
    assert filled.rule_set.fills == model.rule_set.fills | {
        "income": pytest.approx(model.rule_set.fills["income"], abs=20)
    }
    assert (filled.rule_set.means, filled.reference) == (model.rule_set.means, model.reference)


def test_a_start_whose_cutoff_is_inside_a_band_is_trained_again_without_it(model):
    stored = model.rule_set.replace(format=2, costs={"bad": 1})
    again = train(dataset(TABLE), TrainingRequest(target="risk", **NONE), start=stored)
    assert (again.rule_set.costs, again.rule_set.labels_ignore_bands) == (None, False)
    assert "not_carried_over" in codes(again)


def test_the_estimator_refuses_a_row_that_a_knock_out_cannot_check():
    frame = pd.DataFrame(TABLE)
    fitted = RuleClassifier(overrides=[MINORS]).fit(frame.drop(columns="risk"), frame["risk"])
    for method in (fitted.predict, fitted.predict_proba, fitted.explain):
        with pytest.raises(InputError, match="Row 1, column 'age': it is missing"):
            method(pd.DataFrame([RECORD, RECORD | {"age": None}]))


def test_a_fit_that_fails_leaves_the_estimator_as_it_was():
    frame = pd.DataFrame(TABLE)
    X, y = frame.drop(columns="risk"), frame["risk"]
    fitted = RuleClassifier().fit(X, y)
    before = fitted.predict(X)
    with pytest.raises(InputError):
        fitted.fit(X[X.columns[::-1]], y[:10])
    assert list(fitted.feature_names_in_) == list(X.columns)
    assert (fitted.predict(X) == before).all()
