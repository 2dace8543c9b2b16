"""Sequential covering: evolve a rule, keep it, take out the rows that it matches, and go on with the rest."""

import math
from dataclasses import dataclass
from functools import reduce

import numpy as np

from evorules.arrays import Bitset, Floats, Indices
from evorules.methods.binning import BinnedTable, Binning
from evorules.methods.bitsets import pack
from evorules.methods.chi_square import chi_square_splits
from evorules.methods.covering.genes import MAX_CATEGORIES, WEIGHT, affordable_rows, find_alleles
from evorules.methods.covering.params import CoveringParams
from evorules.methods.covering.pruning import Listed, count, supported, worthwhile
from evorules.methods.covering.search import evolve
from evorules.methods.covering.sharpening import sharpened
from evorules.methods.decoding import Draft, assemble
from evorules.methods.method import Method
from evorules.methods.sampling import draw_rows
from evorules.progress import Progress, Step
from evorules.rules.conditions import match
from evorules.rules.definition import Rule
from evorules.rules.rule_set import RuleSet

# So many labels offer a rule for each place in the list. With all of a hundred, time would grow as their square.
OFFERS = 5
# Of each rule's search, so many generations are kept in the history.
CHECKPOINTS = 20
# So many thresholds are added where the labels change with a chi-squared of LEAST_CHI_SQUARE or more.
CHI_SQUARE_SPLITS = 4
LEAST_CHI_SQUARE = 30.0


def even_cuts(by_value: Floats, bins: int) -> Indices:
    """A Cutter. Half of a bin's size is its share of the rows, and half its share of the distinct values.

    By rows alone, a column that is nearly all zeros would get no thresholds among its other values.
    """
    if len(by_value) <= bins:
        return np.arange(len(by_value) - 1)
    weights = by_value.sum(axis=1)
    ends = np.cumsum(weights / weights.sum() + 1 / len(weights))[:-1]
    return np.unique(np.minimum(np.searchsorted(ends, np.arange(1, bins) * 2 / bins), len(ends) - 1))


def binning(params: CoveringParams) -> Binning:
    def cuts(by_value: Floats) -> Indices:
        # With even cuts alone, a clean boundary falls inside a bin, and further rules patch that bin with noise.
        return np.union1d(
            even_cuts(by_value, params.bins), chi_square_splits(by_value, CHI_SQUARE_SPLITS, LEAST_CHI_SQUARE)
        )

    return Binning(cuts, MAX_CATEGORIES)


def learn(table: BinnedTable, params: CoveringParams, rng: np.random.Generator, progress: Progress) -> RuleSet:
    head = [rule for rule in table.examples.given.locked_rules if rule.label in table.labels]
    covering = _Covering(table, head, params, rng, progress)
    commonest = int(covering.labels_left().argmax()) if head else 0
    covering.cover((params.max_rules or 5 * len(table.labels)) - len(head))
    default = int(covering.labels_left().argmax())
    rules = worthwhile(covering.rules, covering.label_rows, default, params.price * covering.draws_per_row)
    if not rules:
        default = commonest
    conditions = covering.alleles.conditions
    drafts = [
        Draft(rule.label, [condition for gene in rule.genes.items() for condition in conditions(*gene)])
        for rule in rules
    ]
    progress(Step(1.0, covering.generation))
    return assemble(table, "first_match", [*head, *drafts], default=table.labels[default])


@dataclass(frozen=True, eq=False)
class _Offer:
    rule: Listed
    merit: float  # the certainty factor plus the fitness
    history: Floats


class _Covering:
    """A list of rules as it grows, and the rows that it has not covered yet. It never sees those of the `head`."""

    def __init__(
        self, table: BinnedTable, head: list[Rule], params: CoveringParams, rng: np.random.Generator, progress: Progress
    ) -> None:
        rows = draw_rows(table, min(params.max_rows, affordable_rows(table)), rng)
        y, columns = table.y[rows], {column.spec.name: column for column in table.examples.columns}
        self._left = pack(np.ones(len(rows), np.bool_))
        for rule in head:
            self._left &= ~pack(match(rule.conditions, columns)[rows])
        self.alleles = find_alleles(table, rows)
        self.label_rows: Bitset = np.stack([pack(y == label) for label in range(len(table.labels))]) & self._left
        # A row that is drawn many times for its weight is still one row's worth of evidence.
        self.draws_per_row = max(1.0, len(rows) / len(table.y))
        self.rules: list[Listed] = []
        self.generation = 0
        self._last_merits = np.zeros(len(table.labels))
        self._done = 0.0
        self._params, self._rng, self._progress = params, rng, progress

    def labels_left(self) -> Indices:
        counts: Indices = np.bitwise_count(self.label_rows & self._left).sum(axis=1, dtype=np.int64)
        return counts

    def cover(self, most: int) -> None:
        while len(self.rules) < most and self.alleles.columns and (offers := self._offers()):
            best = max(offers, key=lambda offer: offer.merit)
            self.rules.append(best.rule)
            self._left = self._left & ~best.rule.rows
            self._done = len(self.rules) / most
            self._report(best.history)

    def _offers(self) -> list[_Offer]:
        """Asks every label for the first rule, and after that those whose last offers were best."""
        left = self.labels_left()
        offers: list[_Offer] = []
        for label in np.argsort(-self._last_merits, kind="stable").tolist():
            if 0 < left[label] < left.sum() and (len(offers) < OFFERS or not self.rules):
                offer = self._offer(label)
                self._last_merits[label] = offer.merit if offer else -np.inf
                offers += [offer] if offer else []
        return offers

    def _offer(self, label: int) -> _Offer | None:
        params, left = self._params, self._left
        positive = self.label_rows[label] & left
        goal = left, positive, count(positive), count(left & ~positive)
        evolved = evolve(self.alleles, goal, params, self._rng, self._pause)
        switched_on = np.flatnonzero(evolved.rule[:, WEIGHT] >= params.threshold).tolist()
        if len(switched_on) > params.max_conditions:
            return None
        rule = {gene: evolved.rule[gene] for gene in switched_on}
        if params.sharpen:
            rule = sharpened(self.alleles, rule, left, positive)
        passing = {gene: self.alleles.rows(gene, fields) for gene, fields in rule.items()}
        # The more columns there are, the better the best of them looks by chance.
        needed = params.evidence * math.log1p(len(self.alleles.columns)) * self.draws_per_row
        genes = supported(passing, left, positive, needed)
        if not genes:
            return None
        rows = reduce(np.bitwise_and, (passing[gene] for gene in genes))
        # Laplace's estimate, so that a pure rule of two rows does not beat a nearly pure one of hundreds.
        precision = (count(rows & positive) + self.draws_per_row) / (count(rows & left) + 2 * self.draws_per_row)
        # By precision alone, a sweeping rule for a common label would take the rare label's rows with it.
        share = count(positive) / count(left)
        merit = (precision - share) / (1 - share) + evolved.history[-1, 0]
        return _Offer(Listed(label, {gene: rule[gene].copy() for gene in genes}, rows), merit, evolved.history)

    def _pause(self) -> None:
        self._progress(Step(self._done, self.generation))

    def _report(self, history: Floats) -> None:
        for at in np.unique(np.linspace(0, len(history) - 1, CHECKPOINTS).round().astype(int)).tolist():
            best, mean = history[at].tolist()
            figures = {"best_fitness": best, "mean_fitness": mean, "rule": len(self.rules)}
            self._progress(Step(self._done, self.generation + at + 1, figures))
        self.generation += len(history)


METHOD = Method(binning, learn)
