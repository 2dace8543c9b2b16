"""The rules that sets are made of, and how well any set of them can follow the vote.

Near the vote the deviance is quadratic, so the best weights of a set solve a weighted least squares problem. One Gram
matrix of the pool holds all that this needs, and after that a set's fitness costs nothing for each row.
"""

from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np
from scipy.special import softmax

from evorules.arrays import Floats, Indices
from evorules.methods.weighted.candidates import Candidate
from evorules.methods.weighted.evolution import Problem
from evorules.methods.weighted.logistic import Design, Penalty, derivatives
from evorules.methods.weighted.penalties import Prices
from evorules.methods.weighted.search import Search
from evorules.methods.weighted.space import Genes
from evorules.methods.weighted.steps import COUNT
from evorules.methods.weighted.voting import Vote


def sample_rows(search: Search, vote: Vote, rng: np.random.Generator) -> tuple[Indices, Floats]:
    """Returns the rows on which sets are compared, and the weights with which they stand for all.

    A large table gives up mostly rows that the vote is sure and right about (local case-control sampling).
    """
    y, weights, most = search.y, search.weights, search.prices.tuning.sample_rows
    if len(y) <= most:
        return np.arange(len(y)), weights
    chances = vote.chances
    # A row's gradient and hessian, and 0.02 more so that every row has a chance.
    pull = weights * (1.02 - chances[y, np.arange(len(y))] + 1 - np.square(chances).sum(axis=0))
    share = np.minimum(pull * most / pull.sum(), 1)
    rows = np.flatnonzero(np.diff(np.floor(share.cumsum() + rng.random()), prepend=0))
    return rows, weights[rows] / share[rows]


def plainer_forms(search: Search, rules: Sequence[Candidate], weights: Floats) -> list[Candidate]:
    """Returns the rules, their parts, and steps on their columns, on the rows in focus, which have these weights.

    Of two forms with the same rows the plainer is kept, and none that speaks against its own label.
    """
    forms = {(label, genes.key): genes for label, genes in (*_parts(search, rules), *_stepped_forms(search, rules))}
    pool, seen, two = [], set(), len(search.table.labels) == 2
    for (label, _), genes in forms.items():
        rule = search.candidate(label, genes)
        # With two labels a rule's negation says the same.
        rows = (rule.most_times - rule.times if two and label else rule.times).tobytes()
        if (key := (two or label, rows)) not in seen and rule.speaks_for_its_label(search.y, weights):
            seen.add(key)
            pool.append(rule)
    return pool


def _parts(search: Search, rules: Sequence[Candidate]) -> Iterator[tuple[int, Genes]]:
    """Yields each rule, each of its conditions alone, and the rule less each condition. The shortest come first."""
    for length in range(1, search.prices.params.max_conditions + 1):
        for rule in rules:
            genes = rule.found.genes
            slots = np.flatnonzero(genes.columns >= 0).tolist()
            if rule.found.steps and length == 1:
                yield rule.label, genes
            for kept in combinations(slots, length) if length in (1, len(slots) - 1, len(slots)) else ():
                columns = np.full_like(genes.columns, -1)
                columns[list(kept)] = genes.columns[list(kept)]
                yield rule.label, genes._replace(columns=columns)


def _stepped_forms(search: Search, rules: Sequence[Candidate]) -> Iterator[tuple[int, Genes]]:
    """Yields every range of steps on each number column that has a rule to itself, in that rule's direction."""
    ladders, space, empty = search.ladders, search.space, search.no_genes()
    # By label, column and direction, the share of the steps that a missing value gets.
    directions: dict[tuple[int, int, bool], float] = {}
    for rule in rules:
        genes, column = rule.found.genes, rule.sole_column
        if steps := rule.found.steps:
            directions[rule.label, steps.column, steps.above] = steps.missing / rule.most_times
        elif column is not None and space.is_number[column]:
            accepted, bins = genes.accepted[genes.columns.argmax()], len(search.table.columns[column].counts)
            missing = float(accepted[bins - 1] and space.missing_prices[column] < np.inf)
            directions.setdefault((rule.label, column, not accepted[0]), missing)
    for (label, column, above), missing in directions.items():
        if space.allowed[column, min(label, 1), int(above)]:
            for ladder in np.flatnonzero(ladders.columns == column).tolist():
                gene = np.array([ladder, above, round(missing * ladders.grid[ladder, COUNT])])
                yield label, empty._replace(steps=gene)


def least_squares(
    pool: Sequence[Candidate],
    scores: Floats,
    target: Floats,
    weights: Floats,
    search: Search,
    prices: Prices,
    price: float,
) -> Problem:
    """Returns the problem of choosing from the pool, near the vote's `scores`. `target` is what is to be followed."""
    tuning, labels, chances = prices.tuning, len(scores), softmax(scores, axis=0)
    # With these for counts, the gradient at weights of 0 is the right-hand side of a Newton step from the vote.
    working = chances * (scores - (chances * scores).sum(axis=0)) + target
    of_rules = [np.array([getattr(rule, name) for rule in pool]) for name in ("times", "label", "scale", "locked")]
    design = Design(of_rules[0], working * weights, *of_rules[1:])
    terms = labels + len(pool)
    pull, gram, held = np.empty(terms), np.zeros((terms, terms)), np.arange(terms) == 0
    derivatives(design, held, np.zeros(terms), Penalty(tuning.least_l2, tuning.least_l2, 0.0), chances, pull, gram)
    gram += np.tril(gram, -1).T
    for base in range(labels):  # every set has the bases, so their part is taken out once
        pull, gram = (
            pull - gram[base] * pull[base] / gram[base, base],
            gram - np.outer(gram[base], gram[base] / gram[base, base]),
        )
    gram = np.ascontiguousarray(gram[labels:, labels:])
    sizes = np.array([rule.size for rule in pool])
    return Problem(gram, pull[labels:], _tolls(pool, gram, search, prices, price), sizes, design.locked)


def _tolls(pool: Sequence[Candidate], gram: Floats, search: Search, prices: Prices, price: float) -> Floats:
    """Returns what each rule costs a reader beyond its size, on the diagonal, and what each two cost together."""
    tuning, table, silence = prices.tuning, search.table, prices.of_silence
    position = {own.spec.name: at for at, own in enumerate(table.columns)}
    # Rules by columns. A rule that tests a feature reads that feature's inputs too.
    tests, reads = np.zeros((2, len(pool), len(table.columns)), np.float32)
    for at, rule in enumerate(pool):
        inputs = (name for column in rule.columns if (feature := table.feature_at(column)) for name in feature.of)
        tests[at, list(rule.columns)] = 1
        reads[at, [*rule.columns, *(position[name] for name in inputs if name in position)]] = 1
    stepped, is_found = np.array([[rule.most_times > 1, not rule.given] for rule in pool]).T
    with_steps, spread = stepped[:, None] | stepped, np.sqrt(gram.diagonal())
    tolls = (reads @ reads.T > 0) * prices.for_reader * tuning.repeat_toll * (1 + with_steps)
    tolls[(tests @ tests.T > 0) & stepped[:, None] & stepped] = np.inf  # a column has one staircase at most
    limits = np.where(with_steps, tuning.near_copy_with_steps, tuning.near_copy) * np.outer(spread, spread)
    tolls[(gram > limits) & (is_found[:, None] | is_found)] = np.inf
    alone = (tests[:, : len(silence)] * silence).sum(axis=1) + price * tuning.combination_toll * (tests.sum(axis=1) > 1)
    np.fill_diagonal(tolls, np.where(is_found, alone, [rule.price for rule in pool]))
    return np.asarray(tolls, np.float64)
