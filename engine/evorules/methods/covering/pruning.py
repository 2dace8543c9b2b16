"""Takes out the conditions and the rules that the training rows do not bear out."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np

from evorules.arrays import Bitset, Floats


@dataclass(frozen=True, eq=False)
class Listed:
    """A rule of the list. `rows` are all the searched rows that it matches, covered by earlier rules or not."""

    label: int
    genes: Mapping[int, Floats]
    rows: Bitset


def count(rows: Bitset) -> int:
    return int(np.bitwise_count(rows).sum())


def g_statistic(kept: tuple[int, int], turned_away: tuple[int, int]) -> float:
    """The likelihood-ratio evidence that the label is commoner among the kept rows; 0 where it is not.

    Each pair counts the rows that have the label and those that do not.
    """
    (a, b), (c, d) = kept, turned_away
    if a * d <= b * c:
        return 0.0

    def spread(*counts: int) -> float:
        return sum(n * math.log(n) for n in counts if n)

    return 2 * (spread(a, b, c, d, a + b + c + d) - spread(a + b, c + d, a + c, b + d))


def supported(passing: Mapping[int, Bitset], left: Bitset, positive: Bitset, evidence: float) -> list[int]:
    """The genes that remain when the weakest is dropped until each has a G statistic above `evidence`.

    A gene is judged on the rows that are left and that pass the rule's other genes.
    """

    def split(rows: Bitset) -> tuple[int, int]:
        return count(rows & positive), count(rows & ~positive)

    def strength(gene: int) -> float:
        others = reduce(np.bitwise_and, (passing[other] for other in genes if other != gene), left)
        return g_statistic(split(others & passing[gene]), split(others & ~passing[gene]))

    genes = list(passing)
    while genes:
        weakest, gene = min((strength(gene), gene) for gene in genes)
        if weakest > evidence:
            break
        genes.remove(gene)
    return genes


def worthwhile(rules: Sequence[Listed], label_rows: Bitset, default: int, price: float) -> list[Listed]:
    """Returns the rules that save more than `price` errors for each of their conditions, judged from the last up."""
    reaching = [np.bitwise_or.reduce(label_rows)]
    for rule in rules:
        reaching.append(reaching[-1] & ~rule.rows)
    kept: list[Listed] = []
    right_below = label_rows[default]
    for rule, reached in zip(rules[::-1], reaching[-2::-1], strict=True):
        decided = reached & rule.rows
        if count(decided & label_rows[rule.label]) - count(decided & right_below) > price * len(rule.genes):
            kept.append(rule)
            right_below = rule.rows & label_rows[rule.label] | ~rule.rows & right_below
    return kept[::-1]
