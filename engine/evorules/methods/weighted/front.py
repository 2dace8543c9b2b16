"""From the vote to the front: the best rule set at each of several sizes, and the choice among them."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from evorules.arrays import totals_of
from evorules.methods.weighted.candidates import Candidate
from evorules.methods.weighted.evolution import Elites, Problem, breed, found_elites
from evorules.methods.weighted.negation import as_it_reads_best
from evorules.methods.weighted.penalties import Prices, Regularisation
from evorules.methods.weighted.pool import least_squares, plainer_forms, sample_rows
from evorules.methods.weighted.scorecard import Scorecard, Sheet
from evorules.methods.weighted.search import Search
from evorules.methods.weighted.voting import Vote, deviance_of
from evorules.progress import Progress, Step, stage

_ROUND_SIZES = (3, 5, 7, 10, 14, 20, 28, 40, 56, 80, 112, 160, 224, 320, 448, 640, 896, 1280)
_FEWEST_ENTRIES, _MOST_ENTRIES = 6, 9


def evolve_front(
    search: Search, prices: Prices, vote: Vote, rng: np.random.Generator, progress: Progress
) -> tuple[dict[int, Scorecard], int]:
    """Returns a scorecard for each of some sizes, and the size that is chosen."""
    rows, weights = sample_rows(search, vote, rng)
    if alone := vote.alone:
        pool = [replace(rule, times=rule.times[rows]) for rule in alone.rules]
    else:
        search.focus(rows)
        pool = plainer_forms(search, vote.rules, weights)
        search.focus(None)
    fitter = _Fitter(search, prices, vote, pool)
    if not pool:
        return {0: fitter.fitted([])}, 0
    price = prices.of_size(prices.deviance - vote.expected_deviance(search.weights))
    problem = least_squares(pool, vote.scores[:, rows], fitter.nudged[:, rows], weights, search, prices, price)
    budget = alone.size if alone else max(math.ceil(prices.tuning.reach * vote.size), _ROUND_SIZES[3])
    elites = _evolved(problem, budget, prices, rng, stage(progress, 0, 0.5))
    if alone:
        elites.members[budget], elites.fitness[budget] = True, np.inf
    default = int((elites.fitness - price * np.arange(budget + 1)).argmax())
    sizes = sorted(_sizes(elites, default), key=lambda size: (abs(size - default), size))
    cards: dict[int, Scorecard] = {}

    def fit_once(size: int) -> None:
        if size not in cards:
            cards[size] = fitter.fitted(np.flatnonzero(elites.members[size]).tolist())

    for at, size in enumerate(sizes):
        progress(Step(0.5 + 0.5 * at / len(sizes)))
        fit_once(size)
    proven = (size for size in sorted(sizes, reverse=True) if size <= default and _is_proven(cards[size], prices))
    chosen = next(proven, _best_within(elites, min(int(prices.unproven_size), default)))
    fit_once(chosen)
    if prices.params.max_size is not None:  # it is fitted last, so that it changes none of the others
        chosen = _best_within(elites, prices.params.max_size)
        fit_once(chosen)
    return dict(sorted(cards.items())), chosen


def _evolved(problem: Problem, budget: int, prices: Prices, rng: np.random.Generator, progress: Progress) -> Elites:
    """Reports fitness as a share of the deviance: that of the fittest set, and the mean of the best at each size."""
    params, pool = prices.params, len(problem.sizes)
    most_rules = min(params.max_rules or pool, pool, budget)
    elites = found_elites(problem, budget, most_rules)
    for generation in range(params.generations + 1):
        if generation and not problem.locked.all():
            breed(problem, elites, params.population, most_rules, rng)
        shares = np.maximum.accumulate(elites.fitness.clip(0, prices.deviance)) / prices.deviance
        rules = int(elites.members[elites.fitness.argmax()].sum())
        figures = {"best_fitness": float(shares[-1]), "mean_fitness": float(shares.mean()), "rules": rules}
        progress(Step((generation + 1) / (params.generations + 1), generation + 1, figures))
    return elites


def _best_within(elites: Elites, size: int) -> int:
    """Returns the size of the fittest set of at most this size, or else of the smallest, which locked rules make."""
    smallest = int(np.argmax(elites.fitness > -np.inf))
    return int(elites.fitness[: max(size, smallest) + 1].argmax())


def _sizes(elites: Elites, default: int) -> set[int]:
    """Returns the default's size and that of the best set within each round size, with more where those are few."""
    every = {_best_within(elites, size) for size in range(1, len(elites.fitness))}
    sizes = {default, *sorted({_best_within(elites, size) for size in _ROUND_SIZES})[-_MOST_ENTRIES:]}
    return sizes.union(sorted(every - sizes, reverse=True)[: max(_FEWEST_ENTRIES - len(sizes), 0)])


class _Fitter:
    """Fits the weights of sets from a pool, by the exact loss on all rows.

    A rule gets its round thresholds in the first set that has it, and keeps them in all others. `nudged` has
    the probabilities that the choice of rules follows: the vote's, moved a little towards the labels.
    """

    def __init__(self, search: Search, prices: Prices, vote: Vote, pool: Sequence[Candidate]) -> None:
        self._search, self._pool = search, pool
        self._sure = {at for at, rule in enumerate(pool) if vote.sure and rule.key in vote.sure}
        self._weights = dict(enumerate(vote.alone.weights.tolist())) if vote.alone else {}
        chances, labels = vote.chances, np.eye(len(vote.scores))[:, search.y]
        self._ready = dict(enumerate(as_it_reads_best(search, rule) for rule in vote.rules)) if vote.alone else {}
        if vote.alone:
            self.nudged, self._on_labels = chances, vote.alone.regularisation
            self._target, self._on_target = labels, self._on_labels
            return
        shares = prices.tuning.choice_share, prices.labels_share
        self.nudged, self._target = (chances + share * (labels - chances) for share in shares)
        unexplained = deviance_of(chances, search.y, search.weights) / prices.deviance
        self._on_labels = prices.regularisation(min(unexplained, 1.0))
        self._on_target = _for_the_vote(self._on_labels, prices.labels_share)

    def fitted(self, members: list[int]) -> Scorecard:
        search, pool = self._search, self._pool
        new = {at: search.candidate(pool[at].label, pool[at].found.genes) for at in members if at not in self._ready}
        new = {at: as_it_reads_best(search, rule) for at, rule in new.items()}
        self._ready |= new
        card, moved = self._fitted(members), False
        for at, rule in new.items():
            if rule in card.rules and not rule.found.steps:
                self._ready[at] = self._rounded(card, rule)
                moved |= not np.array_equal(self._ready[at].times, rule.times)
        for at in self._sure.intersection(new):  # its thresholds were set for too low a weight
            card, moved = self._fitted(members), True
            self._ready[at] = self._rounded(card, self._ready[at])
        if moved or len(card.rules) < len(members):
            return self._fitted(members)
        return replace(card, sheet=replace(card.sheet, rules=tuple(self._ready[at] for at in members)))

    def _rounded(self, card: Scorecard, rule: Candidate) -> Candidate:
        """Returns the rule with its lists checked against the labels, and the roundest thresholds that do as well."""
        if rule not in card.rules:
            return rule
        search = self._search
        residuals = search.exact_residuals(card, card.rules.index(rule))
        rounded = search.candidate(rule.label, rule.found.genes.copy(), residuals)
        return rounded if rounded.speaks_for_its_label(search.y, search.weights) else rule

    def _distinct(self, members: list[int]) -> list[int]:
        """Returns one of any found rules that rounding has made near copies. Given rules all stay."""
        kept: list[int] = []
        for at in members:
            rule, limit = self._ready[at], self._search.prices.tuning.near_copy
            if rule.given or not any(rule.repeats(self._ready[other], limit) for other in kept):
                kept.append(at)
        return kept

    def _fitted(self, members: list[int]) -> Scorecard:
        """Starts from the weights that the rules had in the last set. A set with a sure rule follows the labels."""
        members = self._distinct(members)
        search, rules = self._search, [self._ready[at] for at in members]
        sheet, regularisation = Sheet.of(search.y, search.weights, rules), self._on_labels
        if self._sure.isdisjoint(members):
            sheet, regularisation = sheet.against(self._target), self._on_target
        weights, (times, counts, labels, *_) = np.array([self._weights.get(at, 0.0) for at in members]), sheet.design
        means = weights * np.einsum("rp,p", times, counts.sum(axis=0)) / counts.sum()
        bases = np.log(counts.sum(axis=1)) - totals_of(labels, means, len(counts))
        card = Scorecard.fitted(sheet, regularisation, np.append(bases, weights))
        self._weights |= {members[rules.index(rule)]: own for rule, own in zip(card.rules, card.weights, strict=True)}
        return card


def _for_the_vote(regularisation: Regularisation, labels_share: float) -> Regularisation:
    """Returns the regularisation with its L2 penalty scaled by the labels' share of the target.

    The rest of the target is the vote, which is shrunken already.
    """
    penalty = regularisation.penalty
    l2 = penalty.least_l2 + labels_share * (penalty.l2 - penalty.least_l2)
    return replace(regularisation, penalty=penalty._replace(l2=l2))


def _is_proven(card: Scorecard, prices: Prices) -> bool:
    """Whether the found rules together gain more on the labels than they would on random ones.

    This is the guard against chance. A small table cannot prove even a real effect, so there a few conditions need no
    proof.
    """
    found, sheet = [rule for rule in card.rules if not rule.given], card.sheet
    if sum(rule.size for rule in found) <= prices.unproven_size:
        return True
    gain = prices.deviance - deviance_of(card.probabilities.take(sheet.patterns, axis=1), sheet.y, sheet.row_weights)
    luck = prices.luck(len(found), sum(rule.further_conditions for rule in found))
    # Rules that explain very little may be one lucky rule that carries the rest. Dropping others wrongly loses much.
    return gain > luck * (1 if gain < prices.tuning.faint_share * prices.deviance else prices.tuning.lenience)
