from collections import Counter

import pytest
from hypothesis import assume, given, settings

from evorules.monitoring.alarms import drift_warnings
from evorules.monitoring.calls import Calls, count_values
from evorules.monitoring.counts import thresholds
from evorules.monitoring.drift import measure_drift
from evorules.monitoring.reference import Reference
from evorules.scoring.records import RecordScorer
from tests.engine.scoring.strategies import decided_cases


@settings(max_examples=25)
@given(decided_cases())
def test_the_counts_of_any_model_are_those_of_its_answers_and_any_drift_has_words(case):
    rule_set, records = case
    scorer = RecordScorer(rule_set)
    program, records = scorer.program, list(filter(scorer.can_answer, records))
    assume(records)

    def counted(some):
        return count_values(program, [[own] for own in scorer.score(some).values], len(some), thresholds(program, {}))

    predictions, counts = scorer.predict(records)[0], counted(records)
    assert +Counter(counts.predicted) == Counter(each["label"] for each in predictions)
    assert +Counter(counts.bands) == Counter(each["band"] for each in predictions if each["band"])
    assert +Counter(counts.matched) == Counter(rule for each in predictions for rule in each["rules"])
    assert counted(records * 64) == sum([counts] * 63, counts)

    reference = Reference(**dict(counted(records * 64)))
    assert drift_warnings(program, measure_drift(program, reference, counts)) == []
    narrow = measure_drift(program, reference, counted(records[:1] * 500))
    assert all(warning.message for warning in drift_warnings(program, narrow))
    if narrow.mean_score:
        assert narrow.mean_score.now == pytest.approx(predictions[0]["score"], abs=1e-6)


def test_stored_sets_of_keys_become_those_that_all_had():
    assert Calls.model_validate({"calls": 2, "shapes": {"a1 b2": [1, 2], "a1 c3": [3, 4]}}).common_keys == {"a1"}
