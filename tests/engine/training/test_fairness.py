import numpy as np
import pytest

from evorules.assessment.checks import Roles
from evorules.assessment.run import assess
from evorules.decisions.deriving import Derivation, derive
from evorules.errors import InputError
from evorules.evaluation.grouping import grouping
from evorules.rules.rule_set import RuleSet
from evorules.training.plan import plan_training
from evorules.training.proxies import proxy_warnings
from evorules.training.request import TrainingRequest
from tests.engine.rules.samples import numbered, when
from tests.engine.training.datasets import codes, dataset, days, trained

ONCE = {"kind": "holdout", "repeats": 1, "test_share": 0.4}


def people(rows=1500):
    """Sex moves the risk, and a hobby nearly gives it away. Age and the length of the loan do not."""
    rng = np.random.default_rng(0)
    sex, months = rng.choice(["f", "m"], rows, p=[0.4, 0.6]), rng.integers(6, 49, rows)
    hobby = np.where((sex == "f") == (rng.random(rows) < 0.9), "netball", "rugby")
    bad = rng.random(rows) < 0.05 + 0.35 * (sex == "f") + 0.4 * (months > 30)
    risk = np.where(bad, "bad", "good")
    return {"sex": sex, "age": rng.uniform(18, 80, rows).round(1), "hobby": hobby, "months": months, "risk": risk}


@pytest.fixture(scope="module")
def model():
    return trained(people(), protected=["sex", "age"])


def shares(fairness, at=0):
    return {group.value: group.share.value for group in fairness.columns[at].groups}


def test_no_rule_uses_a_protected_column_and_one_that_stands_in_is_named(model):
    assert {spec.name for spec in model.rule_set.used_columns} == {"hobby", "months"}
    assert set(codes(model)["proxy"]) == {"sex"}
    [first, *_] = (warning for warning in model.warnings if warning.code == "proxy")
    assert "hobby" in first.fact
    assert abs(first.figures["share"] - first.figures["others"]) > 0.5


def test_a_condition_that_tells_the_group_is_named_within_a_narrow_rule():
    table = dataset(people())
    columns = {name: table.column(name) for name in ("hobby", "months")}
    rules = numbered(
        ("bad", 1, when("hobby", "in", ["netball"]), when("months", ">", 46)), ("bad", 1, when("months", ">", 30))
    )
    specs = [column.spec for column in columns.values()]
    rule_set = RuleSet(policy="weighted", target="risk", labels=("good", "bad"), columns=specs, rules=rules)
    [warning] = proxy_warnings(rule_set, columns, [grouping(table, "sex"), grouping(table, "age")])
    assert warning.fact.startswith("Rule r1 stands in for 'sex': hobby = netball holds for ")
    assert warning.remedies[0].column == "hobby"


def test_each_group_has_its_share_its_ratio_and_its_rates(model):
    fairness = model.evaluation.fairness
    assert (fairness.favourable, fairness.favourable_is_default, fairness.positive) == ("good", True, "bad")
    sex, age = fairness.columns
    men, women = sex.groups
    assert (sex.best, men.ratio.value, men.rows + women.rows) == ("m", 1, 1500)
    assert women.ratio.value == pytest.approx(women.share.value / men.share.value)
    assert women.ratio.low < women.ratio.value < women.ratio.high < 0.9
    assert women.false_positive_rate.value > men.false_positive_rate.high
    favoured = sum(group.share.value * group.rows for group in sex.groups)
    assert favoured == pytest.approx(sum(row[0] for row in model.evaluation.confusion_matrix))
    assert [round(group.rows / 375) for group in age.groups] == [1] * 4
    assert all(group.ratio.high >= 1 for group in age.groups)


def test_a_derived_model_has_the_fairness_of_its_own_decision(model):
    decision = {"cutoff": {"costs": {"bad": 4}}}
    derived = derive(model, Derivation(**decision)).evaluation.fairness
    assert derived == trained(people(), protected=["sex", "age"], **decision).evaluation.fairness
    assert shares(derived)["m"] < shares(model.evaluation.fairness)["m"]
    long = {"id": "k1", "label": "bad", "conditions": [{"column": "months", "op": ">", "value": 46}]}
    assert derived.leaves_out is None
    assert "leave out the override k1" in derive(model, Derivation(overrides=[long])).evaluation.fairness.leaves_out


def test_an_evaluate_job_gives_the_same_figures_on_the_same_rows():
    table = {**people(), "day": days(np.arange(1500))}
    latest = {"kind": "time", "column": "day", "test_share": 0.4}
    model = trained(table, protected=["sex", "age"], favourable="BAD", evaluation=latest, refit=False)
    tested = dataset({name: cells[900:] for name, cells in table.items()})
    found = assess(model.rule_set, tested, None, by="sex", roles=Roles("bad")).fairness
    assert (found.favourable, found.columns[0].best) == ("bad", "f")
    assert found.columns[0] == model.evaluation.fairness.columns[0]
    assert len(assess(model.rule_set, tested, None, by="age", roles=Roles(protected=["age"])).segments) == 4
    assert model.evaluation.refit is None


def test_one_test_says_how_many_of_the_stored_rules_it_tried():
    tried, stored = (trained(people(500), evaluation=ONCE, refit=refit) for refit in (False, True))
    same = {rule.conditions for rule in tried.rule_set.rules} & {rule.conditions for rule in stored.rule_set.rules}
    refit = stored.evaluation.refit
    assert (refit.rules, refit.same) == (len(stored.rule_set.rules), len(same))
    assert f"{refit.same} of their {refit.rules}" in refit.message


def test_groups_widen_the_intervals_of_the_figures_and_of_fairness():
    table = {name: np.repeat(cells, 5) for name, cells in people(300).items()}
    table["customer_id"] = np.repeat([f"C{at:04}" for at in range(300)], 5)
    evaluation = trained(table, protected=["sex"], exclude=["age"], evaluation=ONCE, baselines=True).evaluation
    assert evaluation.design_effects["auc"] == pytest.approx(5, rel=0.1)
    assert [round(group.design_effect) for group in evaluation.fairness.columns[0].groups] == [5, 5]
    assert all(each.auc.high - each.auc.low > 0.13 for each in (evaluation, *evaluation.baselines))


@pytest.mark.parametrize(
    ("cells", "groups"),
    [
        ([0] * 10 + [1] * 90, {"1": 90, "0": 10}),
        (list(range(100)), {"up to 24": 25, "over 24 to 49": 25, "over 49 to 74": 25, "over 74": 25}),
        ([*range(12), *[50] * 87, None], {"up to 11": 12, "over 11": 87, None: 1}),
        (["a"] * 97 + ["Ann", "Bob", None], {"a": 97, "(other values)": 2, None: 1}),
    ],
)
def test_a_column_is_grouped_by_value_or_by_quartile(cells, groups):
    found = grouping(dataset({"x": cells, "y": [1] * 100}), "x")
    assert {value: len(rows) for value, rows in found} == groups


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"protected": ["gender"]}, "protected: .*no column 'gender'"),
        ({"protected": ["risk"]}, "protected: .*target"),
        ({"protected": ["sex"], "include": ["sex"]}, "include: .*protected"),
        ({"protected": ["sex"], "favourable": "fine"}, "favourable: There is no label 'fine'"),
        ({"favourable": "good"}, "favourable: .*protected"),
        ({"protected": ["age"], "features": [{"name": "x", "op": "ratio", "of": ["months", "age"]}]}, "'age'"),
    ],
)
def test_a_request_that_contradicts_protection_is_refused(fields, message):
    with pytest.raises(InputError, match=message):
        plan_training(TrainingRequest(target="risk", **fields), dataset(people(50)).profile)


def flagged_by_groups(evaluation):
    return [sum(own.rows * (1 - own.share.value) for own in column.groups) for column in evaluation.fairness.columns]


@pytest.mark.parametrize("share", [0.1, 0.3])
def test_the_groups_add_up_to_the_confusion_matrix(model, share):
    asked = {"cutoff": {"share": share}}
    models = [trained(people(), protected=["sex", "age"], **asked), derive(model, Derivation(**asked))]
    for evaluation in (each.evaluation for each in models):
        flagged = sum(row[evaluation.labels.index("bad")] for row in evaluation.confusion_matrix)
        assert flagged_by_groups(evaluation) == pytest.approx([flagged, flagged])
    assert models[0].evaluation == models[1].evaluation


def test_rows_without_a_value_are_never_what_others_are_set_against():
    table = people()
    table["sex"] = np.where((table["months"] < 10) & (table["sex"] == "m"), "", table["sex"])
    [column] = trained(table, protected=["sex"]).evaluation.fairness.columns
    groups = {group.value: group for group in column.groups}
    assert groups[None].rows > 30
    assert groups[None].share.value >= groups["m"].share.value
    assert (column.best, groups["m"].ratio.value) == ("m", 1)


def test_a_ratio_that_is_surely_under_four_fifths_is_a_warning_while_it_holds(model):
    model = derive(model, Derivation(cutoff={"probability": 0.3}))
    assert codes(model)["disparate_impact"] == ["sex"]
    assert "disparate_impact" not in codes(derive(model, Derivation(cutoff={"probability": 0.999})))
