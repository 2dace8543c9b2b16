"""The steps by which a scorecard is built. Each leaves a fitted one in `card`."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice

import numpy as np

from evorules.arrays import Floats
from evorules.methods.weighted.candidates import Candidate
from evorules.methods.weighted.prices import Prices, Restraint
from evorules.methods.weighted.scorecard import Scorecard, Sheet
from evorules.methods.weighted.search import Search
from evorules.methods.weighted.turning import turned
from evorules.progress import Progress, Step

_EPSILON = 1e-6


class Builder:
    """Starts from the `given` rules, and seeks at `most` so many in all, for the `labels` at these positions."""

    def __init__(
        self,
        prices: Prices,
        given: Sequence[Candidate],
        labels: Sequence[int],
        most: int,
        rng: np.random.Generator,
        progress: Progress,
    ) -> None:
        self._prices, self._tuning, self._most, self._progress = prices, prices.tuning, most, progress
        table = prices.table
        restraint = prices.restraint(self._tuning.first_noise)
        self.card = Scorecard.fitted(Sheet.of(table.y, table.weights, given), restraint)
        self.search = Search(prices, rng, self._watch)
        self._last_gains = dict.fromkeys(labels, math.inf)
        self._generation = self._rounds = 0

    def grow(self, spare: int = 0, *, wary: bool = False) -> None:
        """Adds rules for as long as they pay, and up to `spare` past the limit.

        While there is much left to explain, nearly any further condition gains, by taking a part of its own column's
        effect. So a `wary` growth asks of it a share of what the last rule gained.
        """
        most = self._most + spare
        # A new rule can push an old one out, so the number of rules alone does not end the loop.
        for _ in range(2 * most):
            card = self.card
            if len(card.rules) >= most or card.flawless:
                return
            if wary:
                self.card = card = card.restrained(self._wary_restraint())
            trial = self._extended(card)
            if trial.cost > card.cost - _EPSILON:
                trial = self._extended(card, wide=True)
            if trial.cost > card.cost - _EPSILON:
                return
            self.card = trial

    def restrain(self) -> None:
        """Sets the L2 penalty and the price of length by the share of the deviance that the rules leave."""
        self.card = self.card.restrained(self._prices.restraint(self._unexplained()))

    def prune(self) -> None:
        """Drops the rules that do not pay, and the weakest of those past the limit."""
        while weakest := self.card.weakest()[: self._finalists()]:
            trial = min(map(self.card.dropping, weakest), key=lambda rest: rest.cost)
            if trial.cost > self.card.cost and len(self.card.rules) <= self._most:
                return
            self.card = trial
            self._progress(Step(self._done()))

    def revise(self) -> None:
        """Takes out each rule in turn, and keeps the best that a new search finds if that is better."""
        self.restrain()
        self.prune()
        for rule in self.card.rules:
            if rule in self.card.rules and not rule.locked:
                self._last_gains[rule.label] = math.inf
                trial = self._extended(self.card.dropping(self.card.rules.index(rule)), in_place_of=rule)
                if trial.cost < self.card.cost - _EPSILON and (trial.flawless or not self.card.flawless):
                    self.card = trial
                elif self._is_clean():
                    self.card = self.search.polish(self.card, rule)

    def merge(self) -> None:
        """Takes out all rules on one number column at once, since one stepped rule may do the work of several.

        Steps on a feature may also do the work of the rules on its inputs.
        """
        for column, replaced in self.search.merges():
            positions = [at for at, rule in enumerate(self.card.rules) if rule.sole_column in replaced]
            if len(positions) > 1:
                rest = self.card.dropping(*positions)
                strongest = max(positions, key=lambda at: self.card.weights[at] * self.card.rules[at].most_times)
                trials = self.search.stepped_trials(rest, self.card.rules[strongest].label, column)
                best = min(trials, key=lambda trial: trial.cost, default=self.card)
                if best.cost < self.card.cost + self._tuning.merge_share * max(rest.cost - self.card.cost, 0):
                    self.card = best

    def revise_while_it_pays(self) -> None:
        """Once, and then again for as long as that leaves much less of the deviance.

        A clean table that the rules do not yet fit gets a second revision in any case.
        """
        for turn in range(self._tuning.most_revisions):
            before = self.card.deviance
            if turn:
                self.grow((self._most + 1) // 2)  # which gives pruning a choice
            self.revise()
            crowded = not turn and self._is_clean() and len(self.card.rules) >= self._most
            if self.card.flawless or not (crowded or self.card.deviance < self._tuning.revision_progress * before):
                break

    def polish(self) -> None:
        for rule in self.card.rules:
            if rule in self.card.rules:
                self.card = self.search.polish(self.card, rule)
                self._progress(Step(self._done()))

    def drop_asides(self) -> None:
        """A rule that adds next to nothing to the strongest one stays only if luck alone could hardly have given it."""
        while found := [at for at, rule in enumerate(self.card.rules) if not rule.given]:
            worth = self.card.worth()
            rest = self.card.dropping(min(found, key=lambda at: worth[at]))
            least = min(self._tuning.aside_share * worth.max(), self._prices.luck(1, 0))
            if rest.loss - self.card.loss >= least or (self.card.flawless and not rest.flawless):
                return
            self.card = rest

    def outdo_chance(self) -> None:
        """A weak rule is believed beside others, but together the rules must gain more than luck would.

        A small table cannot prove even a real effect, so there a few conditions stay, with their weights held back.
        """
        card, null, tuning = self.card, self._prices.deviance, self._tuning
        faint = null - card.loss < min(tuning.faint_share * null, 2 * self._luck(card))

        def loss_but_for_luck(card: Scorecard) -> float:
            return card.loss + self._luck(card) * (1 if faint else tuning.lenience)

        unproven = tuning.unproven_conditions / math.sqrt(null) / self._prices.params.price
        while card.size > unproven and (faint or loss_but_for_luck(card) > null):
            rest = min(map(card.dropping, card.weakest()[: self._finalists()]), key=loss_but_for_luck, default=card)
            if rest is card or loss_but_for_luck(card) <= min(null, loss_but_for_luck(rest)):
                break
            card = rest
        if loss_but_for_luck(card) > null:
            penalty = card.restraint.penalty
            l2 = max(penalty.l2, tuning.unproven_shrinkage * self._prices.params.shrinkage * null)
            card = card.restrained(replace(card.restraint, penalty=penalty._replace(l2=l2)))
        self.card = card

    def turn(self) -> None:
        """With two labels, a rule of one condition says the same as its opposite. Keeps the one that reads better."""
        for rule in self.card.rules:
            if rule in self.card.rules and len(self._last_gains) == 2:
                position, card = self.card.rules.index(rule), self.card
                trials = [card.exchanging(position, other) for other in turned(self.search, rule, self._tuning)]
                best = min(filter(None, trials), key=lambda trial: trial.cost, default=card)
                # Missing values pass neither form for free, so the opposite may cost as much more as letting them.
                self.card = (
                    best if best.cost <= card.cost + self._prices.of_missing + self._tuning.digit_price else card
                )

    def discount(self) -> None:
        """A rule that was picked for its gain owes some of that to luck: the nearer to its price, the more."""
        self.card = self.card.discounted(self._tuning.luck_share, self._tuning.most_discount)

    def _extended(self, card: Scorecard, *, wide: bool = False, in_place_of: Candidate | None = None) -> Scorecard:
        """With the best new rule, even if that does not pay. It is polished, unless it is a worse form of an old one.

        Labels whose last search gained less are passed over: from the third on, or in a revision from the second.
        The fittest rule of each other label gets a trial, and then the runners-up of the label that wins.
        """
        best, always = card, 1 if in_place_of else 2
        runners_up: Iterator[Scorecard] = iter(())
        for rank, label in enumerate(sorted(self._last_gains, key=lambda label: -self._last_gains[label])):
            if rank >= always and not wide and card.cost - best.cost >= self._last_gains[label]:
                break
            trials = self.search.trials(card, label, wide=wide)
            trial = next(trials, card)
            self._last_gains[label] = card.cost - trial.cost
            if best is card or (trial is not card and trial.cost < best.cost):
                best, runners_up = trial, trials
        best = min([best, *islice(runners_up, self._finalists() - 1)], key=lambda trial: trial.cost)
        self._rounds += 1
        if not best.rules or (new := best.rules[-1]) in card.rules:
            return best
        worse = in_place_of and in_place_of.columns == new.columns and best.cost > self.card.cost - _EPSILON
        return best if worse else self.search.polish(best, new)

    def _wary_restraint(self) -> Restraint:
        restraint, gain = self._prices.restraint(self._tuning.first_noise), max(self._last_gains.values())
        gain = self._prices.deviance / 4 if gain == math.inf else max(gain, 0)
        return replace(restraint, length_price=restraint.length_price + self._tuning.first_length_share * gain)

    def _luck(self, card: Scorecard) -> float:
        """Rules that were given in advance were not picked by luck."""
        found = [rule for rule in card.rules if not rule.given]
        return self._prices.luck(len(found), sum(rule.further_conditions for rule in found)) if found else 0.0

    def _unexplained(self) -> float:
        return self.card.deviance / self._prices.deviance

    def _finalists(self) -> int:
        crowded = self.card.probabilities.shape[1] > self._tuning.many_patterns
        return 1 if crowded else self._tuning.finalists

    def _is_clean(self) -> bool:
        return self._unexplained() <= self._tuning.clean_share

    def _done(self) -> float:
        """A guess that only rises: most fits take about two rounds for each rule that they may have."""
        return self._rounds / (self._rounds + self._most / 2) * min(1, 0.2 + self._rounds / (2.5 * self._most))

    def _watch(self, card: Scorecard, fitness: Floats) -> None:
        """Reports fitness as the share of the deviance that the scorecard with an individual would explain."""
        self._generation += 1
        gains, null = [gain for gain in fitness.tolist() if gain > -np.inf] or [0.0], self._prices.deviance
        best, mean = (1 - max(card.cost - gain, 0) / null for gain in (max(gains), sum(gains) / len(gains)))
        figures = {"best_fitness": best, "mean_fitness": mean, "rules": len(card.rules)}
        self._progress(Step(self._done(), self._generation, figures))
