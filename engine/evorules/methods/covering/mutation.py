"""The three mutations of a rule."""

import numpy as np

from evorules.arrays import Floats, Indices
from evorules.methods.covering.genes import OPERATOR, OPERATORS, ORDERED, VALUE, VALUES, WEIGHT
from evorules.methods.jit import kernel


@kernel
def mutate(rule: Floats, layout: Indices, threshold: float, rate: float, rng: np.random.Generator) -> None:
    """Draws anew one gene's weight, one's operator and one's value, each with probability `rate`.

    Changing a gene that is off shows no effect, so the gene is one that is on, where there is one. Half of the
    new weights go to any gene, though, which is how a rule grows.
    """
    for field in range(3):
        if rng.random() >= rate:
            continue
        gene = int(rng.random() * len(rule))
        if field != WEIGHT or rng.random() < 0.5:
            seen = 0
            for other in range(len(rule)):
                if rule[other, WEIGHT] >= threshold:
                    seen += 1
                    if rng.random() * seen < 1:
                        gene = other
        draw, values = rng.random(), layout[gene, VALUES]
        if field == WEIGHT:
            if rule[gene, WEIGHT] < threshold:
                # A population soon shares its unused genes, and would try the same few conditions over and over.
                rule[gene, OPERATOR] = int(rng.random() * layout[gene, OPERATORS])
                rule[gene, VALUE] = int(rng.random() * values)
            rule[gene, WEIGHT] = draw
        elif field == OPERATOR:
            rule[gene, OPERATOR] = int(draw * layout[gene, OPERATORS])
        elif layout[gene, ORDERED] and rng.random() < 0.5:
            # A good threshold's neighbours are good too.
            rule[gene, VALUE] = (rule[gene, VALUE] + (1 if draw < 0.5 else -1)) % values
        else:
            rule[gene, VALUE] = int(draw * values)
