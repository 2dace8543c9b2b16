"""Yang et al.'s Tables 1 to 3, and what each part of their method is worth."""

import numpy as np

from benchmarks.pages import markdown
from benchmarks.papers.trials import Protocol, Results, Trial, learner

SEEDS = (1, 2, 3)
# The sizes of the paper's folds show that it left out the rows of credit and heart that have missing values.
PROTOCOLS = (
    Protocol("credit", SEEDS, folds=10, complete_rows=True),
    Protocol("voting", SEEDS, folds=10),
    Protocol("heart", SEEDS, folds=5, complete_rows=True),
)
# One column nearly decides credit and voting, so the ablation also runs where rules must work together.
OTHERS = tuple(Protocol(table, SEEDS, folds=5) for table in ("tictactoe", "chess", "vehicle", "dermatology"))

ENTROPY = learner("entropy")
PUBLISHED = {
    "`entropy`": (ENTROPY, ("88.68 ± 2.37", "96.79 ± 1.59", "85.14 ± 3.64")),
    "Pruned tree": (learner("tree"), ("86.36 ± 3.06", "95.65 ± 2.23", "75.71 ± 5.46")),
    "Boosted trees": (learner("boosted_trees"), ("87.89 ± 3.08", "96.54 ± 1.67", "80.77")),
    "Neural network": (learner("neural_network"), ("87.29 ± 2.03", "95.86 ± 1.46", "82.44")),
    "Naive Bayes": (learner("naive_bayes"), ("77.50 ± 5.36", "90.17 ± 2.53", "83.12")),
    "`weighted`": (learner("weighted"), ("", "", "")),
}
VARIANTS = {
    "The defaults": ENTROPY,
    "No error rate": learner("entropy", error_weight=0),
    "No entropy": learner("entropy", entropy_weight=0),
    "No inconsistency": learner("entropy", inconsistency_weight=0),
    "No hole ratio": learner("entropy", hole_weight=0),
    "The error rate alone": learner("entropy", entropy_weight=0, inconsistency_weight=0, hole_weight=0),
    "Mutation probability fixed at 0.5": learner("entropy", adaptive=False),
    "`min_support` 0": learner("entropy", min_support=0),
    "`parsimony` 0": learner("entropy", parsimony=0),
    "`intervals` 4": learner("entropy", intervals=4),
    '`intervals` "mdl"': learner("entropy", intervals="mdl"),
}


def trials() -> list[Trial]:
    compared = [(protocol, tried) for tried, _ in PUBLISHED.values() for protocol in PROTOCOLS]
    return compared + [(protocol, tried) for tried in VARIANTS.values() for protocol in PROTOCOLS + OTHERS]


def tables(results: Results) -> dict[str, str]:
    return {"accuracy": _accuracy(results), "ablation": _ablation(results)}


def _accuracy(results: Results) -> str:
    header = ["Accuracy, %", *(f"{protocol.table}, {whose}" for protocol in PROTOCOLS for whose in ("ours", "paper"))]
    rows = []
    for title, (tried, published) in PUBLISHED.items():
        ours = (str(results[protocol, tried]) for protocol in PROTOCOLS)
        rows.append([title, *(cell for pair in zip(ours, published, strict=True) for cell in pair)])
    return markdown(header, rows)


def _ablation(results: Results) -> str:
    protocols = PROTOCOLS + OTHERS
    rows = []
    for title, tried in VARIANTS.items():
        own = [results[protocol, tried] for protocol in protocols]
        # Tables by seeds. A variant and the defaults share each seed's folds.
        changes = np.array(
            [(results[p, tried].accuracy - results[p, ENTROPY].accuracy).mean(axis=1) for p in protocols]
        )
        error = np.sqrt(changes.var(axis=1, ddof=1).mean() / changes.size)
        change = "" if tried == ENTROPY else f"{changes.mean():+.1f} ± {error:.1f}"
        conditions = np.mean([result.conditions.mean() for result in own])
        rows.append([title, *(f"{result.mean:.1f}" for result in own), change, f"{conditions:.0f}"])
    return markdown(["Accuracy, %", *(protocol.table for protocol in protocols), "Mean change", "Conditions"], rows)
