import numpy as np
import pytest
from scipy import stats

from evorules.monitoring import bins, chance
from evorules.monitoring.alarms import drift_warnings, reference_warnings
from evorules.monitoring.counts import count, thresholds
from evorules.monitoring.drift import measure_drift
from evorules.monitoring.histograms import Histogram
from evorules.monitoring.inheritance import inherited
from evorules.monitoring.reference import Reference, reference_of
from evorules.remedies import Remedy
from evorules.scoring.lowering import lower
from evorules.scoring.scorer import predict
from evorules.tables.values.columns import UNLISTED, DateColumn, DateSpec, NumberColumn, NumberSpec
from tests.engine.monitoring.samples import applicants, outcomes, reference_for
from tests.engine.rules.samples import credit, loans, loans_json, numbered, when

MODEL = loans()
REFERENCE = reference_for(MODEL)


def compared(columns, y=None, model=MODEL, reference=REFERENCE, rows=1000):
    """The drift, and its warnings' messages by code and column."""
    program = lower(model)
    drift = measure_drift(program, reference, count(program, columns, rows, thresholds(program, reference.edges), y))
    return drift, {(warning.code, warning.column): warning.message for warning in drift_warnings(program, drift)}


def test_the_statistics_agree_with_scipy_and_the_textbook():
    then, now = [30, 50, 70, 40, 10], [10, 30, 50, 60, 20]
    exact = stats.chi2_contingency([then, now], lambda_="log-likelihood").pvalue
    assert chance.of_any_change(then, now) == pytest.approx(exact, rel=0.5)
    ranks = stats.mannwhitneyu(*(np.repeat(range(5), own) for own in (then, now)), use_continuity=False)
    assert chance.of_a_shift(then, now) == pytest.approx(ranks.pvalue)
    assert chance.psi([50, 50], [75, 25]) == pytest.approx(0.25 * np.log(1.5) + 0.25 * np.log(2))


def test_bins_are_named_by_their_ends_and_a_common_value_by_itself():
    column = NumberColumn(NumberSpec(name="x"), np.array([*[-3.0] * 9, *[0.0] * 50, *np.linspace(1, 21, 21), np.nan]))
    found = Histogram.of(column, [-5e-324, 0, 10])
    texts = [pair.text for pair in bins.of_column(found, found).bins]
    assert texts == ["below 0", "0", "0 to 10", "above 10", "missing"]


def test_fresh_rows_seldom_warn():
    def warns(rows, seed):
        columns, reference = applicants(rows, seed), reference_for(MODEL, seed=seed + 1000)
        return bool(compared(columns, outcomes(columns, seed), MODEL, reference, rows)[1])

    assert sum(warns(rows, seed) for seed, rows in enumerate([1, 5, 50, 500, 5000] * 30)) < 3


def test_a_broken_column_is_named_with_what_it_did_to_the_score():
    columns = applicants(1000, 1, income=lambda values: np.where(np.arange(1000) < 960, np.nan, 3000.0))
    drift, said = compared(columns)
    assert set(said) == {("drift", "income"), ("drift", None)}  # and not the feature, whose input moved
    assert "'income' is now missing in 96% of the rows (10% in training)" in said["drift", "income"]
    assert "rise is rule 'r1', because 'income' is now missing" in said["drift", None]
    assert "the band 'decline' fell" in said["drift", None]
    assert {name for name, spread in drift.columns.items() if spread.drifted} == {"income", "amount / income"}
    assert drift.score.drifted

    decisions = predict(MODEL, columns, 1000)
    assert drift.mean_score.now == pytest.approx(np.mean([decisions.score(row) for row in range(1000)]))
    assert sum(rule.score_change for rule in drift.rules.values()) == pytest.approx(drift.mean_score.change)
    wrong = 1 - decisions.shares[np.arange(1000), decisions.labels]
    assert drift.expected_error.now == pytest.approx(wrong.mean(), abs=1e-6)


@pytest.mark.parametrize(
    ("column", "change", "told"),
    [
        ("age", lambda values: values + 6, "is now above"),
        ("purpose", lambda codes: np.where(codes == 1, codes, 2).astype(np.int32), "is now tv in 8"),
        ("purpose", lambda codes: np.where(codes == 2, UNLISTED, codes).astype(np.int32), "is now rare or unseen in"),
    ],
)
def test_of_a_rules_columns_the_one_that_moved_is_named(column, change, told):
    drift, said = compared(applicants(1000, 2, **{column: change}))
    assert {name for _, name in said} - {None} == {column}
    assert told in said["drift", column]
    assert (drift.rules["r1"].column, drift.rules["r2"].column) == (None, column)


def test_a_feature_is_named_when_only_the_link_between_its_inputs_moved():
    drift, said = compared(applicants(1000, 3, amount=np.sort, income=np.sort))
    assert {name for _, name in said} - {None} == {"amount / income"}
    assert drift.rules["r1"].column == "amount / income"


def test_a_date_may_move_on_but_not_go_missing():
    spec, feature = DateSpec(name="at"), {"name": "hour(at)", "op": "hour", "of": ["at"]}
    rules = numbered(("bad", 1.0, when("hour(at)", "<=", 5)))
    model = credit(format=2, columns=[spec.model_dump()], features=[feature], rules=rules)
    seconds = np.random.default_rng(0).integers(0, 86_400 * 30, 1000).astype(float)
    reference = reference_of(model, {"at": DateColumn(spec, seconds)}, np.full(1000, -1), [], None)

    def named(values):
        return {name for _, name in compared({"at": DateColumn(spec, values)}, None, model, reference)[1]} - {None}

    assert named(seconds + 86_400 * 400) == set()
    assert named(np.where(seconds % 2, np.nan, seconds)) == {"at"}
    assert named(seconds % 40_000) == {"hour(at)"}


def test_a_rule_whose_precision_fell_has_decayed():
    columns = applicants(1000, 4)
    drift, said = compared(columns, outcomes(columns) * (np.arange(1000) % 4 == 0))
    assert "lead one to expect" in said["rule_decayed", None]
    assert {rule for rule, shift in drift.precision.items() if shift.drifted} == {"r1"}
    assert not any(spread.drifted for spread in drift.columns.values())


def test_what_a_reference_lacks_is_said_and_the_rest_is_used():
    def lacking(model, reference):
        return {each.code: each.fact for each in reference_warnings(lower(model), reference, Remedy("To", "option"))}

    assert lacking(MODEL, REFERENCE) == {}
    assert set(lacking(MODEL, None)) == {"no_reference"}
    first = Reference(**REFERENCE.model_dump(include={"rows", "matched", "further_steps", "predicted", "actual"}))
    assert "the columns 'age', 'amount'" in lacking(MODEL, first)["partial_reference"]
    drift, said = compared(applicants(1000, 5, age=lambda values: values + 20), reference=first)
    assert (drift.columns, drift.score, set(said)) == ({}, None, {("drift", None)})
    assert drift.rules["r2"].score_change > 0

    large, older = loans_json()["rules"]
    edit = loans(rules=[large, older | {"conditions": [when("age", ">", 44.5)]}])
    kept = inherited(REFERENCE, MODEL, edit)
    assert "the rule 'r2'" in lacking(edit, kept)["partial_reference"]
    drift, said = compared(applicants(1000, 5, age=lambda values: values + 20), None, edit, kept)
    assert (set(drift.rules), drift.mean_score) == ({"r1"}, None)
    assert ("drift", "age") in said


def one_rule(values):
    """A model that flags numbers above 50, with these as its reference."""
    model = credit(columns=[{"name": "x", "type": "number"}], rules=numbered(("bad", 9.0, when("x", ">", 50))))
    return model, reference_of(model, as_x(values), np.full(len(values), -1), [], None)


def as_x(values):
    return {"x": NumberColumn(NumberSpec(name="x"), values)}


@pytest.mark.parametrize(("alerts", "warns"), [(0, True), (50, True), (200, True), (90, False)])
def test_a_rare_alert_that_halves_or_doubles_is_drift(alerts, warns):
    trained_on, now = (60.0 * (np.arange(50_000) < own) for own in (100, alerts))
    assert bool(compared(as_x(now), None, *one_rule(trained_on), 50_000)[1]) == warns


@pytest.mark.parametrize("zeros", [0.9, 0.99])
def test_a_column_of_mostly_zeros_drifts_when_its_other_values_do(zeros):
    rng = np.random.default_rng(0)
    then, now = (rng.uniform(0.01, 0.4, 5000) * (rng.random(5000) > zeros) for _ in range(2))
    assert not compared(as_x(now), None, *one_rule(then), 5000)[1]
    assert ("drift", "x") in compared(as_x(100 * now), None, *one_rule(then), 5000)[1]
