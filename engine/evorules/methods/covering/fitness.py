"""Sensitivity times specificity, on the rows that no earlier rule covers."""

import numpy as np

from evorules.arrays import Bitset, Floats, Indices
from evorules.methods.bitsets import popcount
from evorules.methods.covering.genes import FIRST, NEGATED, OPERATOR, OPERATORS, VALUE, VALUES, WEIGHT, WITH_MISSING
from evorules.methods.jit import kernel

NO_BITS, ALL_BITS = np.uint64(0), ~np.uint64(0)

Tests = tuple[Indices, Bitset, Bitset]
"""The `layout`, `passing` and `missing` of Alleles."""
Goal = tuple[Bitset, Bitset, int, int]
"""The rows that are left, those of them that have the label, how many have it, and how many do not."""


@kernel
def rule_fitness(rule: Floats, threshold: float, most: int, tests: Tests, goal: Goal, matched: Bitset) -> float:
    """Returns the rule's sensitivity times its specificity.

    It is 0 for a rule with more than `most` genes switched on, and for one with none. `matched` is scratch space.
    """
    layout, passing, missing = tests
    left, positive, positives, negatives = goal
    for word in range(len(matched)):
        matched[word] = left[word]
    switched_on = 0
    for gene in range(len(rule)):
        if rule[gene, WEIGHT] < threshold:
            continue
        switched_on += 1
        if switched_on > most:
            return 0.0
        operator, test = int(rule[gene, OPERATOR]), layout[gene, FIRST] + int(rule[gene, VALUE])
        with_missing = ALL_BITS if operator & WITH_MISSING else NO_BITS
        negated = ALL_BITS if operator & NEGATED else NO_BITS
        for word in range(len(matched)):
            matched[word] &= (passing[test, word] | missing[gene, word] & with_missing) ^ negated
    covered = true_positives = 0
    for word in range(len(matched)):
        covered += popcount(matched[word])
        true_positives += popcount(matched[word] & positive[word])
    return true_positives / positives * ((negatives - covered + true_positives) / negatives)


@kernel
def best_alone(tests: Tests, goal: Goal, genes: Floats) -> None:
    """Fills `genes` with each gene's fittest operator and value as a rule by itself, and that fitness as weight."""
    layout, passing, missing = tests
    left, positive, positives, negatives = goal
    for gene in range(len(layout)):
        genes[gene, WEIGHT] = -1
        for value in range(layout[gene, VALUES]):
            test = layout[gene, FIRST] + value
            for operator in range(layout[gene, OPERATORS]):
                with_missing = ALL_BITS if operator & WITH_MISSING else NO_BITS
                negated = ALL_BITS if operator & NEGATED else NO_BITS
                covered = true_positives = 0
                for word in range(len(left)):
                    passed = (passing[test, word] | missing[gene, word] & with_missing) ^ negated
                    covered += popcount(passed & left[word])
                    true_positives += popcount(passed & positive[word])
                fitness = true_positives / positives * ((negatives - covered + true_positives) / negatives)
                if fitness > genes[gene, WEIGHT]:
                    genes[gene, WEIGHT], genes[gene, OPERATOR], genes[gene, VALUE] = fitness, operator, value
