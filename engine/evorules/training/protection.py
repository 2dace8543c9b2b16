"""How the folds' rules treat the groups of the protected columns."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from evorules.arrays import Indices
from evorules.decisions.treatment import Treatment
from evorules.evaluation.evidence import Evidence
from evorules.evaluation.fairness import Rated, fairness_of_rows
from evorules.evaluation.grouping import Grouping
from evorules.evaluation.measures import answers_of
from evorules.evaluation.tallies import Tally
from evorules.evaluation.validation import Fold
from evorules.tables.examples import Examples


def with_fairness(
    evidence: Evidence,
    protected: Sequence[Grouping],
    favourable: str | None,
    examples: Examples,
    units: Indices,
    folds: Sequence[Fold],
    treatment: Treatment,
) -> Evidence:
    """Adds the figures, and each group's counts, from which those of any other decision follow."""
    if evidence.evaluation is None:
        return evidence
    predicted = []
    counts: dict[tuple[str, str | None], list[Tally]] = defaultdict(list)
    for at, fold in enumerate(folds):
        rows, test = fold.split.test, examples.take(fold.split.test)
        decisions = treatment.decide(fold.rule_set, test, rows)
        predicted.append(answers_of(fold.rule_set, decisions, test.labels).predicted)
        for groups in protected if evidence.rule_set.scale else ():
            for value, part in groups.take(rows):
                if tally := treatment.tally(fold.rule_set, decisions, test, part):
                    counts[groups.column, value].append(tally.model_copy(update={"fold": at}))
    tested = np.concatenate([fold.split.test for fold in folds])
    weights = None if examples.weights is None else examples.weights[tested]
    rated = Rated(examples.labels, np.concatenate(predicted), examples.y[tested], weights, units[tested])
    positive = evidence.evaluation.positive
    found = fairness_of_rows([groups.take(tested) for groups in protected], rated, favourable, positive)
    tallies = [
        [Tally.pooled(counts[own.column, group.value]) for group in own.groups] for own in found.columns if counts
    ]
    evaluation = evidence.evaluation.model_copy(update={"fairness": found})
    return evidence.model_copy(update={"evaluation": evaluation, "groups": tallies})
