"""What training looked like, kept with a model so that drift can be measured after the dataset is gone."""

import numpy as np

from evorules.evaluation.report import Record
from evorules.rules.rule_set import RuleSet
from evorules.scoring.scorer import Decisions
from evorules.tables.examples import Examples


class Reference(Record):
    """Counts of training rows, without weights, as the rows that they are compared with have none."""

    rows: int
    positive: str | None
    matched: dict[str, int]  # by rule id
    predicted: dict[str, int]  # by label
    actual: dict[str, int]  # by label


def reference_of(rule_set: RuleSet, decisions: Decisions, examples: Examples, positive: str | None) -> Reference:
    labels = rule_set.labels
    return Reference(
        rows=len(examples),
        positive=positive,
        matched=dict(zip((rule.id for rule in rule_set.rules), decisions.matches.sum(axis=1).tolist(), strict=True)),
        predicted=dict(zip(labels, np.bincount(decisions.labels, minlength=len(labels)).tolist(), strict=True)),
        actual=dict(
            zip(examples.labels, np.bincount(examples.y, minlength=len(examples.labels)).tolist(), strict=True)
        ),
    )
