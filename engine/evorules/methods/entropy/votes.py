"""Counts the votes of 64 rows at a time.

A tally is a stack of bitsets, in which level v holds the rows with v votes or more. Counting in unary costs a
little more than binary adders do, but then each comparison of two counts is a single AND.
"""

from evorules.arrays import Bitset, Indices
from evorules.methods.bitsets import popcount
from evorules.methods.jit import kernel

RIGHT, WRONG, RIVAL = 0, 1, 2


@kernel
def add_vote(levels: Bitset, votes: int, matched: Bitset) -> None:
    """Adds a rule's matches to a tally of `votes` rules. Level 0 has every row."""
    for word in range(len(matched)):
        levels[votes + 1, word] = levels[votes, word] & matched[word]
    for level in range(votes, 0, -1):
        for word in range(len(matched)):
            levels[level, word] |= levels[level - 1, word] & matched[word]


@kernel
def count_votes(
    matches: Bitset, slots: Indices, labels: Indices, all_rows: Bitset, blocks: Indices, tallies: Bitset, pairs: Indices
) -> int:
    """The number of rows that the vote labels rightly. Rule i has `labels[i]` and `matches[slots[i]]`.

    Fills `pairs[r, w]` with the rows with at least r right and at least w wrong votes. `tallies` is scratch space:
    three tallies, two levels higher than there are rules, and as wide as a block.
    """
    right, wrong, rival = tallies[RIGHT], tallies[WRONG], tallies[RIVAL]
    for r in range(len(pairs)):
        for w in range(len(pairs)):
            pairs[r, w] = 0
    correct = 0
    for block in range(len(blocks)):
        label, start, stop = blocks[block, 0], blocks[block, 1], blocks[block, 2]
        words, rows = stop - start, all_rows[start:stop]
        for word in range(words):
            right[0, word] = wrong[0, word] = rival[0, word] = rows[word]
        rights = wrongs = 0
        for rule in range(len(slots)):
            if labels[rule] == label:
                add_vote(right, rights, matches[slots[rule], start:stop])
                rights += 1
            elif labels[rule] >= 0:
                add_vote(wrong, wrongs, matches[slots[rule], start:stop])
                wrongs += 1
        for r in range(rights + 1):
            for w in range(wrongs + 1):
                count = 0
                for word in range(words):
                    count += popcount(right[r, word] & wrong[w, word])
                if count == 0:
                    break
                pairs[r, w] += count

        # The commonest label also wins with no vote. Any other needs one, and more than each commoner label has.
        won = rival[-1]
        for word in range(words):
            right[rights + 1, word] = 0
            won[word] = right[int(label > 0), word]
        for first in range(len(slots)):
            other = labels[first]
            voters = earlier = 0
            for rule in range(len(slots)):
                voters += labels[rule] == other
                earlier += labels[rule] == other and rule < first
            if other < 0 or other == label or earlier:
                continue
            against = wrong
            if voters < wrongs:
                against, voters = rival, 0
                for rule in range(first, len(slots)):
                    if labels[rule] == other:
                        add_vote(rival, voters, matches[slots[rule], start:stop])
                        voters += 1
            for level in range(1, voters + 1):
                enough = min(level + int(other < label), rights + 1)
                for word in range(words):
                    won[word] &= ~against[level, word] | right[enough, word]
        for word in range(words):
            correct += popcount(won[word])
    return correct
