"""The four terms of the fitness, for whole populations."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from evorules.arrays import Bitset, Flags, Floats, Indices
from evorules.methods.entropy.cuts import information
from evorules.methods.entropy.encoding import BLOCK_WORDS, Encoding
from evorules.methods.entropy.matching import ABSTAINS, judge_rule, match_rule, rule_length
from evorules.methods.entropy.params import EntropyParams
from evorules.methods.entropy.votes import count_votes
from evorules.methods.jit import kernel

TERMS = ("error_rate", "entropy", "inconsistency", "hole_ratio")
# A label is rare if it has less than this share of the rows that it would have if all labels had as many.
RARE_SHARE = 0.5
# A child shares most rules with its parents, so each place in an individual remembers this many recent rules.
SLOTS = 31
# At most this many words are handled between two chances to cancel: a fraction of a second.
WORK_AT_ONCE = 500_000_000


@dataclass(frozen=True, eq=False)
class Scores:
    """A row for each individual. Lower fitness is better."""

    fitness: Floats
    terms: Floats  # by TERMS
    labels: Indices  # by rules
    lengths: Floats

    @property
    def best(self) -> int:
        return int(self.fitness.argmin())


def inconsistency_table(rules: int, unmatched: float) -> Floats:
    """A row's inconsistency, by its numbers of right and of wrong votes."""
    right, wrong = np.indices((rules + 1, rules + 1), np.float64)
    entropy = information(np.stack([right, wrong], axis=-1)) / np.maximum(right + wrong, 1)
    table = np.where(right >= wrong, entropy, 2 - entropy)
    table[0, 0] = unmatched
    return table


def _labels_that_need_a_rule(label_rows: Indices) -> Indices:
    """Returns, of three labels or more, those that are not rare. The first is the commonest, and needs no vote."""
    is_common = label_rows * len(label_rows) >= RARE_SHARE * label_rows.sum()
    return np.flatnonzero(is_common & (len(label_rows) > 2))[1:]


class Scorer:
    """Scores populations. What it remembers of earlier rules saves time, and never changes a result."""

    def __init__(self, encoding: Encoding, params: EntropyParams) -> None:
        (bits, words), rules, labels = encoding.value_rows.shape, params.rules, len(encoding.label_rows)
        self._weights = np.array(params.term_weights)
        self._needed = _labels_that_need_a_rule(encoding.label_rows)
        self._needed_shares = encoding.label_rows[self._needed] / encoding.label_rows.sum()
        self._batch = max(1, WORK_AT_ONCE // (rules * (bits * words + 2 * rules * (words + 16 * labels))))
        self._settings = inconsistency_table(rules, params.unmatched_inconsistency), params.min_support
        self._columns = encoding.starts, encoding.ordered, encoding.value_rows
        self._rows = encoding.all_rows, encoding.blocks, encoding.label_rows
        # Every slot starts with the rule of no bits, which matches nothing.
        self._memory = (
            np.zeros((rules * SLOTS, bits), np.bool_),
            np.zeros((rules * SLOTS, words), np.uint64),
            np.full(rules * SLOTS, ABSTAINS, np.int64),
            np.full(rules * SLOTS, np.log2(labels)),
            np.zeros(rules * SLOTS),
        )
        self._scratch = (
            np.empty(words, np.uint64),
            np.empty(labels, np.int64),
            np.empty((3, rules + 2, min(words, BLOCK_WORDS)), np.uint64),
            np.empty((rules + 2, rules + 2), np.int64),
            np.empty((2, rules), np.int64),
        )

    def score(self, population: Flags, pause: Callable[[], None]) -> Scores:
        """Returns the scores of a `population`, which is individuals by rules by bits.

        `pause` is called between the batches of a large one.
        """
        terms, lengths = np.empty((len(population), len(TERMS))), np.empty(len(population))
        labels = np.empty(population.shape[:2], np.int64)
        for start in range(0, len(population), self._batch):
            if start:
                pause()
            part = slice(start, start + self._batch)
            out = terms[part], labels[part], lengths[part]
            _score(population[part], self._columns, self._rows, self._settings, self._memory, self._scratch, out)
        # The four terms can be lowest with no rule for a label that is hard to tell apart, which is then never given.
        lacking = (labels[:, :, None] != self._needed).all(axis=1) @ self._needed_shares
        return Scores((terms * self._weights).sum(axis=1) + lacking * self._weights.sum(), terms, labels, lengths)


@kernel
def _score(
    population: Flags,
    columns: tuple[Indices, Flags, Bitset],
    rows: tuple[Bitset, Indices, Indices],
    settings: tuple[Floats, float],
    memory: tuple[Flags, Bitset, Indices, Floats, Floats],
    scratch: tuple[Bitset, Indices, Bitset, Indices, Indices],
    out: tuple[Floats, Indices, Floats],
) -> None:
    starts, ordered, value_rows = columns
    all_rows, blocks, label_rows = rows
    inconsistency, min_support = settings
    known, matches, known_labels, entropies, known_lengths = memory
    spare_rows, counts, tallies, pairs, voters = scratch
    slots, votes = voters[0], voters[1]
    terms, labels, lengths = out
    individuals, rules, bits = population.shape
    for individual in range(individuals):
        entropy = length = 0.0
        for place in range(rules):
            rule = population[individual, place]
            digest = 0
            for bit in range(bits):
                digest += rule[bit] * (bit * bit ^ bit)
            slot = place * SLOTS + digest % SLOTS
            differs = False
            for bit in range(bits):
                differs |= known[slot, bit] != rule[bit]
                known[slot, bit] = rule[bit]
            if differs:
                match_rule(rule, starts, value_rows, all_rows, matches[slot], spare_rows)
                known_labels[slot], entropies[slot] = judge_rule(matches[slot], blocks, label_rows, min_support, counts)
                known_lengths[slot] = rule_length(rule, starts, ordered)
            labels[individual, place] = known_labels[slot]
            at = place  # an insertion sort, as the votes are counted in the order of their labels
            while at > 0 and votes[at - 1] > known_labels[slot]:
                slots[at], votes[at] = slots[at - 1], votes[at - 1]
                at -= 1
            slots[at], votes[at] = slot, known_labels[slot]
            entropy += entropies[slot]
            length += known_lengths[slot]
        correct = count_votes(matches, slots, votes, all_rows, blocks, tallies, pairs)
        total, only_wrong = pairs[0, 0], pairs[0, 1] - pairs[1, 1]
        inconsistent = only_wrong * inconsistency[0, 1] + (total - pairs[1, 0] - only_wrong) * inconsistency[0, 0]
        for right in range(1, rules):
            for wrong in range(1, rules + 1 - right):
                just_so_wrong = pairs[right, wrong] - pairs[right, wrong + 1]
                with_more_right = pairs[right + 1, wrong] - pairs[right + 1, wrong + 1]
                inconsistent += (just_so_wrong - with_more_right) * inconsistency[right, wrong]
        terms[individual, 0] = (total - correct) / total
        terms[individual, 1] = entropy / rules
        terms[individual, 2] = inconsistent / total
        terms[individual, 3] = (total - pairs[1, 0]) / total
        lengths[individual] = length
