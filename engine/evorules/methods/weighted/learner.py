"""Builds a scorecard rule by rule, then revises it."""

import numpy as np

from evorules.arrays import Floats
from evorules.methods.method import Method
from evorules.methods.weighted.cuts import choose_cuts
from evorules.methods.weighted.knobs import K
from evorules.methods.weighted.params import WeightedParams
from evorules.methods.weighted.scorecard import Scorecard, Targets
from evorules.methods.weighted.search import Search
from evorules.methods.weighted.space import search_space
from evorules.methods.weighted.writing import write_rule_set
from evorules.progress import Progress, Step
from evorules.rules.rule_set import RuleSet
from evorules.tables.binning import BinnedTable, Binning


def learn(table: BinnedTable, params: WeightedParams, rng: np.random.Generator, progress: Progress) -> RuleSet:
    labels = len(table.labels)
    card = Scorecard.empty(Targets(table.y, _row_weights(table), labels, params.l2))
    if labels == 1 or not table.columns:
        return write_rule_set(table, card, params)
    most = params.max_rules or 5 * labels
    search = Search(table, search_space(table, params, card.loss), params, rng)
    hopes = np.full(labels, np.inf)

    def grown(card, wide=False, first=None):
        best = None
        if first is not None:
            hopes[first] = np.inf
        for rank, label in enumerate(np.argsort(-hopes, kind="stable").tolist()):
            if not wide and rank >= K.get("minlabels", 2) and card.cost - best.cost >= min(hopes[label], np.inf if rank < K.get("maxlabels", 100) else -np.inf):
                break
            trial = search.extend(card, label, wide=wide)
            hopes[label] = card.cost - trial.cost
            if best is None or trial.cost < best.cost:
                best = trial
        progress(Step(0.5))
        if best.rules and best.rules[-1] not in card.rules and K["polish"]:
            best = search.polish(best, len(best.rules) - 1)
        return best

    def sweep(card):
        for rule in card.rules:
            if rule in card.rules:
                card = search.polish(card, card.rules.index(rule))
        return card

    def prune(card, most):
        while card.rules:
            best = min((card.dropping(at) for at in range(len(card.rules))), key=lambda c: c.cost)
            if best.cost > card.cost and len(card.rules) <= most:
                break
            card = best
        return card

    def grow(card, most):
        for _ in range(2 * most):
            if len(card.rules) >= most or card.flawless:
                break
            trial = grown(card)
            need = lambda t: (K["gate"] - 1) * t.rules[-1].price if t.rules and not card.rules else 0
            if trial.cost > card.cost - need(trial) - 1e-6 and K["wide"]:
                trial = grown(card, wide=True)
                if trial.rules and trial.cost > card.cost - (K["gate"] - 1) * trial.rules[-1].price:
                    break
            if trial.cost > card.cost - need(trial) - 1e-6:
                break
            card = trial
        return card

    card = grow(card, int(most * (1 + K["extra"])))
    if K["extra"]:
        card = sweep(card)
    card = prune(card, most)
    for _ in range(K["replace"]):
        if len(card.rules) < most and K.get("onlyfull"):
            break
        for rule in card.rules:
            if rule in card.rules:
                at = card.rules.index(rule)
                if K.get("prepolish", 1):
                    before = card
                    card = search.polish(card, at)
                    at = at if card is before else len(card.rules) - 1
                trial = grown(card.dropping(at), first=rule.label)
                if trial.cost < card.cost - K.get("margin", 0):
                    card = trial
    for _ in range(K["sweeps"]):
        card = prune(sweep(card), most)
    if K.get("regrow"):
        card = grow(card, most)
    return write_rule_set(table, card, params)


def _row_weights(table: BinnedTable) -> Floats:
    """Scaled to Kish's effective number of rows, so that uneven weights do not pass for more evidence."""
    weights = table.examples.weights
    if weights is None:
        return np.ones(len(table.y))
    weights = weights / weights.max()
    return weights * (weights.sum() / np.square(weights).sum())


METHOD = Method[WeightedParams](binning=lambda params: Binning(choose_cuts), learn=learn)
