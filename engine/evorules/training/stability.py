"""Whether a rule is a lasting pattern or an accident of the sample: do the folds find it too?"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from evorules.methods.examples import Examples
from evorules.rules.rule_set import RuleSet
from evorules.scoring.scorer import predict

LIKENESS = 0.7
"""Two rules are alike when the rows that they put on one side agree at least this well (the phi coefficient)."""
_MOST_ROWS = 50_000


def stability(final: RuleSet, folds: Sequence[RuleSet], examples: Examples) -> dict[str, int]:
    """Counts for each rule the folds with a rule for the same label that matches nearly the same rows.

    With two labels and weights, a rule says the same as its negation for the other label, so that counts too.
    """
    if len(examples) > _MOST_ROWS:
        examples = examples.take(np.random.default_rng(0).choice(len(examples), _MOST_ROWS, replace=False))
    ours = _standardised(final, examples)
    mirrors = final.weighted and len(final.labels) == 2
    found = np.zeros(len(final.rules), np.int64)
    for fold in folds:
        phi = ours @ _standardised(fold, examples).T
        same = np.array([a.label == b.label for a in final.rules for b in fold.rules], np.bool_).reshape(phi.shape)
        found += (np.where(same, phi, -phi * mirrors) >= LIKENESS).any(axis=1)
    return dict(zip((rule.id for rule in final.rules), found.tolist(), strict=True))


def _standardised(rule_set: RuleSet, examples: Examples) -> NDArray[np.float32]:
    """Returns each rule's matches, centred and of length 1, so that a product of two is their correlation."""
    rules_alone = rule_set.model_copy(update={"overrides": ()})  # which may test other columns
    matches = predict(rules_alone, examples.by_name, len(examples)).matches.astype(np.float32)
    matches -= matches.mean(axis=1, keepdims=True)
    matches /= np.linalg.norm(matches, axis=1, keepdims=True).clip(1e-9)
    return matches
