"""The standard learners that Yang et al. compare with, which show what readable rules cost on a table.

Each runs on one thread, within a budget of rows and cells, and reports between steps so that it can be stopped.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from itertools import count
from typing import Any

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.naive_bayes import CategoricalNB
from sklearn.neural_network import MLPClassifier
from sklearn.tree import DecisionTreeClassifier
from threadpoolctl import threadpool_limits

from evorules.arrays import Codes, Floats, Indices
from evorules.evaluation.metrics import Answers
from evorules.methods.examples import Examples
from evorules.progress import Progress, Step, silent
from evorules.training.encoding import Encoder, Encoding
from evorules.training.splits import fold_splits

MOST_ROWS = 50_000
MOST_CELLS = 5_000_000
_MOST_TREES = 1500
_CELLS_AT_ONCE = 200_000


@dataclass(frozen=True, eq=False)
class _Task:
    X: Floats
    y: Codes
    weights: Floats  # their mean is 1
    is_category: list[bool]
    seed: int
    report: Callable[[float], None]


def _pruned_tree(task: _Task) -> Any:
    """Fits a tree with cost-complexity pruning. The price of a leaf is chosen on inner folds of the training rows.

    The choice is by the Brier score: by accuracy, a rare label would have the tree pruned to its root.
    """

    def grow(price: float, rows: Indices) -> Any:
        tree = DecisionTreeClassifier(
            criterion="entropy", min_samples_leaf=2, max_depth=20, ccp_alpha=price / len(rows), random_state=task.seed
        )
        return tree.fit(task.X[rows], task.y[rows], sample_weight=task.weights[rows])

    inner = fold_splits(task.y, 3, np.random.default_rng(task.seed))[: 1 if task.X.size > 200_000 else 3]
    prices = (32, 16, 8, 5, 3, 1)  # in bits; the first of equals wins, which gives the smallest tree
    loss = np.zeros(len(prices))
    for at, price in enumerate(prices):
        for split in inner:
            tree = grow(price, split.train)
            errors = tree.predict_proba(task.X[split.test]) - np.equal.outer(task.y[split.test], tree.classes_)
            loss[at] += task.weights[split.test] @ (errors**2).sum(axis=1)
            task.report((at + 1) / (len(prices) + 1))
    return grow(prices[loss.argmin()], np.arange(len(task.y)))


def _boosted_trees(task: _Task) -> Any:
    rounds = int(np.clip(_MOST_TREES // len(np.unique(task.y)), 20, 200))
    leaves = int(np.clip(3000 // task.X.shape[1], 4, 31))  # each leaf costs a search of every column
    calls = count()

    def after_round(*_: object, **__: object) -> float:
        # The early-stopping scorer is the one hook between rounds. A score that always rises never stops it.
        done = next(calls) / rounds
        task.report(done)
        return done

    model = HistGradientBoostingClassifier(
        max_iter=rounds,
        learning_rate=min(8 / rounds, 0.2),
        max_leaf_nodes=leaves,
        l2_regularization=1.0,
        min_samples_leaf=int(np.clip(len(task.y) // 20, 1, 20)),
        categorical_features=np.array(task.is_category),
        early_stopping=True,
        scoring=after_round,
        validation_fraction=None,
        random_state=task.seed,
    )
    return model.fit(task.X, task.y, sample_weight=None if np.ptp(task.weights) == 0 else task.weights)


def _neural_network(task: _Task) -> Any:
    rows = len(task.y)
    epochs, batch = int(np.clip(200_000 // rows, 6, 100)), min(rows, 128)
    # scikit-learn divides `alpha` by the batch size, so this is one fixed prior on the weights for any table.
    model = MLPClassifier(
        (32,), alpha=5 * batch / rows, batch_size=batch, learning_rate_init=0.005, random_state=task.seed
    )
    for epoch in range(epochs):
        model.partial_fit(task.X, task.y, classes=np.unique(task.y), sample_weight=task.weights)
        task.report((epoch + 1) / epochs)
    return model


def _naive_bayes(task: _Task) -> Any:
    # A decile that the training rows lack needs its place too.
    return CategoricalNB(min_categories=np.where(task.is_category, 1, 11)).fit(
        task.X, task.y, sample_weight=task.weights
    )


@dataclass(frozen=True)
class Learner:
    title: str
    encoding: Encoding
    fit: Callable[[_Task], Any]


BASELINES = {
    "tree": Learner("Pruned tree", "one_hot", _pruned_tree),
    "boosted_trees": Learner("Boosted trees", "ordinal", _boosted_trees),
    "neural_network": Learner("Neural network", "one_hot", _neural_network),
    "naive_bayes": Learner("Naive Bayes", "binned", _naive_bayes),
}


def run_baseline(
    name: str,
    train: Examples,
    test: Examples,
    rng: np.random.Generator,
    progress: Progress = silent,
    costs: Mapping[str, float] | None = None,
) -> tuple[Answers, int]:
    """Trains one of BASELINES, and gives its answers for `test` and the number of rows that it was trained on.

    Both are rows of one table, and their weights are positive. `costs` move the decision as in a rule set.
    """
    learner = BASELINES[name]
    train = _sample(train, min(MOST_ROWS, MOST_CELLS // len(train.columns)), rng)
    encoder = Encoder(train.columns, learner.encoding)
    train = _sample(train, MOST_CELLS // encoder.width, rng)
    known = np.unique(train.y).astype(np.int64)
    shares = np.ones((len(test), len(known)))
    if len(known) > 1:
        weights = np.ones(len(train)) if train.weights is None else train.weights / train.weights.mean()
        seed = int(rng.integers(2**31))
        matrix = encoder.encode(train.columns)
        task = _Task(matrix, train.y, weights, encoder.is_category, seed, lambda done: progress(Step(0.9 * done)))
        with threadpool_limits(1):
            model = learner.fit(task)
            parts = min(len(test), 1 + len(test) * max(encoder.width, 10 * len(known)) // _CELLS_AT_ONCE)
            for rows in np.array_split(np.arange(len(test)), parts):
                shares[rows] = model.predict_proba(encoder.encode(test.take(rows).columns))
                progress(Step(0.9 + 0.1 * (rows[-1] + 1) / len(test)))
    stakes = np.array([(costs or {}).get(train.labels[label], 1.0) for label in known])
    return Answers(known[(shares * stakes).argmax(axis=1)], shares, known, probabilities=True), len(train)


def _sample(examples: Examples, most: int, rng: np.random.Generator) -> Examples:
    """Returns at most `most` random rows, among them one of every label."""
    if len(examples) <= most:
        return examples
    order = rng.permutation(len(examples))
    firsts = np.unique(examples.y[order], return_index=True)[1]
    return examples.take(np.sort(np.concatenate([order[firsts], np.delete(order, firsts)])[:most]))
