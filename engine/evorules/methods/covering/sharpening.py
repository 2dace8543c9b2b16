"""Moves an evolved rule's thresholds to where the labels change."""

from collections.abc import Mapping
from functools import reduce

import numpy as np

from evorules.arrays import Bitset, Floats
from evorules.methods.covering.genes import ORDERED, VALUE, VALUES, Alleles
from evorules.methods.covering.pruning import count


def sharpened(alleles: Alleles, evolved: Mapping[int, Floats], left: Bitset, positive: Bitset) -> dict[int, Floats]:
    """Gives each number gene in turn the value at which the rule has the highest FOIL gain on the rows left.

    Sensitivity times specificity finds the right columns, but favours a threshold that leaves both sides large,
    even if the label changes elsewhere.
    """
    genes = {gene: fields.copy() for gene, fields in evolved.items()}
    share = count(positive) / count(left)
    for gene, fields in genes.items():
        if not alleles.layout[gene, ORDERED]:
            continue
        others = reduce(np.bitwise_and, (alleles.rows(*other) for other in genes.items() if other[0] != gene), left)
        gains = []
        for value in range(alleles.layout[gene, VALUES]):
            fields[VALUE] = value
            matched = others & alleles.rows(gene, fields)
            hits = count(matched & positive)
            gains.append(hits * np.log((hits + 1) / (count(matched) + 2) / share))
        fields[VALUE] = np.argmax(gains)
    return genes
