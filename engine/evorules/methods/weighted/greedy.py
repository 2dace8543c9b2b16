"""Forward selection of rules with all weights fitted again at each step, and the revision of what it chose."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice

from evorules.methods.weighted.candidates import Candidate
from evorules.methods.weighted.penalties import Regularisation, null_deviance
from evorules.methods.weighted.scorecard import Scorecard, Sheet
from evorules.methods.weighted.search import Search
from evorules.progress import Progress, Step

_EPSILON = 1e-6


class Builder:
    """Starts from the `given` rules, and seeks at `most` so many in all, for the `labels` at these positions.

    Each step leaves a fitted scorecard in `card`. A `quick` builder tries one rule at each step, and polishes none.
    """

    def __init__(
        self,
        search: Search,
        given: Sequence[Candidate],
        labels: Sequence[int],
        most: int,
        progress: Progress,
        *,
        quick: bool = False,
    ) -> None:
        self.search, self._prices, self._tuning = search, search.prices, search.prices.tuning
        self._most, self._progress, self._quick = most, progress, quick
        self._deviance = null_deviance(search.y, search.weights)
        regularisation = self._prices.regularisation(self._tuning.first_noise)
        self.card = Scorecard.fitted(Sheet.of(search.y, search.weights, given), regularisation)
        self._last_gains = dict.fromkeys(labels, math.inf)
        self._rounds = 0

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
                self.card = card = card.regularised(self._wary_regularisation())
            trial = self._extended(card)
            if trial.cost > card.cost - _EPSILON and not (self._quick and len(card.rules) > 1):
                trial = self._extended(card, wide=True)
            if trial.cost > card.cost - _EPSILON:
                return
            self.card = trial

    def regularise(self) -> None:
        """Sets the L2 penalty and the price of length by the share of the deviance that the rules leave."""
        self.card = self.card.regularised(self._prices.regularisation(self.unexplained))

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
        self.regularise()
        self.prune()
        for rule in self.card.rules:
            if rule in self.card.rules and not rule.locked:
                self._last_gains[rule.label] = math.inf
                trial = self._extended(self.card.dropping(self.card.rules.index(rule)), in_place_of=rule)
                if trial.cost < self.card.cost - _EPSILON and (trial.flawless or not self.card.flawless):
                    self.card = trial
                elif self._is_clean():
                    self.card = self.search.polish(self.card, rule)

    def revise_while_it_pays(self) -> None:
        """Revises the rules once, and then again for as long as that leaves much less of the deviance.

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

    def _extended(self, card: Scorecard, *, wide: bool = False, in_place_of: Candidate | None = None) -> Scorecard:
        """Returns the scorecard with the best new rule, even if that does not pay.

        The rule is polished, unless it is a worse form of the one that it would replace. Labels whose last search
        gained less are passed over: from the third on, or in a revision from the second. The fittest rule of each other
        label gets a trial, and then the runners-up of the label that wins.
        """
        best, always = card, 1 if in_place_of or self._quick else 2
        starts = self._tuning.wide_starts if wide else self._tuning.quick_starts if self._quick else self._tuning.starts
        runners_up: Iterator[Scorecard] = iter(())
        for rank, label in enumerate(sorted(self._last_gains, key=lambda label: -self._last_gains[label])):
            if rank >= always and not wide and card.cost - best.cost >= self._last_gains[label]:
                break
            trials = self.search.trials(card, label, starts)
            trial = next(trials, card)
            self._last_gains[label] = card.cost - trial.cost
            if best is card or (trial is not card and trial.cost < best.cost):
                best, runners_up = trial, trials
        best = min([best, *islice(runners_up, self._finalists() - 1)], key=lambda trial: trial.cost)
        self._rounds += 1
        self._progress(Step(self._done()))
        if self._quick or not best.rules or (new := best.rules[-1]) in card.rules:
            return best
        worse = in_place_of and in_place_of.columns == new.columns and best.cost > self.card.cost - _EPSILON
        return best if worse else self.search.polish(best, new)

    def _wary_regularisation(self) -> Regularisation:
        regularisation, gain = self._prices.regularisation(self._tuning.first_noise), max(self._last_gains.values())
        gain = self._deviance / 4 if gain == math.inf else max(gain, 0)
        return replace(
            regularisation, length_price=regularisation.length_price + self._tuning.first_length_share * gain
        )

    @property
    def unexplained(self) -> float:
        """The share of the deviance that the rules leave."""
        return self.card.deviance / self._deviance

    def _finalists(self) -> int:
        crowded = self.card.probabilities.shape[1] > self._tuning.many_patterns
        return 1 if crowded or self._quick else self._tuning.finalists

    def _is_clean(self) -> bool:
        return self.unexplained <= self._tuning.clean_share

    def _done(self) -> float:
        """Returns a guess at the share that is done, which only rises.

        Most fits take two rounds for each rule allowed.
        """
        return self._rounds / (self._rounds + self._most / 2) * min(1, 0.2 + self._rounds / (2.5 * self._most))
