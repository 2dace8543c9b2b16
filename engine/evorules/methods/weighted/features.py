"""Which ratios and differences make sense in a table, and which of them the search is given."""

import numpy as np

from evorules.arrays import Flags, Floats, Indices
from evorules.methods.binning import NumberBins
from evorules.methods.weighted.pairs import DIFFERENCE, RATIO, Pairing, pair_fitness, promise
from evorules.methods.weighted.penalties import Prices
from evorules.methods.weighted.residuals import Residuals
from evorules.methods.weighted.tuning import Tuning
from evorules.rules.features import Feature, FeatureOp, feature_name

_SAMPLE_ROWS = 1000
_SHORTLIST = 12
_LARGEST = 1e15  # beyond which squares overflow in single precision


class FeatureSearch:
    """Proposes each feature once."""

    def __init__(self, prices: Prices) -> None:
        self._tuning = prices.tuning
        self._names = set(prices.table.examples.by_name)
        self._columns = _paired_columns(prices)
        self._usable, self._divisor_ranks = _usable_pairs(self._columns, prices.tuning)
        self.prices: dict[str, float] = {}
        """By the name of each proposed feature, what a condition on it costs beyond the usual."""
        self._price, self._discount = prices.of_feature(int(self._usable.sum())), prices.discount

    @property
    def exhausted(self) -> bool:
        return not self._usable.any()

    def propose(self, rows: Indices, res: Residuals) -> list[Feature]:
        """Returns the fittest features that pay their price, from pairs with no column in common.

        `res` has the residuals of the `rows`.
        """
        values = np.array([column.values.take(rows) for column in self._columns])
        pairing = Pairing(values, self._usable, res, np.full(len(values), np.nan), self._tuning.feature_margin)
        best = np.argsort(-promise(pairing), axis=None, kind="stable")[: min(_SHORTLIST, self._usable.sum())]
        shortlist = np.transpose(np.unravel_index(best, self._usable.shape)).tolist()
        features: list[Feature] = []
        taken: set[int] = set()
        price = res.noise * self._price
        fitness = {tuple(own): pair_fitness(pairing, *own) for own in shortlist}
        for operation, *pair in sorted(fitness, key=fitness.__getitem__, reverse=True):
            gain = fitness[operation, *pair]
            # A difference is easily just two effects added up, so a voter gets no discount on it, and half on a ratio.
            is_clear = gain > price / self._discount
            if (is_clear or (operation == RATIO and gain > price / self._discount**0.5)) and taken.isdisjoint(pair):
                taken.update(pair)
                # A ratio above 1 is a difference above 0, which is plainer and never missing.
                features += self._new(DIFFERENCE, *sorted(pair)) if is_clear else []
                features += self._new(RATIO, *self._ratio_order(pairing, *pair)) if operation == RATIO else []
        return features

    def _ratio_order(self, pairing: Pairing, first: int, second: int) -> tuple[int, int]:
        """Returns the positions of the dividend and the divisor.

        A threshold says the same of either order, so the usual one is kept unless steps do clearly better.
        """
        if self._divisor_ranks[first] < self._divisor_ranks[second] or not self._usable[RATIO, second, first]:
            return first, second
        lead = pair_fitness(pairing, RATIO, first, second) - pair_fitness(pairing, RATIO, second, first)
        clearly = self._tuning.order_share * (pairing.alone[first] + pairing.alone[second]) + self._price / 2
        return (first, second) if lead > clearly else (second, first)

    def _new(self, operation: int, first: int, second: int) -> list[Feature]:
        """Returns the feature in a list, which is empty if it is unusable, was proposed, or has a column's name."""
        op: FeatureOp = "ratio" if operation == RATIO else "difference"
        of = self._columns[first].spec.name, self._columns[second].spec.name
        name, usable = feature_name(op, of), self._usable[operation, first, second]
        self._usable[operation, first, second] = False
        if not usable or name in self._names or name in self.prices:
            return []
        self.prices[name] = self._price
        self._usable[operation, second, first] = False
        return [Feature(name=name, op=op, of=of)]


def _paired_columns(prices: Prices) -> list[NumberBins]:
    """Returns the number columns of three values or more. Of very many, it keeps those that say most of the label."""
    table = prices.table
    if table.examples.features != "auto":
        return []
    numbers = {
        at: column
        for at, column in enumerate(table.columns)
        if isinstance(column, NumberBins) and len(column.edges) >= 2 and not table.feature_at(at)
    }
    most = prices.tuning.most_paired_columns
    kept = sorted(numbers, key=lambda at: -prices.evidence[at])[:most] if len(numbers) > most else list(numbers)
    return [numbers[at] for at in sorted(kept)]


def _usable_pairs(columns: list[NumberBins], tuning: Tuning) -> tuple[Flags, Indices]:
    """Returns flags for the pairs that make sense, by operation, first column and second column, and divisor ranks.

    A difference takes its columns in the table's order. A column ranks higher as a divisor if it is 0 less often, or
    else if it is the larger amount.
    """
    usable = np.zeros((2, len(columns), len(columns)), np.bool_)
    if len(columns) < 2:
        return usable, np.arange(len(columns))
    mean, spread, positive, whole = np.transpose([_summary(column.values) for column in columns])
    alike = np.maximum.outer(spread, spread) <= tuning.like_spread * np.minimum.outer(spread, spread)
    near = np.abs(np.subtract.outer(mean, mean)) <= tuning.like_centre * np.maximum.outer(spread, spread)
    usable[DIFFERENCE] = np.triu(alike & near & np.equal.outer(whole, whole), 1)
    amounts = np.array([len(c.edges) >= tuning.least_amount_bins and np.fmin.reduce(c.values) >= 0 for c in columns])
    amounts &= spread > 0
    rank = np.argsort(np.lexsort((mean, positive.round(2))))
    usable[RATIO] = np.outer(amounts, amounts & (positive >= tuning.least_positive_share))
    np.fill_diagonal(usable[RATIO], False)
    return usable, rank


def _summary(values: Floats) -> tuple[float, ...]:
    """Returns a sample's mean, standard deviation and share above 0, and 1 if it is of whole numbers.

    All four are NaN for a column that cannot be paired.
    """
    sample = values[:: len(values) // _SAMPLE_ROWS + 1]
    sample = sample[~np.isnan(sample)]
    if len(sample) < 2 or np.abs(sample).max() > _LARGEST:
        return (np.nan,) * 4
    return float(sample.mean()), float(sample.std()), float(np.mean(sample > 0)), float(not (sample % 1).any())
