"""A table of scores gives what the scorer gives, at any cut-off."""

from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from evorules.decisions.applying import apply_decision
from evorules.decisions.request import Decision
from evorules.errors import InputError
from evorules.evaluation.at_decision import evaluation_at
from evorules.evaluation.evidence import Evidence
from evorules.evaluation.patterns import PatternTable
from evorules.evaluation.report import Evaluation
from evorules.evaluation.score_table import ScoreTable, log_odds_of, threshold_of
from evorules.evaluation.tradeoffs import decision_tables
from evorules.rules.rule_set import RuleSet
from evorules.scoring.lowering import lower
from evorules.scoring.scorer import decide
from evorules.tables.values.columns import NumberColumn, NumberSpec

EVERY_PATTERN = (np.arange(16) >> np.arange(4)[:, None]) % 2 == 1
ROWS = np.repeat(EVERY_PATTERN, np.arange(1, 17), axis=1)
# 0.693 is the logarithm of 2, so these weights and costs make ties.
WEIGHTS = st.sampled_from([0.001, 0.693, 1.386, 0.31])
SCALES = st.sampled_from([None, {"points": 600, "odds": 2, "double": 20}, {"points": 0, "odds": 1, "double": 1}])


def rules_of(votes, labels, positive):
    """Each rule tests a column of its own, so any pattern of them can hold."""
    rules = [
        {"id": f"r{at}", "label": label, "weight": weight, "conditions": [{"column": f"x{at}", "op": ">", "value": 0}]}
        for at, (label, weight) in enumerate(votes)
    ]
    plain = {"policy": "weighted", "target": "y", "columns": [{"name": f"x{at}", "type": "number"} for at in range(4)]}
    return RuleSet.from_dict({**plain, "labels": labels, "positive": positive, "rules": rules})


def table(log_odds, wanted, fold=0):
    return ScoreTable.of_rows(log_odds, wanted, 1, fold=fold).counted()


def shifted_folds(log_odds, shifts):
    return ScoreTable.joined([table(log_odds + shift, log_odds > 0, at) for at, shift in enumerate(shifts)])


class Trained(SimpleNamespace):
    """Training rows with a score each, which the patterns of a few rules could not give."""

    def under(self, *_):
        return self

    def scores(self, _):
        return self.table


def with_training(evidence, log_odds):
    return evidence.model_copy(update={"training": (evidence.rule_set, Trained(table=table(log_odds, log_odds > 0)))})


def rule_sets(labels):
    votes = st.lists(st.tuples(st.sampled_from(labels), WEIGHTS), min_size=4, max_size=4)
    return st.builds(rules_of, votes, st.just(labels), st.sampled_from(labels))


def flags(rule_set, held):
    return decide(lower(rule_set), held).labels == rule_set.labels.index(rule_set.positive)


@given(rule_sets(["a", "b"]) | rule_sets(["a", "b", "c"]), SCALES, st.sampled_from([0.5, 1.0, 2.0, 4.0]))
def test_the_odds_tell_exactly_when_a_cost_flags_a_row(rule_set, scale, cost):
    rule_set = apply_decision(rule_set, Decision(scale=scale if rule_set.scale else None))
    odds = log_odds_of(rule_set, decide(lower(rule_set), EVERY_PATTERN), rule_set.positive).round(9)
    costly = rule_set.replace(costs={rule_set.positive: cost})
    assert np.array_equal(odds > threshold_of(costly), flags(costly, EVERY_PATTERN))


@given(rule_sets(["a", "b"]), SCALES, st.floats(0.001, 1))
def test_a_share_flags_as_many_as_it_can_also_after_rounding_to_a_scale(rule_set, scale, share):
    columns = {f"x{at}": NumberColumn(NumberSpec(name=f"x{at}"), own * 1.0) for at, own in enumerate(ROWS)}
    training = rule_set, PatternTable.of(rule_set, columns, ROWS[0].astype(np.int32))[0]
    leads = decide(lower(apply_decision(rule_set, Decision(scale=scale))), ROWS).leads
    possible = [(leads >= lead).mean() for lead in set(leads)]
    decision, evidence = Decision(scale=scale, cutoff={"share": share}), Evidence(rule_set=rule_set, training=training)
    if min(possible) > share:
        with pytest.raises(InputError, match="least share"):
            apply_decision(rule_set, decision, evidence)
    else:
        flagged = flags(apply_decision(rule_set, decision, evidence), ROWS).mean()
        assert flagged == max(each for each in possible if each <= share)


def test_no_cutoff_splits_a_block_that_the_stored_rules_score_alike():
    stored = np.repeat([-1.0, -3.0], [200, 800])
    by_fold = stored + np.tile([-0.2, -0.1, 0, 0.1, 0.2], 200)
    wanted, rule_set = np.arange(1000) < 100, rules_of([], ["good", "bad"], "bad")
    (only,) = decision_tables(rule_set, table(by_fold, wanted), table(stored, wanted))["cutoffs"]
    assert only.costs == {"good": 1, "bad": 10}
    assert (only.flagged, only.precision, only.recall, only.lift) == pytest.approx((0.2, 0.5, 1, 5))


def test_cutoffs_come_at_small_shares_and_each_catches_something():
    odds, place = -np.sort(np.random.default_rng(0).normal(4, 2, 100_000)), np.arange(100_000)
    wanted = (place > 150) & (place % 20 == 0)  # none among the likeliest 0.1%
    tables = decision_tables(rules_of([], ["good", "bad"], "bad"), table(odds, wanted))
    assert min(row.recall for row in tables["cutoffs"]) > 0
    for budget in (0.01, 0.02, 0.05, 0.1, 0.5):
        assert any(0.7 * budget < row.flagged <= budget for row in tables["cutoffs"])
    assert tables["rare"]
    assert sum(row.rows for row in tables["gains"]) == 100_000


def test_evidence_is_bounded_and_stays_exact_at_round_cutoffs():
    rng, rule_set = np.random.default_rng(0), rules_of([], ["good", "bad"], "bad").replace(costs={"bad": 3.217})
    folds = [table(rng.normal(-2, 2, 20_000).round(3), rng.random(20_000) < 0.2, at) for at in range(5)]
    whole = Evidence(rule_set=rule_set, held_out=ScoreTable.joined(folds))
    kept = Evidence.model_validate(whole.bounded(rule_set).to_dict())
    assert len(kept.held_out.rows) < 8000
    thresholds = np.array(
        [threshold_of(rule_set, {"bad": cost}) for cost in (3.217, 5, 0.37, 1 / 0.15 - 1, 1 / 0.013 - 1)]
    )
    assert np.array_equal(kept.held_out.above(thresholds), whole.held_out.above(thresholds))
    assert kept.held_out.straddles([thresholds[1], threshold_of(rule_set, {"bad": 3.14})]).tolist() == [False, True]


def test_a_fold_that_gives_the_same_rows_other_odds_is_held_to_the_share():
    odds, rule_set = np.linspace(8, -8, 1000), rules_of([], ["good", "bad"], "bad")
    folds = shifted_folds(odds, (-1, 0.02, 1))
    evidence = with_training(Evidence(rule_set=rule_set, held_out=folds, folds_training=folds.quantiles()), odds)
    rule_set = apply_decision(rule_set, Decision(cutoff={"share": 0.02}), evidence)
    for found, flagged in ((evidence, [0, 21, 82]), (evidence.at_the_same_share(rule_set), [20, 21, 20])):
        assert [fold.rows @ fold.flagged(rule_set) for fold in found.held_out.by_fold()] == pytest.approx(
            flagged, abs=1
        )


def test_the_table_has_small_budgets_even_where_the_folds_agree_on_no_cost():
    odds, rule_set = np.linspace(8, -8, 20_000), rules_of([], ["good", "bad"], "bad")
    folds = shifted_folds(odds, (-1, -1))
    measured = Evaluation.model_construct(
        labels=["good", "bad"], baselines=[], by_label=dict.fromkeys(["good", "bad"], SimpleNamespace(rows=1))
    )
    evidence = with_training(Evidence(rule_set=rule_set, held_out=folds, folds_training=folds), odds)
    evidence = evidence.model_copy(update={"evaluation": measured})
    row = next(row for row in evaluation_at(evidence, rule_set).cutoffs if 0.014 < row.flagged <= 0.021)
    chosen = apply_decision(rule_set, Decision(cutoff={"share": row.share}), evidence)
    assert evaluation_at(evidence, chosen, by_share=True).by_label["bad"].sensitivity == pytest.approx(row.recall)
