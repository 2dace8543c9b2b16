"""Bagging: quick rule sets are fitted on subsamples of the rows, and their mean log-odds is the vote."""

from collections import Counter
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import entr, softmax

from evorules.arrays import Codes, Flags, Floats, Indices, totals_of
from evorules.methods.binning import BinnedTable
from evorules.methods.weighted.candidates import Candidate
from evorules.methods.weighted.greedy import Builder
from evorules.methods.weighted.penalties import Prices, null_deviance
from evorules.methods.weighted.scorecard import Scorecard
from evorules.methods.weighted.search import Search
from evorules.methods.weighted.tuning import Tuning
from evorules.progress import Progress, stage

_VOTERS_FOR_FEATURES = 2
"""A feature that is found later could hardly be used by most voters."""
_ROWS_FOR_SLOPE = 8000
_SLOPES = 0.7, 3.0


@dataclass(frozen=True, eq=False)
class Vote:
    """`scores` are labels by rows. `rules` are the voters' own, each once, and `size` is that of a typical voter."""

    scores: Floats
    rules: list[Candidate]
    size: float
    in_combinations: float = 0.0
    """The share of what the voters' rules are worth that is in rules on several columns."""
    sure: frozenset[Hashable] = frozenset()
    """The keys of the combinations that are right far more often than the vote says."""
    alone: Scorecard | None = None
    """The only voter, if there is just one."""

    @cached_property
    def chances(self) -> Floats:
        return np.asarray(softmax(self.scores, axis=0))

    def expected_deviance(self, weights: Floats) -> float:
        """Returns what the deviance would be if the vote's probabilities were right."""
        return 2 * float((entr(self.chances) * weights).sum())

    @classmethod
    def of(cls, card: Scorecard) -> "Vote":
        """Returns the vote of one scorecard of all rows."""
        scores = np.log(card.probabilities.clip(1e-12)).take(card.sheet.patterns, axis=1)
        return cls(scores, list(card.rules), card.size, alone=card)


def voters_prices(prices: Prices) -> Prices:
    """Returns the lower prices and stronger shrinkage with which each voter is fitted.

    A voter sees fewer rows, and may keep a doubtful rule, since the vote averages it away.
    """
    table, params, tuning = prices.table, prices.params, prices.tuning
    rows = next(_subsamples(prices, np.random.default_rng(0)))
    own = replace(prices, discount=tuning.voters_price, deviance=null_deviance(table.y[rows], table.weights[rows]))
    shrinkage = params.shrinkage * tuning.voters_shrinkage * own.smallness(0.25)
    return replace(own, params=params.model_copy(update={"price": params.price * own.discount, "shrinkage": shrinkage}))


def take_vote(search: Search, rng: np.random.Generator, progress: Progress) -> Vote | None:
    """Returns None as soon as a voter leaves so little unexplained that there is no noise to take out."""
    table, tuning, labels = search.table, search.prices.tuning, range(len(search.table.labels))
    scores, unseen_scores = np.zeros((2, len(labels), len(table.y)))
    cards: list[Scorecard] = []
    unseen_by = np.zeros(len(table.y))
    in_all_rows: dict[Hashable, Candidate] = {}
    # The plainest features show best in all rows.
    search.seek_features(Builder(search, (), labels, 0, progress).card)
    for at, rows in enumerate(_subsamples(search.prices, rng)):
        if at < _VOTERS_FOR_FEATURES:
            search.seek_features_anew()
        voter = _voter(search, rows, stage(progress, at / tuning.voters, (at + 1) / tuning.voters))
        cards.append(voter.card)
        own, unseen = _scores(search, voter.card, in_all_rows), np.bincount(rows, minlength=len(table.y)) == 0
        if voter.unexplained <= 2 * tuning.clean_share and _unexplained(own, table, unseen) <= tuning.sure_share:
            return None
        scores += own
        unseen_scores += own * unseen
        unseen_by += unseen
    slope = _slope(unseen_scores / unseen_by.clip(min=1), table, unseen_by > 0, tuning.slope_prior)
    scores = with_bases_fitted(slope * scores / tuning.voters, totals_of(table.y, table.weights), table.weights)
    chances, combinations = softmax(scores, axis=0), [rule for rule in in_all_rows.values() if len(rule.columns) > 1]
    sure = frozenset(rule.key for rule in combinations if _is_sure(rule, chances, table, tuning))
    rules = _with_common_features(list(in_all_rows.values()), cards, len(search.prices.table.columns))
    return Vote(scores, rules, float(np.mean([card.size for card in cards])), _share_in_combinations(cards), sure)


def _voter(search: Search, rows: Indices, progress: Progress) -> Builder:
    """Returns a builder that has fitted a quick scorecard to these rows."""
    labels = len(search.table.labels)
    search.focus(rows)
    most = search.prices.tuning.voters_rules + 5 * (labels - 2)
    builder = Builder(search, (), range(labels), most, progress, quick=True)
    builder.grow(wary=True)
    builder.regularise()
    builder.grow()
    search.focus(None)
    return builder


def _scores(search: Search, card: Scorecard, in_all_rows: dict[Hashable, Candidate]) -> Floats:
    """Returns a voter's scores for all rows. `in_all_rows` remembers its rules by key, as voters find many alike."""
    # A subsample has more than its share of a rare label, which moves only the bases.
    bases = card.bases + np.log(totals_of(search.y, search.weights) / card.sheet.design.counts.sum(axis=1))
    scores = np.repeat(bases[:, None], len(search.y), 1)
    for rule, weight in zip(card.rules, card.weights.tolist(), strict=True):
        if (key := rule.key) not in in_all_rows:
            in_all_rows[key] = search.candidate(rule.label, rule.found.genes)
        scores[rule.label] += weight * in_all_rows[key].times
    return scores


def _with_common_features(rules: list[Candidate], cards: list[Scorecard], first_found: int) -> list[Candidate]:
    """Returns those of the rules that test no found feature which only half of the voters use, or fewer."""
    uses = Counter(column for card in cards for column in set().union(*(rule.columns for rule in card.rules)))
    return [rule for rule in rules if all(at < first_found or 2 * uses[at] > len(cards) for at in rule.columns)]


def _share_in_combinations(cards: list[Scorecard]) -> float:
    worths = np.concatenate([card.worth() for card in cards])
    return float(worths @ [len(rule.columns) > 1 for card in cards for rule in card.rules] / (worths.sum() + 1e-9))


def _is_sure(rule: Candidate, chances: Floats, table: BinnedTable, tuning: Tuning) -> bool:
    """Whether a rule's rows have its label far more often than their `chances` say, and beyond doubt.

    A voter sees too few rows to tell a small pattern that is nearly always right from one that often is.
    """
    rows = np.flatnonzero(rule.times > 0)  # much quicker on flags
    weights = table.weights[rows]
    hits = np.array([(weights * own).sum() for own in (table.y[rows] == rule.label, chances[rule.label, rows])])
    seen, expected = np.column_stack([hits, weights.sum() - hits]) + 0.5
    ratios = np.log(seen / expected)
    return bool(ratios[0] - ratios[1] > tuning.sure_lead and 2 * (seen * ratios).sum() > tuning.release_price)


def with_bases_fitted(scores: Floats, totals: Floats, weights: Floats, steps: int = 3) -> Floats:
    """Returns the scores, labels by rows, each label's moved so that its probabilities add up to its total."""
    for _ in range(steps):
        chances = softmax(scores, axis=0)
        expected, spread = (chances * weights).sum(axis=1), (chances * (1 - chances) * weights).sum(axis=1)
        # Where the scores differ much between rows, a base must move further to move its label's mean as much.
        stretch = min(float((expected * (1 - expected / expected.sum())).sum() / (spread.sum() + 1e-12)), 3.0)
        scores = scores + stretch * np.log((totals + 1e-12) / (expected + 1e-12))[:, None]
    return scores


def _slope(scores: Floats, table: BinnedTable, unseen: Flags, prior: float) -> float:
    """Returns the factor that calibrates the scores which voters gave rows that they had not seen (out of bag).

    The voters' weights are shrunken as suits their few rows, which is more than suits their mean.
    """
    if not len(rows := np.flatnonzero(unseen)):
        return 1.0
    rows = rows[:: 1 + len(rows) // max(_ROWS_FOR_SLOPE, 200 * len(rows) // np.bincount(table.y).min())]
    scores, y, weights, slope = scores[:, rows], table.y[rows], table.weights[rows], 1.0
    scores = scores - scores.mean(axis=1, keepdims=True)
    bases = np.log(np.bincount(table.y, table.weights))[:, None]
    for _ in range(3):
        fitted = with_bases_fitted(bases + slope * scores, totals_of(y, weights, len(scores)), weights, 2)
        chances = softmax(fitted, axis=0)
        beyond = scores - (chances * scores).sum(axis=0)
        gradient = (weights * beyond[y, np.arange(len(y))]).sum() + prior * (1 - slope)
        slope = float(np.clip(slope + gradient / ((weights * chances * beyond**2).sum() + prior), *_SLOPES))
    return slope


def _subsamples(prices: Prices, rng: np.random.Generator) -> Iterator[Indices]:
    """Yields each voter's rows. They take turns, so all are seen about equally often, and a large label gives fewer."""
    y, tuning = prices.table.y, prices.tuning
    by_label = [rng.permutation(np.flatnonzero(y == label)) for label in range(len(prices.table.labels))]
    most = max(tuning.voters_rows, len(y) // (4 * tuning.voters))
    for at in range(tuning.voters):
        parts = []
        for rows in by_label:
            count = min(int(np.ceil(tuning.voters_share * len(rows))), most)
            parts.append(rows.take(np.arange(count) + at * len(rows) // tuning.voters, mode="wrap"))
        yield np.sort(np.concatenate(parts))


def _unexplained(scores: Floats, table: BinnedTable, unseen: Flags) -> float:
    """Returns the share of the deviance that a voter leaves in the rows that it has not seen."""
    weights = table.weights * unseen
    null = null_deviance(table.y, weights)
    return deviance_of(softmax(scores, axis=0), table.y, weights) / null if null > 0 else 1.0


def deviance_of(chances: Floats, y: Codes, weights: Floats) -> float:
    """Returns the weighted deviance of the probabilities in `chances`, which are labels by rows."""
    return -2 * float((weights * np.log(chances[y, np.arange(len(y))].clip(1e-12))).sum())
