"""Builds a scorecard rule by rule, then revises it."""

import numpy as np

from evorules.arrays import Floats
from evorules.methods.binning import BinnedTable, Binning
from evorules.methods.method import Method
from evorules.methods.weighted.caution import caution_for
from evorules.methods.weighted.cuts import choose_cuts
from evorules.methods.weighted.params import WeightedParams
from evorules.methods.weighted.prices import chance_gain
from evorules.methods.weighted.scorecard import MANY_LABELS, Scorecard
from evorules.methods.weighted.search import Search
from evorules.methods.weighted.space import search_space
from evorules.methods.weighted.writing import write_rule_set
from evorules.progress import Progress, Step
from evorules.rules.rule_set import RuleSet

# A table of which the rules leave at most this share of the deviance is clean: there, more search pays, while on
# a noisy table it only overfits. The first rules are sought as for a clean table, or none might pay for its length.
_CLEAN = 0.3
_CLEAN_REVISIONS = 3
_FAINT = 0.05
_LENIENCE = 0.8
_TRIALS = 4
_EPSILON = 1e-6


def learn(table: BinnedTable, params: WeightedParams, rng: np.random.Generator, progress: Progress) -> RuleSet:
    weights = np.ones(len(table.y)) if table.examples.weights is None else table.examples.weights
    card = Scorecard.empty(table.y, weights, caution_for(_CLEAN, params))
    if len(table.labels) > 1 and table.columns:
        card = _Builder(table, params, card, rng, progress).build()
    progress(Step(1.0))
    return write_rule_set(table, card, params)


class _Builder:
    def __init__(
        self, table: BinnedTable, params: WeightedParams, card: Scorecard, rng: np.random.Generator, progress: Progress
    ) -> None:
        self._table, self._params, self._card, self._progress = table, params, card, progress
        self._null = card.loss
        self._most = params.max_rules or 5 * len(table.labels)
        self._thorough = len(table.labels) <= MANY_LABELS
        self._trials = _TRIALS if self._thorough else 1
        self._search = Search(table, search_space(table, params, card.row_weights, card.loss), params, rng, self._watch)
        self._hopes = np.full(len(table.labels), np.inf)  # what each label's last search gained
        self._generation = self._rounds = 0

    def build(self) -> Scorecard:
        self._grow(self._most)
        if self._thorough:
            self._revise()
            self._persist()
        self._temper()
        for rule in self._card.rules:
            if rule in self._card.rules:
                self._card = self._search.polish(self._card, rule)
                self._progress(Step(self._done()))
        self._prune()
        self._grow(self._most)
        self._outdo_chance()
        return self._card

    def _persist(self) -> None:
        """On a clean table that the rules do not yet fit, grows and revises again for as long as that pays."""
        for _ in range(_CLEAN_REVISIONS):
            before = self._card
            if self._unexplained() > _CLEAN or len(before.rules) < self._most or before.flawless:
                break
            self._grow(self._most + (self._most + 1) // 2)  # growing past the limit gives pruning a choice
            self._revise()
            if self._card.deviance > 0.9 * before.deviance:
                break

    def _grow(self, most: int) -> None:
        # A new rule can push an old one out, so the number of rules alone does not end the loop.
        for _ in range(2 * most):
            card = self._card
            if len(card.rules) >= most or card.flawless:
                return
            trial = self._extended(card)
            if trial.cost > card.cost - _EPSILON:
                trial = self._extended(card, wide=True)
            if trial.cost > card.cost - _EPSILON:
                return
            self._card = trial

    def _revise(self) -> None:
        """Takes out each rule in turn, and keeps the best that a new search finds if that is better."""
        self._temper()
        self._prune()
        for rule in self._card.rules:
            if rule in self._card.rules:
                self._hopes[rule.label] = np.inf
                trial = self._extended(self._card.dropping(self._card.rules.index(rule)))
                if trial.cost < self._card.cost - _EPSILON and (trial.flawless or not self._card.flawless):
                    self._card = trial
                else:
                    self._card = self._search.polish(self._card, rule)

    def _extended(self, card: Scorecard, *, wide: bool = False) -> Scorecard:
        """With the best new rule. Labels whose last search gained less than it does are passed over."""
        best, slack = card, 1.0 if self._thorough else 0.7
        labels = np.argsort(-self._hopes, kind="stable").tolist()
        for rank, label in enumerate(labels):
            if rank > self._thorough and not wide and card.cost - best.cost >= slack * self._hopes[label]:
                break
            trial = self._search.extend(card, label, self._trials, wide=wide)
            self._hopes[label] = card.cost - trial.cost
            if best is card or (trial is not card and trial.cost < best.cost):
                best = trial
        self._rounds += 1
        is_new = best.rules and best.rules[-1] not in card.rules
        return self._search.polish(best, best.rules[-1]) if is_new and self._thorough else best

    def _prune(self) -> None:
        """Drops the rules that do not pay, and the weakest of those past the limit."""
        while (card := self._card).rules:
            trial = min(map(card.dropping, card.weakest()[: self._trials]), key=lambda rest: rest.cost)
            if trial.cost > card.cost and len(card.rules) <= self._most:
                return
            self._card = trial
            self._progress(Step(self._done()))

    def _outdo_chance(self) -> None:
        """A weak rule is believed beside strong ones, but the rules together must gain more than luck would."""

        def luck(card: Scorecard) -> float:
            return self._params.price * chance_gain(self._table, len(card.rules), card.size)

        def loss_but_for_luck(card: Scorecard) -> float:
            return card.loss + luck(card) * (1 if faint else _LENIENCE)

        card = self._card
        # Where the rules explain little and barely pass, one lucky rule may be carrying the rest: each must pass.
        # Where they explain much, wrongly dropping them loses much, so they get the benefit of the doubt.
        faint = self._null - card.loss < min(_FAINT * self._null, 2 * luck(card))
        while card.rules and (faint or loss_but_for_luck(card) > self._null):
            rest = min(map(card.dropping, card.weakest()[: self._trials]), key=loss_but_for_luck)
            if loss_but_for_luck(card) <= min(self._null, loss_but_for_luck(rest)):
                break
            card = rest
        self._card = card

    def _temper(self) -> None:
        self._card = self._card.with_caution(caution_for(self._unexplained(), self._params))

    def _unexplained(self) -> float:
        return self._card.deviance / self._null

    def _done(self) -> float:
        """A guess that only rises: most fits take about two rounds for each rule that they may have."""
        return self._rounds / (self._rounds + self._most / 2) * min(1, 0.2 + self._rounds / (2.5 * self._most))

    def _watch(self, card: Scorecard, fitness: Floats) -> None:
        """Reports fitness as the share of the deviance that the scorecard with an individual would explain."""
        self._generation += 1
        gains = [gain for gain in fitness.tolist() if gain > -np.inf] or [0.0]
        best, mean = (1 - max(card.cost - gain, 0) / self._null for gain in (max(gains), sum(gains) / len(gains)))
        figures = {"best_fitness": best, "mean_fitness": mean, "rules": len(card.rules)}
        self._progress(Step(self._done(), self._generation, figures))


METHOD = Method[WeightedParams](binning=lambda params: Binning(choose_cuts), learn=learn)
