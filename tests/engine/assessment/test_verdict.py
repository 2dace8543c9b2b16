import numpy as np
import pytest

from evorules.assessment.run import assess
from evorules.rules.rule_set import RuleSet
from tests.engine.training.datasets import dataset


def model(column=None, weight=3.0, **fields):
    """Its one rule adds to the log-odds of an event, which start at -4."""
    rules = [{"id": "r1", "label": "1", "weight": weight, "conditions": [{"column": column, "op": ">", "value": 0}]}]
    columns = [{"name": name, "type": "number"} for name in ("sign", "noise")]
    plain = {"policy": "weighted", "target": "event", "labels": ["0", "1"], "base": {"0": 4}, "columns": columns}
    return RuleSet.from_dict({**plain, "rules": rules if column else [], **fields})


def events(rows=4000, seed=0):
    rng = np.random.default_rng(seed)
    sign = rng.random(rows) < 0.1
    event = rng.random(rows) < np.where(sign, 0.1, 0.003)
    return {"sign": sign.astype(int), "noise": rng.integers(2, size=rows), "event": event.astype(int)}


@pytest.fixture(scope="module")
def table():
    return dataset(events())


def against(table, ours, theirs):
    return assess(ours, table, None, theirs).against


def test_never_alerting_does_not_beat_catching_events_at_their_cost(table):
    alerting = model("sign", costs={"1": 50})
    found = against(table, model(), alerting)
    assert found.better > 5 * found.worse > 0
    assert (found.verdict, found.conclusion[:20]) == ("worse", "This model is worse.")
    [costs] = found.costs
    (_, false_alarms), (misses, _) = found.evaluation.confusion_matrix
    assert (costs.whose, costs.against_cost) == ("against", pytest.approx((false_alarms + 50 * misses) / 4000))
    assert costs.difference.low > 0 > found.auc_difference.high
    assert found.auc_difference.value == pytest.approx(0.5 - found.evaluation.auc.mean)
    assert against(table, alerting, model()).verdict == "better"


def test_without_costs_never_alerting_is_not_better_either(table):
    found = against(table, model("sign", weight=3.0), model("sign", weight=5.0))
    assert [each.whose for each in found.costs] == ["equal", "balanced"]
    assert (found.verdict, found.auc_difference.value) == ("mixed", 0)
    assert "the same AUC" in found.conclusion


def test_each_of_two_cutoffs_wins_at_its_own_costs(table):
    found = against(table, model("sign", costs={"1": 50}), model("sign", costs={"1": 2}))
    assert [(each.whose, each.difference.value < 0) for each in found.costs] == [("model", True), ("against", False)]
    assert found.verdict == "mixed"


def test_a_difference_that_is_chance_gives_no_winner(table):
    found = against(table, model("noise", weight=0.5), model())
    assert found.auc_difference.low < 0 < found.auc_difference.high
    assert found.verdict == "unclear"


def test_two_events_that_are_ranked_first_prove_nothing():
    few = dataset({"sign": [1, 1, 0, 0, 0, 0], "noise": [0] * 6, "event": [1, 1, 0, 0, 0, 0]})
    found = against(few, model("sign"), model())
    assert (found.auc_difference.value, found.verdict) == (0.5, "unclear")


def test_rows_that_repeat_a_customer_do_not_narrow_the_intervals(table):
    copies = {name: np.repeat(cells, 4) for name, cells in events().items()}
    customers = np.repeat([f"C{at:05}" for at in range(4000)], 4)
    once, again = (
        assess(model("sign"), rows, None, model()) for rows in (table, dataset({"customer_id": customers, **copies}))
    )
    assert (once.group, again.group) == (None, "customer_id")
    assert dict(again.against.auc_difference) == pytest.approx(dict(once.against.auc_difference), abs=1e-3)
    assert again.evaluation.auc.low == pytest.approx(once.evaluation.auc.low, abs=1e-3)


def test_without_labels_there_is_no_verdict():
    found = against(dataset({**events(100), "event": [""] * 100}), model("sign"), model())
    assert (found.verdict, found.conclusion, found.costs) == (None, None, [])
