"""Given rules as the learner holds them. They are tested on the rows' own values, so the bins do not touch them."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from evorules.methods.examples import Examples
from evorules.methods.weighted.candidates import Candidate
from evorules.methods.weighted.patterns import Times
from evorules.methods.weighted.penalties import Prices
from evorules.methods.weighted.steps import typical_times
from evorules.rules.card.counts import times_counted
from evorules.rules.conditions import size
from evorules.rules.definition import Rule

# What a change must gain: so much deviance, and on a large table so many times what a condition costs the reader.
# `python -m benchmarks.retraining --shuffle 1` measures another choice, on a shuffle that is not reported on.
CHANGE_PRICE = 1.0
CHANGE_FLOORS = 1.0
# How much dearer a new condition is beside a whole model, which is taken to be one of so many rules or more.
ADDITION_PRICE, WHOLE_MODEL = 1.0, 8


def given_candidates(prices: Prices) -> list[Candidate]:
    """Returns the given rules whose label has rows. Their price is below 0, so a change must gain that much more."""
    table, given = prices.table, prices.table.examples.given
    price = -(CHANGE_PRICE * prices.for_chance + CHANGE_FLOORS * prices.floor)
    features = {feature.name for feature in given.features}

    whole, params = sum(size(rule.conditions, features) for rule in given.rules), prices.params
    has_room = (params.max_rules or math.inf) >= len(given.rules) and (params.max_size or math.inf) >= whole

    def candidate(rule: Rule) -> Candidate:
        label, times = table.labels.index(rule.label), _times(rule, table.examples)
        length, locked = (
            size(rule.conditions, features),
            rule.id in given.locked or (has_room and rule.id in given.prior),
        )
        return Candidate(label, rule, times, length, price, 0, typical_times(times), rule.steps, locked=locked)

    return [candidate(rule) for rule in given.rules if rule.label in table.labels]


def dearer_for_changes(prices: Prices, given: Sequence[Candidate]) -> Prices:
    """Returns the prices of new rules. Beside a whole model, those that barely pay are luck that its vote left out."""
    factor = 1 + ADDITION_PRICE * min(len(given) / WHOLE_MODEL, 1) ** 2
    return replace(prices, params=prices.params.model_copy(update={"price": prices.params.price * factor}))


def _times(rule: Rule, examples: Examples) -> Times:
    """Returns how often a rule counts for each row. If that is alike for all, it tells nothing, and all get 0."""
    columns = {column.spec.name: column for column in examples.columns}
    times = times_counted(rule.conditions, columns, fills={}).astype(np.uint8)
    return times if times.min() < times.max() else np.zeros_like(times)
