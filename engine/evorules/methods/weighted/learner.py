"""Learns a front of rule sets: a vote of resamples takes the noise out of the labels, and sets evolve to follow it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from evorules.arrays import Floats, totals_of
from evorules.methods.binning import BinnedTable
from evorules.methods.method import Front, Method
from evorules.methods.weighted.candidates import Candidate
from evorules.methods.weighted.checklist import as_checklist
from evorules.methods.weighted.front import evolve_front
from evorules.methods.weighted.greedy import Builder
from evorules.methods.weighted.params import WeightedParams
from evorules.methods.weighted.penalties import Prices, null_deviance
from evorules.methods.weighted.prior import with_prior
from evorules.methods.weighted.scorecard import Scorecard, Sheet
from evorules.methods.weighted.search import Search, binning_for
from evorules.methods.weighted.starting import dearer_for_changes, given_candidates
from evorules.methods.weighted.tuning import TUNING, Tuning
from evorules.methods.weighted.voting import Vote, deviance_of, take_vote, voters_prices, with_bases_fitted
from evorules.methods.weighted.writing import write_rule_sets
from evorules.progress import Progress, Step, stage


def learn(
    table: BinnedTable, params: WeightedParams, rng: np.random.Generator, progress: Progress, tuning: Tuning = TUNING
) -> Front:
    population, table = table.examples.weights, _as_sampled(table)
    prices = Prices(table, params, tuning, null_deviance(table.y, table.weights))
    given = given_candidates(prices)
    if len(table.labels) == 1 or not table.columns:
        card = Scorecard.fitted(Sheet.of(table.y, table.weights, given), prices.regularisation(1.0))
        cards, default = {card.size: card}, card.size
    else:
        search, vote = _vote(prices, given, rng, stage(progress, 0, 0.7))
        cards, default = evolve_front(search, prices, vote, rng, stage(progress, 0.7, 1))
        table = search.table
    if population is not None:
        table = replace(table, examples=replace(table.examples, weights=population))
        cards = {size: _for_the_population(card, population) for size, card in cards.items()}
    rule_sets = dict(zip(cards, write_rule_sets(table, list(cards.values()), params), strict=True))
    if (prior := table.examples.given.prior) and len(table.labels) == 2:
        rule_sets = {size: with_prior(own, table.examples, prior) for size, own in rule_sets.items()}
    if params.max_points and len(table.labels) == 2:
        examples = table.examples
        rule_sets = {
            size: as_checklist(own, examples, params.max_points, examples.given.locked)
            for size, own in rule_sets.items()
        }
    progress(Step(1.0))
    return Front(rule_sets, default)


def _as_sampled(table: BinnedTable) -> BinnedTable:
    """Returns the table with each label's weights adding up to its effective number of rows (Kish).

    Rows are often sampled by their label, and weighted to make up for it. That moves only the bases, so the rules are
    learned with the evidence of the rows that there are.
    """
    if (weights := table.examples.weights) is None:
        return table
    scales = np.bincount(table.y, weights) / np.bincount(table.y, weights**2)
    return replace(table, examples=replace(table.examples, weights=weights * scales[table.y]))


def _for_the_population(card: Scorecard, weights: Floats) -> Scorecard:
    """Returns the scorecard with the bases that give each label its share of these weights."""
    sheet, before = Sheet.of(card.sheet.y, weights, card.rules), np.log(card.probabilities.clip(1e-300))
    counts = sheet.design.counts
    shifted = before + np.log(counts.sum(axis=1) / card.sheet.design.counts.sum(axis=1))[:, None]
    moves = with_bases_fitted(shifted, counts.sum(axis=1), totals_of(card.sheet.patterns, weights), 12) - before
    return replace(card, sheet=sheet, terms=np.append(card.bases + moves[:, 0], card.weights))


def _vote(
    prices: Prices, given: Sequence[Candidate], rng: np.random.Generator, progress: Progress
) -> tuple[Search, Vote]:
    """Returns the search with the features that it found, and the vote.

    One thorough voter on all rows takes the place of many where the table has little noise, where rules are given,
    which are to change little, and where the labels are very many.
    """
    table, tuning, voted = prices.table, prices.tuning, None
    if not given and len(table.labels) <= tuning.many_labels:
        search = Search(voters_prices(prices), rng)
        if vote := take_vote(search, rng, stage(progress, 0, 0.5)):
            voted = search, vote
            # Quick voters cannot find the long, exact rules of a game, but they show that there may be some.
            if vote.in_combinations <= tuning.combinations_share and not vote.sure:
                return voted
    search = Search(dearer_for_changes(prices, given), rng)
    card = _thorough(search, given, rng, stage(progress, 0.5, 1))
    if voted:
        # It must win by more than luck would, or else by far: exact rules have many conditions, and little to lose.
        left = deviance_of(voted[1].chances, table.y, table.weights)
        luck = prices.luck(len(card.rules), sum(rule.further_conditions for rule in card.rules))
        if card.deviance > max(left - luck, tuning.thorough_share * left):
            return voted
    return search, Vote.of(card)


def _thorough(search: Search, given: Sequence[Candidate], rng: np.random.Generator, progress: Progress) -> Scorecard:
    """Returns one scorecard of all rows, which grows from the given rules and is revised."""
    prices, labels = search.prices, len(search.table.labels)
    most = prices.params.max_rules or max(prices.tuning.rules_per_label * labels, len(given))
    if labels > prices.tuning.many_labels:
        return _label_by_label(prices, given, most, rng, progress)
    builder = Builder(search, given, range(labels), most, progress)
    # Where given rules fill the limit, one that is out of date must compete with a new one, or it bends the rest.
    builder.grow(max(len(given) + 1 - most, 0) * any(not rule.locked for rule in given), wary=True)
    builder.revise_while_it_pays()
    builder.regularise()
    builder.polish()
    builder.prune()
    builder.grow()
    return builder.card


def _label_by_label(
    prices: Prices, given: Sequence[Candidate], most: int, rng: np.random.Generator, progress: Progress
) -> Scorecard:
    """Seeks each label's rules against all other rows, then fits them together and drops those that do not pay."""
    table, labels = prices.table, len(prices.table.labels)
    tuning = replace(prices.tuning, most_paired_columns=0)  # each label's features would be columns for all others
    rules: list[Candidate] = []
    bases: list[float] = []
    weights: list[float] = []
    explained = 0.0
    for label, name in enumerate(table.labels):
        examples = replace(table.examples, labels=("", name), y=(table.y == label).astype(np.int32))
        own = Prices(replace(table, examples=examples), prices.params, tuning, null_deviance(examples.y, table.weights))
        start = [replace(rule, label=1) for rule in given if rule.label == label]
        report = stage(progress, label / labels, (label + 1) / labels)
        builder = Builder(Search(own, rng), start, [1], max(-(-most // labels) + 1, len(start)), report)
        builder.grow()
        builder.revise()
        card = builder.card
        rules += [replace(rule, label=label) for rule in card.rules]
        bases.append(card.bases[1] - card.bases[0])
        weights += card.weights.tolist()
        explained += 1 - card.deviance / own.deviance
    regularisation = prices.regularisation(1 - explained / labels)
    card = Scorecard.fitted(Sheet.of(table.y, table.weights, rules), regularisation, np.array(bases + weights))
    while weak := _weak_rules(card, most):
        card = card.dropping(*weak)
        progress(Step(1.0))
    return card


def _weak_rules(card: Scorecard, most: int) -> list[int]:
    """Returns the positions of rules to drop: those that gain less than their price, or are past the limit.

    It gives at most one of each label, since two rules that share the same work both look weak.
    """
    earnings = card.earnings()
    order = np.argsort(earnings, kind="stable")[: max(np.count_nonzero(earnings < 0), len(earnings) - most)]
    return list({card.rules[at].label: at for at in order[::-1].tolist() if not card.rules[at].locked}.values())


METHOD = Method[WeightedParams](binning=lambda params: binning_for(TUNING), learn=learn)
