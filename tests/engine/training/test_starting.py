"""Training from given rules, and from an earlier model."""

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

from evorules import RuleClassifier
from evorules.decisions.deriving import Derivation, derive
from evorules.decisions.solving import solve
from evorules.errors import InputError
from evorules.rules.definition import Rule
from evorules.rules.rule_set import RuleSet
from evorules.training.plan import plan_training
from evorules.training.request import TrainingRequest
from evorules.training.run import train
from evorules.training.spec import TrainingSpec
from tests.engine.rules.samples import when
from tests.engine.training.datasets import codes, dataset, days, loans, trained

NONE, ONCE = {"kind": "none"}, {"kind": "holdout", "repeats": 1}
BANDS = [{"name": "approve"}, {"name": "refer", "from": 0.1}, {"name": "decline", "from": 0.9}]


def rule(label, *conditions, **fields):
    return {"label": label, "conditions": list(conditions), **fields}


LONG = rule("bad", when("months", ">", 30.25), id="long", code="D1", reason="A long loan")
BACKWARDS = rule("good", when("purpose", "in", ["tv"]), id="backwards")


def again(start, columns, **request):
    return train(dataset(columns), TrainingRequest(**{"target": "risk", **request}), start=start)


def by_id(model):
    return {each.id: each for each in model.rule_set.rules}


def plain(found):
    return found.model_copy(update={"weight": None, "points": None})


@pytest.fixture(scope="module")
def table():
    rng = np.random.default_rng(5)
    return loans() | {"sex": rng.choice(["f", "m"], 1500), "noise": rng.normal(size=1500).round(2)}


@pytest.fixture(scope="module")
def lender(table):
    knock_out = {"id": "k1", "label": "bad", "band": "decline", "conditions": [when("income", "<=", 7000)]}
    decision = {"cutoff": {"share": 0.1}, "scale": {}, "bands": BANDS, "overrides": [knock_out]}
    options = {"exclude": ["noise"], "protected": ["sex"], "params": {"monotone": {"months": "bad"}}}
    return trained(table, evaluation=ONCE, **decision, **options)


def test_a_given_rule_is_weighted_and_the_search_adds_what_it_misses(table):
    model = trained(table, start_from=[LONG], evaluation=NONE)
    assert plain(by_id(model)["long"]) == Rule(**LONG)
    assert by_id(model)["long"].weight == pytest.approx(2.2, abs=0.5)
    assert {spec.name for spec in model.rule_set.columns} >= {"months", "purpose", "income"}
    assert model.changes.kept == ["long"]
    assert {change.change for change in model.changes.rule_changes if change.id != "long"} == {"added"}


def test_locked_rules_keep_any_condition_whatever_the_bins(table):
    columns = table | {"purpose": np.append(table["purpose"][1:], "boat"), "day": days(np.arange(1500) % 400)}
    features = [{"name": "burden", "op": "ratio", "of": ["months", "income"]}, {"op": "weekday", "of": ["day"]}]
    rules = [
        rule("bad", when("months", ">", 12.5, step=7.5, last=42.5, missing_steps=1)),
        rule("bad", when("income", "within", [[None, 15_001.5], [9e4, None]], or_missing=True)),
        rule("bad", when("purpose", "in", ["boat"]), when("months", ">", -1)),
        rule("good", when("purpose", "not in", ["tv", "boat"]), {"column": "noise", "op": "present"}),
        rule("bad", when("burden", ">", 0.00213), when("weekday of day", "<=", 5)),
        rule("bad", {"column": "income", "op": "missing"}),
        rule("bad", when("months", ">", 0)),
    ]
    request = {"features": features, "params": {"max_rules": 7, "max_conditions": 1}, "evaluation": NONE}
    model = trained(columns, start_from=rules, locked="all", **request)
    assert {id: plain(found) for id, found in by_id(model).items()} == {
        f"r{at}": Rule(id=f"r{at}", **given) for at, given in enumerate(rules, 1)
    }
    assert by_id(model)["r1"].weight > 0.3
    assert by_id(model)["r6"].weight == by_id(model)["r7"].weight == 0.01


@pytest.mark.parametrize("params", [{}, {"max_points": 5}], ids=["weights", "checklist"])
def test_a_locked_rule_that_the_data_contradicts_gets_the_least_and_a_warning(table, params):
    model = trained(table, start_from=[LONG, BACKWARDS], locked="all", params=params, evaluation=NONE)
    found = by_id(model)["backwards"]
    assert found.points == -1 if params else found.weight == 0.01
    (warning,) = (each for each in model.warnings if each.code == "unsupported_rule")
    assert "backwards" in warning.message


def test_such_a_rule_goes_unless_it_is_locked_and_its_id_is_not_used_again(table):
    model = trained(table, start_from=[LONG, BACKWARDS | {"id": "r7"}], evaluation=NONE)
    assert "r7" in {change.against_id for change in model.changes.rule_changes}
    assert min(int(id[1:]) for id in by_id(model) if id != "long") == 8


def test_rules_stay_on_more_rows_and_give_way_where_the_truth_has_moved():
    first = trained(loans(), evaluation=NONE)
    more = {name: np.append(values, loans(500, seed=1)[name]) for name, values in loans().items()}
    assert set(again(first, more, evaluation=NONE).changes.kept) == set(by_id(first))

    later = loans(3000, seed=2)
    moved = again(first, later | {"months": later["months"] - 12}, evaluation=NONE, params={"max_rules": 3})
    assert 0 < len(moved.changes.kept) < len(by_id(first))
    assert [each.value for own in moved.rule_set.rules for each in own.conditions if each.column == "months"] == [18]


def test_many_labels_keep_their_locked_rules():
    rng = np.random.default_rng(0)
    kind = rng.integers(0, 9, 900)
    columns = {"x": (kind + rng.normal(0, 0.2, 900)).round(2), "risk": np.char.add("c", kind.astype(str))}
    rules = [rule("c8", when("x", ">", 7.51)), rule("c0", when("x", ">", 6.01))]
    model = trained(columns, start_from=rules, locked="all", evaluation=NONE)
    assert by_id(model)["r1"].weight > 1
    assert by_id(model)["r2"].weight == 0.01


def test_covering_puts_locked_rules_first_and_learns_from_the_rows_that_they_leave(table):
    first = rule("good", when("months", "<=", 12), id="short")
    request = {"method": "covering", "params": {"generations": 10}, "evaluation": NONE}
    model = trained(table, start_from=[first, BACKWARDS, LONG], locked=["short", "backwards"], **request)
    assert model.rule_set.rules[:2] == (Rule(**first), Rule(**BACKWARDS))
    assert all(model.rule_set.coverage[each.id].matched for each in model.rule_set.rules[2:])
    assert {"rule_left_out", "unsupported_rule"} <= codes(model).keys()


@pytest.mark.parametrize(
    ("request_", "field", "says"),
    [
        ({"start_from": [rule("bad", when("month", ">", 1))]}, "start_from", "Did you mean 'months'"),
        ({"start_from": [rule("bad", when("purpose", "in", ["car", "studdy"]))]}, "start_from", "mean 'study'"),
        ({"start_from": [rule("awful", when("months", ">", 1))]}, "start_from", "the labels are"),
        ({"start_from": [rule("bad", when("purpose", ">", 1))]}, "start_from", "holds categories"),
        ({"start_from": [rule("bad", when("risk", "in", ["bad"]))]}, "start_from", "the target"),
        ({"start_from": [rule("bad", when("months", ">", 9), when("months", "<=", 3))]}, "start_from", "never match"),
        ({"start_from": [LONG, LONG]}, "start_from", "2 times"),
        ({"start_from": [LONG], "exclude": ["months"]}, "start_from", "excluded"),
        ({"start_from": [LONG], "protected": ["months"]}, "start_from", "protected"),
        ({"start_from": [LONG], "params": {"monotone": {"months": "good"}}}, "start_from", "could fall"),
        ({"start_from": [LONG], "method": "entropy"}, "method", "cannot start from rules"),
        ({"start_from": [LONG], "locked": ["r9"]}, "locked", "no rule 'r9'"),
        ({"start_from": [LONG], "overrides": [LONG | {"code": None}]}, "overrides", "id of a rule"),
        ({"start_from": [LONG, BACKWARDS], "locked": "all", "params": {"max_rules": 1}}, "params.max_rules", "locked"),
        ({"locked": "all"}, "locked", "no rules to lock"),
        ({"refit": False}, "refit", "single hold-out"),
    ],
)
def test_what_cannot_be_used_is_refused_from_the_profile(table, request_, field, says):
    with pytest.raises(InputError, match=says) as caught:
        plan_training(TrainingRequest(target="risk", **request_), dataset(table).profile)
    assert caught.value.field == field


def test_a_date_that_no_feature_uses_leaves_nothing_to_learn_from(table):
    with pytest.raises(InputError, match="No column is left"):
        trained({"day": days(np.arange(1500) % 400), "risk": table["risk"]}, features="none")


def test_labels_and_categories_take_the_tables_spelling(table):
    model = trained(table, start_from=[rule("BAD", when("purpose", "in", ["TV"]))], locked="all", evaluation=NONE)
    assert plain(by_id(model)["r1"]) == Rule(id="r1", **rule("bad", when("purpose", "in", ["tv"])))


def test_all_that_the_request_does_not_name_carries_over(lender):
    later = loans(seed=1, shift=6) | {"sex": ["f", "m"] * 750}
    model = again(lender, later | {"noise": (later["risk"] == "bad") * 1.5}, evaluation=ONCE)
    assert (model.request.exclude, model.request.protected) == (["noise"], ["sex"])
    assert model.request.params == lender.request.params
    for field in ("positive", "bands", "overrides", "calibration"):
        assert getattr(model.rule_set, field) == getattr(lender.rule_set, field)
    assert model.decision == lender.decision
    assert model.rule_set.costs != lender.rule_set.costs
    assert model.rule_set.costs == solve(lender.decision.cutoff, model.rule_set.replace(costs=None), model.tables)
    assert 0 < model.reference.predicted["bad"] / 1500 <= 0.1
    assert "costs" in model.changes.other_changes


def test_what_the_request_names_takes_the_place_of_the_starts(lender, table):
    named = {"exclude": ["purpose"], "bands": None, "params": {"max_points": 3, "costs": {"bad": 2}}}
    model = again(lender, table, evaluation=NONE, protected=[], **named)
    assert (model.rule_set.bands, model.rule_set.costs, model.rule_set.base_points) == ((), {"bad": 2}, 0)
    assert [each.band for each in model.rule_set.overrides] == [None]
    assert "purpose" not in {spec.name for spec in model.rule_set.columns}
    assert "rule_left_out" in codes(model)
    assert max(abs(each.points) for each in again(model, table, evaluation=NONE).rule_set.rules) <= 3


def test_a_derived_models_own_decision_and_wording_carry_over(lender, table):
    derived = derive(lender, Derivation(cutoff={"probability": 0.3}, scale=None, wording={"r1": {"code": "A"}}))
    model = again(derived, table, evaluation=ONCE)
    assert (model.rule_set.costs, model.rule_set.calibration) == (derived.rule_set.costs, None)
    assert by_id(model)["r1"].code == "A"


@pytest.mark.parametrize(("percent", "cell"), [("fraction", "{}%"), ("unseen", "{}%"), ("whole", "0.{:02}")])
def test_a_start_whose_percentages_are_on_another_scale_is_refused(table, percent, cell):
    columns = [{"name": "months", "type": "number", "percent": percent}]
    fields = {"policy": "majority", "target": "risk", "labels": ["good", "bad"], "columns": columns, "rules": [LONG]}
    with pytest.raises(InputError, match="12%"):
        again(RuleSet.from_dict(fields), table | {"months": [cell.format(int(months)) for months in table["months"]]})


def test_a_models_features_stay_even_where_no_new_ones_are_sought(table):
    columns = table | {"day": days(np.arange(1500) % 400)}
    features = [{"name": "burden", "op": "ratio", "of": ["months", "income"]}, {"op": "weekday", "of": ["day"]}]
    rules = [rule("bad", when("burden", ">", 0.002), when("weekday of day", "<=", 5))]
    knock_out = rule("bad", when("burden", ">", 0.009), id="k1")
    first = trained(columns, start_from=rules, locked="all", features=features, overrides=[knock_out], evaluation=NONE)
    model = again(first, columns, locked=["r1"], features="none", evaluation=ONCE)
    assert set(model.rule_set.features) == set(first.rule_set.features)
    assert model.rule_set.overrides == first.rule_set.overrides


def test_a_column_that_was_left_out_and_is_gone_is_named(lender, table):
    renamed = {name.replace("noise", "Noise"): values for name, values in table.items()}
    (warning,) = (each for each in again(lender, renamed, evaluation=NONE).warnings if each.code == "not_carried_over")
    assert "'noise' was left out" in warning.message


def test_bands_are_not_carried_over_to_the_other_label(lender, table):
    with pytest.raises(InputError, match="about 'bad'"):
        again(lender, table, positive="good")


def test_an_override_carries_over_though_no_row_has_its_category(table):
    knock_out = {"id": "k1", "label": "bad", "conditions": [when("purpose", "in", ["home"])]}
    first = trained(table, overrides=[knock_out], exclude=["purpose"], evaluation=NONE)
    model = again(first, table | {"purpose": np.char.replace(table["purpose"], "home", "car")}, evaluation=NONE)
    assert model.rule_set.overrides == first.rule_set.overrides


def test_starting_from_a_model_that_overfitted_these_rows_does_not_raise_the_figures():
    rng = np.random.default_rng(0)
    columns = {f"x{at}": rng.normal(size=300).round(2) for at in range(12)} | {"risk": rng.choice(["a", "b"], 300)}
    loose = {"params": {"price": 0.01, "shrinkage": 0, "max_rules": 15}, "evaluation": {"kind": "cv", "folds": 3}}
    overfitted = trained(columns, **loose)
    started = again(overfitted, columns, **loose)
    assert started.evaluation.auc.mean == overfitted.evaluation.auc.mean < 0.6
    assert "fresh fit" in started.evaluation.note
    assert "flattered" not in codes(started)

    locked = again(overfitted, columns, locked="all", **loose)  # which is what the folds are kept from
    assert locked.evaluation.auc.mean > 0.75
    assert "flattered" in codes(locked)


def test_without_refit_the_stored_rules_never_saw_the_test_rows(table):
    columns = table | {"day": days(np.arange(1500))}
    request = {"evaluation": {"kind": "time", "column": "day"}, "refit": False, "features": "none"}
    model = trained(columns, **request)
    flipped = trained(columns | {"risk": np.append(table["risk"][:1200], table["risk"][:1199:-1])}, **request)
    assert model.rule_set == flipped.rule_set
    assert model.evaluation.auc.mean > 0.7 > flipped.evaluation.auc.mean
    assert (model.evaluation.refit, model.reference.rows) == (None, 1200)
    assert model.history


def test_without_refit_a_trained_start_must_be_locked(lender, table):
    with pytest.raises(InputError, match="Lock them all"):
        again(lender, table, evaluation=ONCE, refit=False, locked=["r1"])
    assert again(lender, table, evaluation=ONCE, refit=False, locked="all").changes.locked == list(by_id(lender))


def test_the_estimator_starts_from_rules_and_learns_what_a_job_does(table):
    frame, asked = pd.DataFrame(table), {"start_from": [LONG, BACKWARDS], "locked": ["backwards"]}
    with pytest.warns(UserWarning, match="backwards"):
        fitted = clone(RuleClassifier(**asked)).fit(frame.drop(columns="risk"), frame.risk)
    assert fitted.rule_set_.rules == trained(table, evaluation=NONE, **asked).rule_set.rules


@pytest.mark.parametrize("form", [lambda rule_set: rule_set, lambda rule_set: rule_set.to_dict()])
def test_the_estimator_starts_from_a_rule_set_with_its_decision(lender, table, form):
    frame = pd.DataFrame(table)
    found = RuleClassifier(start_from=form(lender.rule_set), locked="all").fit(frame.drop(columns="risk"), frame.risk)
    assert set(map(plain, found.rule_set_.rules)) >= set(map(plain, lender.rule_set.rules))
    for field in ("bands", "overrides", "costs"):
        assert getattr(found.rule_set_, field) == getattr(lender.rule_set, field)
    assert found.rule_set_.calibration.per_point == pytest.approx(lender.rule_set.calibration.per_point)


def test_a_method_that_cannot_start_from_rules_gives_way_and_says_so(table):
    first = trained(table, method="entropy", params={"generations": 2}, evaluation=NONE)
    model = again(first, table, evaluation=NONE)
    assert (model.spec.method, model.spec.params) == ("weighted", {})
    assert "entropy" in next(each.message for each in model.warnings if each.code == "not_carried_over")


def test_a_label_of_interest_that_was_a_toss_up_stays_one_however_often_it_is_handed_down(table):
    even = table | {"risk": np.where(table["months"] > 27, "bad", "good")}
    second = again(trained(even, evaluation=NONE), even, evaluation=NONE)
    with pytest.raises(InputError, match="which label is the risk"):
        again(second, even, scale={})
    assert again(second, even, scale={}, positive="bad", evaluation=NONE).rule_set.calibration


def test_a_models_spec_trains_it_again(lender, table):
    derived = derive(lender, Derivation(cutoff={"probability": 0.3}, overrides=None))
    for model in (lender, derived):
        stored = TrainingSpec.model_validate(model.spec.to_dict()).describing(model.rule_set)
        assert train(dataset(table), stored.as_request()).rule_set == model.rule_set


def test_an_edit_may_not_test_a_protected_column(lender):
    fields = lender.rule_set.to_dict()
    fields["columns"].append({"name": "sex", "type": "category", "values": ["f", "m"]})
    fields["rules"][0]["conditions"].append(when("sex", "in", ["f"]))
    with pytest.raises(InputError, match="tests 'sex', which is protected"):
        lender.spec.edited(lender.rule_set, RuleSet.from_dict(fields))
