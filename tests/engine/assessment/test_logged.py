"""Counts of logged outcomes give the figures that the rows themselves give."""

from collections import Counter

import numpy as np
import pytest
from sklearn.metrics import precision_score, recall_score, roc_auc_score

from evorules.assessment.logged import LoggedModel
from evorules.assessment.run import assess
from evorules.evaluation.metrics import METRICS
from evorules.monitoring.outcomes import AnswerReader, OutcomeCounts
from evorules.scoring.records import RecordScorer
from evorules.tables.reading import read_dataset
from tests.engine.rules.samples import credit, numbered, when

NAMES = [f"x{at}" for at in range(14)]
COLUMNS = [{"name": name, "type": "number"} for name in NAMES]


def scorecard(weights, **changes):
    rules = numbered(*(("bad", weight, when(name, ">", 0.5)) for name, weight in zip(NAMES, weights, strict=False)))
    return credit(columns=COLUMNS, rules=rules, base={"good": 3.0, "bad": 0.0}, positive="bad", **changes)


WEIGHTS = np.random.default_rng(0).uniform(0.05, 0.7, len(NAMES)).round(3)
TRUE, WEAK = scorecard(WEIGHTS.tolist()), scorecard([0.9, 0.8, 0.7, 1.1])


def decisions(rows):
    rng = np.random.default_rng(1)
    values = rng.integers(0, 2, (rows, len(NAMES)))
    is_bad = rng.random(rows) < 1 / (1 + np.exp(3 - values @ WEIGHTS))
    return [dict(zip(NAMES, row, strict=True)) for row in values.tolist()], is_bad.astype(int).tolist()


def counted(champion, challenger, records, y):
    reader = AnswerReader(champion)
    ours, theirs = (RecordScorer(each).predict(records)[0] for each in (champion, challenger))
    rows = [(outcome, reader.read(own, rival), 1) for outcome, own, rival in zip(y, ours, theirs, strict=True)]
    return rows, ours


def measured(champion, rows, predictions, usual=None):
    counts = OutcomeCounts.total([OutcomeCounts.of(rows)])
    logged = LoggedModel(champion, "bad", usual or Counter(each["label"] for each in predictions), counts)
    return logged, counts


def assert_alike(found, expected):
    for name in METRICS:
        own, wanted = getattr(found, name), getattr(expected, name)
        assert (own is None) == (wanted is None)
        assert own is None or dict(own) == pytest.approx(dict(wanted), abs=1e-5), name


@pytest.mark.parametrize("policy", ["weighted", "majority"])
def test_the_figures_their_intervals_and_the_verdict_are_those_of_an_evaluate_job(policy):
    votes = numbered(
        *((label, None, when(name, ">", 0.5)) for label, name in zip(["bad", "bad", "good"], NAMES[:3], strict=True))
    )
    champion = (
        WEAK if policy == "weighted" else credit(columns=COLUMNS, policy=policy, rules=votes, base=None, default="good")
    )
    records, y = decisions(1500)
    lines = [
        ",".join([*map(str, record.values()), ("good", "bad")[own]]) for record, own in zip(records, y, strict=True)
    ]
    table = read_dataset("\n".join([",".join([*NAMES, "risk"]), *lines]).encode(), "rows.csv")
    expected = assess(TRUE, table, None, against=champion)

    rows, predictions = counted(champion, TRUE, records, y)
    logged, counts = measured(champion, rows, predictions)
    trial = logged.trial(counts, "mdl_1", TRUE)
    found = logged.performance(counts, trial)
    assert found.rows == trial.rows == 1500
    assert_alike(found, expected.against.evaluation)
    assert_alike(trial, expected.evaluation)
    assert [each.rows for each in trial.calibration] == [each.rows for each in expected.evaluation.calibration]
    assert trial.verdict == expected.against.verdict == "better"
    assert dict(trial.auc_difference) == pytest.approx(dict(expected.against.auc_difference), abs=1e-6)
    for own, wanted in zip(trial.costs, expected.against.costs, strict=True):
        assert dict(own.difference) == pytest.approx(dict(wanted.difference))
    flagged = [each["label"] == "bad" for each in predictions]
    assert found.precision.mean == pytest.approx(precision_score(y, flagged))
    assert found.recall.mean == pytest.approx(recall_score(y, flagged))


def test_wider_bins_keep_the_figures_close_and_rows_can_still_be_taken_out_exactly():
    records, y = decisions(30_000)
    rival = scorecard(WEIGHTS[::-1].tolist())
    rows, predictions = counted(TRUE, rival, records, y)
    logged, counts = measured(TRUE, rows, predictions)
    assert counts.shift > 10
    found, risks = logged.performance(counts, None), [each["probabilities"]["bad"] for each in predictions]
    assert found.auc.mean == pytest.approx(roc_auc_score(y, risks), abs=0.001)
    assert found.observed_over_expected.mean == pytest.approx(sum(y) / sum(risks), abs=0.001)

    taken_out = OutcomeCounts.of((outcome, answered, -1) for outcome, answered, _ in rows[100:])
    kept = OutcomeCounts.total([OutcomeCounts(shift=counts.shift), OutcomeCounts.of(rows[:100])])
    assert OutcomeCounts.total([counts, taken_out]).cells.tolist() == kept.cells.tolist()


def test_outcomes_of_the_approved_alone_are_said_to_be_so_and_give_no_precision_or_recall():
    rows, predictions = counted(WEAK, TRUE, *decisions(2000))
    approved = [row for row in rows if row[1].champion == 0]
    logged, counts = measured(WEAK, approved, predictions)
    found = logged.performance(counts, logged.trial(counts, "mdl_1", TRUE))
    assert [warning.code for warning in logged.warnings] == ["selected_rows"]
    assert (found.precision, found.recall, found.challenger.recall) == (None, None, None)
    assert "favours a challenger" in found.challenger.conclusion
    assert measured(WEAK, rows, predictions)[0].warnings == []


@pytest.mark.parametrize("y", [[0], [1], [0, 0, 0], [0, 1]])
def test_a_few_outcomes_of_one_label_or_both_can_be_measured(y):
    rows, predictions = counted(WEAK, TRUE, decisions(len(y))[0], y)
    logged, counts = measured(WEAK, rows, predictions)
    found = logged.performance(counts, logged.trial(counts, "mdl_1", TRUE))
    assert (found.rows, found.auc is None, found.challenger.verdict) == (len(y), len(set(y)) == 1, "unclear")


def test_three_labels_are_measured_by_their_answers():
    rules = numbered(("bad", 2.0, when("x0", ">", 0.5)), ("late", 3.0, when("x1", ">", 0.5)))
    model = credit(columns=COLUMNS, labels=["good", "bad", "late"], rules=rules, base={"good": 1, "bad": 0, "late": 0})
    records = decisions(300)[0]
    y = [2 if record["x1"] else 0 for record in records]
    rows, predictions = counted(model, WEAK, records, y)
    logged, counts = measured(model, rows, predictions)
    found = logged.performance(counts, logged.trial(counts, "mdl_1", WEAK))
    right = np.mean([each["label"] == model.labels[own] for each, own in zip(predictions, y, strict=True)])
    assert (found.accuracy.mean, found.auc, found.challenger) == (pytest.approx(right), None, None)
    assert found.by_label["late"].sensitivity == 1
