"""The search for one rule, row by row and gene by gene."""

from evorules.methods.binning import NumberBins
from evorules.methods.selection import tournament
from tests.engine.methods.test_crossover import plain_mask


def passes(column, bin_, operator, value):
    negated, with_missing = operator in (1, 3), operator in (2, 3)
    missing = len(column.counts) - 1
    if bin_ == missing:
        return with_missing != negated
    if isinstance(column, NumberBins):
        return (bin_ <= value) != negated
    return (bin_ == value or value == missing - 1) != negated


def fitness(rule, threshold, most, columns, rows, has_label):
    """`rows` are those that are left, each a list of its bins."""
    genes = [(at, operator, value) for at, (weight, operator, value) in enumerate(rule) if weight >= threshold]
    if len(genes) > most:
        return 0
    matched = [all(passes(columns[at], row[at], operator, value) for at, operator, value in genes) for row in rows]
    outcomes = list(zip(matched, has_label, strict=True))
    sensitivity = outcomes.count((True, True)) / has_label.count(True)
    specificity = outcomes.count((False, False)) / has_label.count(False)
    return sensitivity * specificity


def mutated(rule, layout, threshold, rate, rng):
    rule = [list(gene) for gene in rule]
    for field in ("weight", "operator", "value"):
        if rng.random() >= rate:
            continue
        at = int(rng.random() * len(rule))
        if field != "weight" or rng.random() < 0.5:
            switched_on = [other for other, gene in enumerate(rule) if gene[0] >= threshold]
            for seen, other in enumerate(switched_on, 1):
                at = other if rng.random() * seen < 1 else at
        (weight, operator, value), (_, values, operators, ordered), draw = rule[at], layout[at], rng.random()
        if field == "weight" and weight < threshold:
            rule[at] = [draw, int(rng.random() * operators), int(rng.random() * values)]
        elif field == "weight":
            rule[at] = [draw, operator, value]
        elif field == "operator":
            rule[at] = [weight, int(draw * operators), value]
        elif ordered and rng.random() < 0.5:
            rule[at] = [weight, operator, (value + 1 if draw < 0.5 else value - 1) % values]
        else:
            rule[at] = [weight, operator, int(draw * values)]
    return rule


def next_generation(population, scores, layout, params, rng):
    plain_mask(len(layout), params.crossover_points, rng)  # the elite is crossed with itself
    children = [population[scores.argmax()]]
    while len(children) < len(population):
        parents = [population[tournament(scores, params.tournament, rng)] for _ in range(2)]
        mask = plain_mask(len(layout), params.crossover_points, rng)
        child = [parents[from_second][at] for at, from_second in enumerate(mask)]
        children.append(mutated(child, layout, params.threshold, params.mutation_rate, rng))
    return children
