"""The four terms of the fitness, for whole populations."""

import numpy as np

from evorules.arrays import Bitset, Flags, Floats, Indices
from evorules.methods.entropy.cuts import information
from evorules.methods.entropy.encoding import BLOCK_WORDS, Encoding
from evorules.methods.entropy.matching import ABSTAINS, judge_rule, match_rule
from evorules.methods.entropy.votes import count_votes
from evorules.methods.jit import kernel

TERMS = ("error_rate", "entropy", "inconsistency", "hole_ratio")
# A child shares most rules with its parents, so each place in an individual remembers this many recent rules.
SLOTS = 31


def inconsistency_table(rules: int, unmatched: float) -> Floats:
    """A row's inconsistency, by its numbers of right and of wrong votes."""
    right, wrong = np.indices((rules + 1, rules + 1), np.float64)
    entropy = information(np.stack([right, wrong], axis=-1)) / np.maximum(right + wrong, 1)
    table = np.where(right >= wrong, entropy, 2 - entropy)
    table[0, 0] = unmatched
    return table


class Scorer:
    """Scores individuals of `rules` rules. What it remembers saves time, and never changes a result."""

    def __init__(self, encoding: Encoding, rules: int, unmatched_inconsistency: float) -> None:
        bits, words = encoding.value_rows.shape
        self._encoding = encoding
        self._inconsistency = inconsistency_table(rules, unmatched_inconsistency)
        # Every slot starts with the rule of no bits, which matches nothing.
        self._known = np.zeros((rules * SLOTS, bits), np.bool_)
        self._matches = np.zeros((rules * SLOTS, words), np.uint64)
        self._labels = np.full(rules * SLOTS, ABSTAINS, np.int64)
        self._entropies = np.full(rules * SLOTS, np.log2(len(encoding.label_rows)))
        self._scratch = np.empty(words, np.uint64), np.empty(len(encoding.label_rows), np.int64)
        self._tallies = np.empty((3, rules + 2, min(words, BLOCK_WORDS)), np.uint64)
        self._pairs = np.empty((rules + 2, rules + 2), np.int64)
        self._slots = np.empty(rules, np.int64)

    def score(self, population: Flags) -> tuple[Floats, Indices]:
        """From individuals by rules by bits, each individual's TERMS and each of its rules' labels."""
        terms = np.empty((len(population), len(TERMS)))
        labels = np.empty(population.shape[:2], np.int64)
        encoding = self._encoding
        _score(
            population,
            (encoding.starts, encoding.value_rows, encoding.all_rows, encoding.blocks, encoding.label_rows),
            (self._known, self._matches, self._labels, self._entropies),
            (*self._scratch, self._tallies, self._pairs, self._slots),
            self._inconsistency,
            terms,
            labels,
        )
        return terms, labels


@kernel
def _score(
    population: Flags,
    encoding: tuple[Indices, Bitset, Bitset, Indices, Indices],
    memory: tuple[Flags, Bitset, Indices, Floats],
    scratch: tuple[Bitset, Indices, Bitset, Indices, Indices],
    inconsistency: Floats,
    terms: Floats,
    labels: Indices,
) -> None:
    starts, value_rows, all_rows, blocks, label_rows = encoding
    known, matches, known_labels, entropies = memory
    spare_rows, counts, tallies, pairs, slots = scratch
    individuals, rules, bits = population.shape
    for individual in range(individuals):
        entropy = 0.0
        for place in range(rules):
            rule = population[individual, place]
            digest = 0
            for bit in range(bits):
                digest += rule[bit] * (bit * bit ^ bit)
            slot = slots[place] = place * SLOTS + digest % SLOTS
            differs = False
            for bit in range(bits):
                differs |= known[slot, bit] != rule[bit]
                known[slot, bit] = rule[bit]
            if differs:
                match_rule(rule, starts, value_rows, all_rows, matches[slot], spare_rows)
                known_labels[slot], entropies[slot] = judge_rule(matches[slot], blocks, label_rows, counts)
            labels[individual, place] = known_labels[slot]
            entropy += entropies[slot]
        for right in range(rules + 2):
            for wrong in range(rules + 2):
                pairs[right, wrong] = 0
        correct = count_votes(matches, slots, labels[individual], all_rows, blocks, tallies, pairs)
        rows, inconsistent = pairs[0, 0], 0.0
        for right in range(rules + 1):
            for wrong in range(rules + 1 - right):
                just_so_wrong = pairs[right, wrong] - pairs[right, wrong + 1]
                with_more_right = pairs[right + 1, wrong] - pairs[right + 1, wrong + 1]
                inconsistent += (just_so_wrong - with_more_right) * inconsistency[right, wrong]
        terms[individual, 0] = (rows - correct) / rows
        terms[individual, 1] = entropy / rules
        terms[individual, 2] = inconsistent / rows
        terms[individual, 3] = (rows - pairs[1, 0]) / rows
