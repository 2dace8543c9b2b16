"""Counts the votes of 64 rows at a time.

A tally is a stack of bitsets, in which level v holds the rows with v votes or more. Counting in unary costs a
little more than binary adders do, but then each comparison of two counts is a single AND.
"""

from evorules.arrays import Bitset, Indices
from evorules.methods.bitsets import popcount
from evorules.methods.entropy.matching import ABSTAINS
from evorules.methods.jit import kernel


@kernel
def add_vote(levels: Bitset, height: int, matched: Bitset) -> int:
    """Adds a rule's matches to a tally whose level 0 has every row. Gives the most votes that a row now has."""
    grew = False
    for word in range(len(matched)):
        levels[height + 1, word] = top = levels[height, word] & matched[word]
        grew |= top != 0
    for level in range(height, 0, -1):
        for word in range(len(matched)):
            levels[level, word] |= levels[level - 1, word] & matched[word]
    return height + grew


@kernel
def count_votes(
    matches: Bitset, slots: Indices, labels: Indices, all_rows: Bitset, blocks: Indices, tallies: Bitset, pairs: Indices
) -> int:
    """The number of rows that the vote labels rightly. Rule i has `labels[i]`, which rise, and `matches[slots[i]]`.

    Fills `pairs[r, w]` with the rows that have at least r right and at least w wrong votes; where one of the two
    is 0, only up to 1 of the other, as all unanimous votes score alike. `tallies` is scratch space: three tallies,
    two levels higher than there are rules, and as wide as a block.
    """
    right, wrong, rival = tallies[0], tallies[1], tallies[2]
    won = rival[-1]
    for r in range(len(pairs)):
        for w in range(len(pairs)):
            pairs[r, w] = 0
    correct = 0
    for block in range(len(blocks)):
        label, start, stop = blocks[block, 0], blocks[block, 1], blocks[block, 2]
        words, rows = stop - start, all_rows[start:stop]
        for word in range(words):
            right[0, word] = wrong[0, word] = rival[0, word] = rows[word]
        rights = wrongs = rivals = 0
        for rule in range(len(slots)):
            if labels[rule] == label:
                rights = add_vote(right, rights, matches[slots[rule], start:stop])
            elif labels[rule] != ABSTAINS:
                wrongs = add_vote(wrong, wrongs, matches[slots[rule], start:stop])
                rivals += rule == 0 or labels[rule] != labels[rule - 1]
        for r in range(rights + 1):
            for w in range(int(r > 1), (wrongs if r else min(wrongs, 1)) + 1):
                count = 0
                for word in range(words):
                    count += popcount(right[r, word] & wrong[w, word])
                if count == 0:
                    break
                pairs[r, w] += count

        # The commonest label also wins with no vote. Any other needs one, and more than each commoner label has.
        for word in range(words):
            right[rights + 1, word] = 0
            won[word] = right[int(label > 0), word]
        against, height = (wrong, wrongs) if rivals == 1 else (rival, 0)
        for rule in range(len(slots)):
            other = labels[rule]
            if other in (ABSTAINS, label):
                continue
            if rivals > 1:
                height = add_vote(rival, height, matches[slots[rule], start:stop])
            if rule + 1 == len(slots) or labels[rule + 1] != other:
                for level in range(1, height + 1):
                    enough = min(level + int(other < label), rights + 1)
                    for word in range(words):
                        won[word] &= ~against[level, word] | right[enough, word]
                height = 0
        for word in range(words):
            correct += popcount(won[word])
    return correct
