"""Gives every model a spec, an empty front, one table of held-out scores, and one table of its training rows' patterns.

It works on the stored JSON alone, so that it means the same whatever the engine becomes.
"""

import math
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import sqlalchemy as sa
from alembic import op
from numpy.typing import NDArray

revision = "0008"
down_revision = "0007"

Document = dict[str, Any]

_READ = (
    "rule_set",
    "request",
    "origin",
    "decision",
    "coverage",
    "evaluation",
    "evidence",
    "reference",
    "given_reference",
)
_OPTIONS = (
    *("exclude", "include", "features", "protected", "favourable", "weight", "group", "method", "params", "seed"),
    *("start_from", "locked", "evaluation", "baselines", "refit"),
)
_COLUMNS = ("fold", "group", "low", "high", "override", "label", "predicted", "rows", "weight")
_FAR = 100.0  # log-odds beyond any cut-off
_FROM_CUTOFFS = (
    "The model was stored without the counts of its held-out rows, so accuracy and the confusion matrix come from its"
    " table of cut-offs, and lack the spread between folds. Any baselines leave out the new cut-off."
)


def upgrade() -> None:
    op.add_column("models", sa.Column("spec", sa.JSON()))
    op.add_column("models", sa.Column("front", sa.JSON()))
    documents = {name: sa.column(name, sa.JSON(none_as_null=True)) for name in (*_READ, "spec", "front")}
    models = sa.table("models", *map(sa.column, ("id", "parent_id", "created_at")), *documents.values())
    connection = op.get_bind()

    def read(model_id: str | None) -> Document | None:
        row = connection.execute(sa.select(*documents.values()).where(models.c.id == model_id)).first()
        return row._asdict() if row else None

    parents_first = sa.select(models.c.id, models.c.parent_id).order_by(models.c.created_at)
    for model_id, parent_id in connection.execute(parents_first).all():  # one at a time, as each may be large
        if row := read(model_id):
            connection.execute(models.update().where(models.c.id == model_id).values(_upgraded(row, read(parent_id))))
    op.drop_column("models", "origin")
    op.drop_column("models", "decision")


def _upgraded(row: Document, parent: Document | None) -> Document:
    """Returns the columns that change. The `parent` is upgraded already."""
    rule_set, evidence = _with_positive(row["rule_set"], row["reference"]), row["evidence"]
    if evidence is None and row["evaluation"]:
        evidence = _of_cutoffs(rule_set, row["evaluation"])
    new: Document = {
        "rule_set": rule_set,
        "front": [],
        "spec": _spec(row, parent and parent["spec"]),
        "evidence": evidence and _evidence(evidence),
        "reference": _reference(row["reference"], row["coverage"], rule_set, evidence),
        "given_reference": _reference(row["given_reference"], None, rule_set, None),
    }
    if (
        parent
        and not (evidence or row["request"] or row["reference"])
        and _rules(rule_set) == _rules(parent["rule_set"])
    ):
        # The first release stored a model with another cut-off without anything that was known of its rules.
        reference = parent["reference"] and parent["reference"] | {"predicted": {}}
        new |= {"evidence": parent["evidence"], "reference": reference, "coverage": parent["coverage"]}
        new["rule_set"] = _with_positive(rule_set, reference)
    return new


def _with_positive(rule_set: Document, reference: Document | None) -> Document:
    """The first release kept the label of interest among more than two only in the reference."""
    positive = reference and reference.get("positive")
    if len(rule_set["labels"]) > 2 and positive in rule_set["labels"] and "positive" not in rule_set:
        return rule_set | {"format": 2, "positive": positive}
    return rule_set


def _rules(rule_set: Document) -> Document:
    return {name: value for name, value in rule_set.items() if name not in ("format", "positive", "costs")}


def _spec(row: Document, of_parent: Document | None) -> Document:
    origin, rule_set = row["origin"] or {}, row["rule_set"]
    request = row["request"] or origin.get("request") or {}
    decision = row["decision"] or origin.get("decision") or {}
    if not request or request.get("positive") is not None or rule_set.get("bands") or decision.get("scale"):
        positive_is = "named"
    elif not row["request"] and of_parent:
        positive_is = of_parent["positive_is"]
    else:
        training = (row["evidence"] or {}).get("training") or {}
        weights = list(((row["reference"] or {}).get("actual") or {}).values())
        if training.get("weights") and len(weights) == 2:
            weights = np.bincount(training["positive"], training["weights"], 2).tolist()
        positive_is = "a toss-up" if len(weights) == 2 and min(weights) > 0.4 * sum(weights) else "the rarer"
    return {
        **{name: request[name] for name in _OPTIONS if name in request},
        **decision,
        "target": rule_set["target"],
        "positive": request.get("positive"),
        "positive_is": positive_is,
        "trained": bool(request),
        "last_number": origin.get("last_number", 0),
    }


def _reference(
    reference: Document | None, coverage: Document | None, rule_set: Document, evidence: Document | None
) -> Document | None:
    """The first release kept the rules' precision only in `coverage`, and the second had no weights in its patterns."""
    if reference is None:
        return None
    labelled, correct = ({rule: own[name] for rule, own in (coverage or {}).items()} for name in ("matched", "correct"))
    new = {"labelled": labelled, "correct": correct, **reference}
    patterns, uncounted = new.pop("patterns", None), new.pop("uncounted", [])
    if not patterns:
        return new
    rows = weights = list(patterns.values())
    if evidence and (evidence.get("training") or {}).get("weights"):
        weights = (_mean_weights(list(patterns), rule_set, evidence) * rows).tolist()
    return new | {"patterns": {"patterns": list(patterns), "rows": rows, "weights": weights, "uncounted": uncounted}}


def _mean_weights(patterns: Sequence[str], rule_set: Document, evidence: Document) -> NDArray[Any]:
    """Returns for each pattern the mean weight of the training rows that have its score, and its override."""
    then, training = evidence["rule_set"], {name: np.array(own) for name, own in evidence["training"].items()}
    bits = np.unpackbits(np.frombuffer(bytes.fromhex("".join(patterns)), np.uint8).reshape(len(patterns), -1), axis=1)
    ends = np.cumsum([0, *map(_steps, then["rules"])])
    counts = np.diff(np.pad(bits, ((0, 0), (1, 0))).cumsum(axis=1, dtype=np.int64)[:, ends], axis=1)
    levels, level = np.unique(training["odds"], return_inverse=True)
    # Half a thousandth keeps a score that was rounded down in its own level.
    own = (np.searchsorted(levels, _log_odds(then, counts) + 0.0005) - 1).clip(min=0)
    if (overrides := len(then.get("overrides", ()))) and then["overrides"] == rule_set.get("overrides"):
        held = bits[:, ends[-1] : ends[-1] + overrides]
        own = own + len(levels) * np.where(held.any(axis=1), held.argmax(axis=1) + 1, 0)
        level = level + len(levels) * (training["override"] + 1)
    weights, rows = (np.bincount(level, training[name], own.max() + 1)[own] for name in ("weights", "rows"))
    mean = training["weights"].sum() / training["rows"].sum()
    return np.asarray(np.where(rows > 0, weights / rows.clip(min=1), mean))


def _steps(rule: Document) -> int:
    stepped = (each for each in rule["conditions"] if each.get("step"))
    return max((round(abs(each["last"] - each["value"]) / each["step"]) + 1 for each in stepped), default=1)


def _log_odds(rule_set: Document, counts: NDArray[Any]) -> NDArray[Any]:
    """Returns the lead of the label of interest over the best other, from each rule's count in each pattern."""
    rules, labels = rule_set["rules"], rule_set["labels"]
    if calibration := rule_set.get("calibration"):
        points = rule_set.get("base_points", 0) + counts @ np.array([rule["points"] for rule in rules], np.int64)
        return np.asarray(calibration["intercept"] + calibration["per_point"] * points)
    votes = np.array([[rule["weight"] * (rule["label"] == label) for label in labels] for rule in rules])
    scores = counts @ votes.reshape(len(rules), len(labels)) + [rule_set.get("base", {}).get(own, 0) for own in labels]
    at = labels.index(rule_set.get("positive") or labels[1])
    scores[:, at + 1 :] -= 0.001 * (len(labels) > 2)  # what winning a tie is worth
    return np.asarray(scores[:, at] - np.delete(scores, at, axis=1).max(axis=1))


def _of_cutoffs(rule_set: Document, evaluation: Document) -> Document:
    """Returns evidence as the second release would have made it from the first one's table of cut-offs."""
    table, evidence = evaluation.get("cutoffs"), {"rule_set": rule_set, "evaluation": evaluation}
    if not table or rule_set["policy"] != "weighted" or len(rule_set["labels"]) != 2:
        return evidence
    thresholds = np.array([_threshold(rule_set, row["costs"]) for row in table])
    matrix, at = np.array(evaluation["confusion_matrix"], float), evaluation["labels"].index(evaluation["positive"])
    hits = np.array([row["recall"] for row in table]) * matrix[at].sum()
    misses = np.array([row["flagged"] for row in table]) * matrix.sum() - hits
    held_out = _between(thresholds, np.append(misses, matrix[1 - at].sum()), np.append(hits, matrix[at].sum()))
    stored = np.array([*(row.get("flagged_in_training") or 0.0 for row in table), 1.0]) * evaluation["rows"]
    training = _between(thresholds, stored, np.zeros_like(stored))
    return evidence | {"training": training, "folds": [held_out], "from_table": True}


def _threshold(rule_set: Document, costs: Document | None) -> float:
    """Returns the log-odds above which a model of two labels, without bands, gives the label of interest."""
    labels = rule_set["labels"]
    at, logs = (
        labels.index(rule_set.get("positive") or labels[1]),
        [math.log((costs or {}).get(own, 1)) for own in labels],
    )
    logs = logs if rule_set.get("calibration") else [round(log * 1000) / 1000 for log in logs]
    return float(logs[1 - at] - logs[at] + (1e-7 if at else -1e-7))


def _between(thresholds: NDArray[Any], others: NDArray[Any], hits: NDArray[Any]) -> Document:
    """Returns cells from the weight above each falling threshold, and then of all rows. Scores were thousandths."""
    lowest = np.append(np.ceil(thresholds * 1000) / 1000, -_FAR)
    highest = np.append(_FAR, np.floor(thresholds * 1000) / 1000)
    weights = np.concatenate([np.diff(part.round(6), prepend=0) for part in (others, hits)]).round(6)
    cells = {
        "odds": np.tile(lowest, 2),
        "highest": np.tile(highest, 2),
        "positive": np.repeat([0, 1], len(lowest)),
        "override": np.full(len(weights), -1),
        "rows": np.rint(weights).astype(np.int64),
        "weights": weights,
    }
    return {name: own[weights > 0].tolist() for name, own in cells.items()}


def _evidence(old: Document) -> Document:
    """Joins the lists of counts by fold and by group into tables."""
    new = {"rule_set": old["rule_set"], "evaluation": old.get("evaluation")}
    if not old.get("folds"):
        return new
    labels, folds = old["evaluation"]["labels"], old["folds"]
    positive = labels.index(old["evaluation"]["positive"])
    other = 1 - positive if len(labels) == 2 else -1

    def table(by_fold: Sequence[Document], groups: Iterable[Document] = ()) -> Document:
        parts = [_cells(own, [at] * len(own["odds"]), 0, (other, positive)) for at, own in enumerate(by_fold)]
        parts += (_cells(own, _folds_of(own, len(folds)), at, (other, positive)) for at, own in enumerate(groups, 1))
        return {"positive": positive, **{name: [value for part in parts for value in part[name]] for name in _COLUMNS}}

    new["held_out"] = held_out = table(folds, (own for column in old.get("groups", ()) for own in column))
    new["baselines"] = {name: table(own) for name, own in old.get("baselines", {}).items()}
    if training := [old["training"]] if old.get("from_table") else old.get("folds_training"):
        new["folds_training"] = table(training)
    if old.get("from_table"):  # its stored figures tell more than these counts, and stay while the answers do
        threshold = _threshold(old["rule_set"], old["rule_set"].get("costs"))
        ranges = zip(held_out["low"], held_out["high"], strict=True)
        held_out["predicted"] = [positive if (low + high) / 2 > threshold else other for low, high in ranges]
        new["caveats"] = [_FROM_CUTOFFS]
    return new


def _cells(counts: Document, folds: list[int], group: int, labels: tuple[int, int]) -> Document:
    """The answers were not kept. None is given as -1, so that the figures are always worked out from the scores."""
    return {
        "fold": folds,
        "group": [group] * len(folds),
        "low": counts["odds"],
        "high": counts.get("highest") or counts["odds"],
        "override": counts["override"],
        "label": [labels[own] for own in counts["positive"]],
        "predicted": [-1] * len(folds),
        "rows": counts["rows"],
        "weight": counts.get("weights") or [float(rows) for rows in counts["rows"]],
    }


def _folds_of(group: Document, folds: int) -> list[int]:
    """A group's cells were listed fold by fold, each in rising order. If the starts cannot all be told, none is."""
    keys = list(zip(group["odds"], group["override"], group["positive"], strict=True))
    found = np.cumsum([0, *(later <= earlier for earlier, later in pairwise(keys))])
    return found.tolist() if found[-1] == folds - 1 else [-1] * len(keys)
