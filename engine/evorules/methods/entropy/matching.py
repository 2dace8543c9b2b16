"""What one rule matches, the label and the entropy that follow from that, and its length."""

import math

from evorules.arrays import Bitset, Flags, Indices
from evorules.methods.bitsets import popcount
from evorules.methods.jit import kernel

ABSTAINS = -1


@kernel
def match_rule(
    rule: Flags, starts: Indices, value_rows: Bitset, all_rows: Bitset, matched: Bitset, scratch: Bitset
) -> None:
    """Fills `matched` with the rows whose value the rule accepts in every column."""
    words = len(matched)
    for word in range(words):
        matched[word] = all_rows[word]
    for column in range(len(starts) - 1):
        start, stop = starts[column], starts[column + 1]
        accepted = 0
        for bit in range(start, stop):
            accepted += rule[bit]
        if accepted == stop - start:
            continue
        # A row has just one value in a column, so the shorter of the two lists of values will do.
        by_accepted = 2 * accepted + 2 < stop - start
        target = matched
        if by_accepted:
            target = scratch
            for word in range(words):
                scratch[word] = matched[word]
        for bit in range(start, stop):
            if rule[bit] == by_accepted:
                for word in range(words):
                    target[word] &= ~value_rows[bit, word]
        if by_accepted:
            for word in range(words):
                matched[word] ^= scratch[word]


@kernel
def judge_rule(
    matched: Bitset, blocks: Indices, label_rows: Indices, min_support: float, counts: Indices
) -> tuple[int, float]:
    """The label whose share of the matched rows most exceeds its share of all rows, and the entropy in bits.

    Of equal excesses the commoner label's wins; with none the rule ABSTAINS. A rule that matches next to nothing
    would be the purest of all, so its entropy rises in a line to the highest there is, as the share of its label's
    rows that it matches falls from `min_support` to 0. `counts` is scratch space, a number for each label.
    """
    rows = total = 0
    for label in range(len(counts)):
        counts[label] = 0
        rows += label_rows[label]
    for block in range(len(blocks)):
        part = matched[blocks[block, 1] : blocks[block, 2]]
        count = 0
        for word in range(len(part)):
            count += popcount(part[word])
        counts[blocks[block, 0]] += count
        total += count
    if total == 0:
        return ABSTAINS, math.log2(len(counts))
    best, largest, entropy = ABSTAINS, 0, 0.0
    for label in range(len(counts)):
        excess = counts[label] * rows - label_rows[label] * total  # in whole numbers, so that equal means equal
        if excess > largest:
            best, largest = label, excess
        if counts[label]:
            entropy -= counts[label] / total * math.log2(counts[label] / total)
    if best != ABSTAINS and counts[best] < min_support * label_rows[best]:
        shortfall = 1 - counts[best] / (min_support * label_rows[best])
        entropy += shortfall * (math.log2(len(counts)) - entropy)
    return best, entropy


@kernel
def rule_length(rule: Flags, starts: Indices, ordered: Flags) -> float:
    """How much there is to read: 1 for a tested column, and a quarter for each further threshold or category."""
    length = 0.0
    for column in range(len(ordered)):
        start, stop = starts[column], starts[column + 1]
        accepted = changes = 0
        for bit in range(start, stop):
            accepted += rule[bit]
            changes += bit > start and rule[bit] != rule[bit - 1]
        named = changes if ordered[column] else min(accepted, stop - start - accepted)
        if named:
            length += 1 + (named - 1) / 4
    return length
