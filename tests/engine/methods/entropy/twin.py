"""The fitness, row by row and rule by rule."""

from collections import Counter
from fractions import Fraction
from itertools import groupby, pairwise
from math import log2


def entropy(labels):
    return -sum(count / len(labels) * log2(count / len(labels)) for count in Counter(labels).values())


def matches(rule, row_bits):
    """`row_bits` has, for each row, the bit of its value in each column."""
    return [all(rule[bit] for bit in bits) for bits in row_bits]


def judge(matched, y, labels, min_support):
    """The label, or -1, and the entropy."""
    seen = [label for label, hit in zip(y, matched, strict=True) if hit]
    if not seen:
        return -1, log2(labels)
    excess = [Fraction(seen.count(label), len(seen)) - Fraction(y.count(label), len(y)) for label in range(labels)]
    if max(excess) <= 0:
        return -1, entropy(seen)
    label = excess.index(max(excess))
    trust = min(1, seen.count(label) / y.count(label) / min_support) if min_support else 1
    return label, trust * entropy(seen) + (1 - trust) * log2(labels)


def length(rule, starts, ordered):
    total = 0
    for (start, stop), is_ordered in zip(pairwise(starts), ordered, strict=True):
        bits = list(rule[start:stop])
        named = len(list(groupby(bits))) - 1 if is_ordered else min(bits.count(True), bits.count(False))
        total += 0.75 + named / 4 if named else 0
    return total


def winner(votes):
    return min(votes, key=lambda label: (-votes.count(label), label), default=0)


def inconsistency(votes, label, unmatched):
    if not votes:
        return unmatched
    spread = entropy([vote == label for vote in votes])
    return spread if 2 * votes.count(label) >= len(votes) else 2 - spread


def terms(individual, row_bits, y, labels, min_support, unmatched):
    matched = [matches(rule, row_bits) for rule in individual]
    judged = [judge(rows, y, labels, min_support) for rows in matched]
    voters = [(label, rows) for (label, _), rows in zip(judged, matched, strict=True) if label >= 0]
    ballots = [([label for label, rows in voters if rows[row]], truth) for row, truth in enumerate(y)]
    return [
        sum(winner(votes) != truth for votes, truth in ballots) / len(y),
        sum(spread for _, spread in judged) / len(judged),
        sum(inconsistency(votes, truth, unmatched) for votes, truth in ballots) / len(y),
        sum(truth not in votes for votes, truth in ballots) / len(y),
    ]


def mutated(individual, starts, picks, q, rng):
    rules = individual.tolist()
    for _ in range(int(picks + rng.random())):
        rule = rules[int(rng.random() * len(rules))]
        column = int(rng.random() * (len(starts) - 1))
        bits = range(starts[column], starts[column + 1])
        bit, draw = bits[int(rng.random() * len(bits))], rng.random()
        if (rule[bit] and draw < q) or (not rule[bit] and draw >= q):
            rule[bit] = not rule[bit]
    return rules


def repaired(individual, starts, rng):
    rules = individual.tolist()
    for rule in rules:
        for start, stop in pairwise(starts):
            if not any(rule[start:stop]):
                rule[start + int(rng.random() * (stop - start))] = True
    return rules
