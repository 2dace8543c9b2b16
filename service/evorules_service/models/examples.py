"""Requests and answers that /docs shows."""

from fastapi.openapi.models import Example

from evorules.exports.formats import export
from evorules.rules.rule_set import RuleSet
from evorules_service.datasets.examples import DATASET_ID, SHA256
from evorules_service.jobs.examples import JOB_ID, MODEL_ID, TRAIN

RULE_SET = {
    "format": 3,
    "policy": "weighted",
    "target": "risk",
    "labels": ["good", "bad"],
    "base": {"good": 0.9, "bad": 0.0},
    "columns": [{"name": "months", "type": "number"}],
    "rules": [
        {"id": "r1", "label": "bad", "weight": 1.2, "conditions": [{"column": "months", "op": ">", "value": 24}]},
    ],
}
REQUESTS = {
    "import": Example(summary="A rule set of one rule", value={"rule_set": RULE_SET}),
    "text": Example(
        summary="Rules as text, with a dataset's columns",
        value={"text": "IF months > 24 THEN bad +1.2", "dataset_id": DATASET_ID},
    ),
    "edit": Example(summary="An edit of a stored model", value={"rule_set": RULE_SET, "parent_id": MODEL_ID}),
}
DECISIONS = {
    "budget": Example(summary="Flag at most 1% of the rows", value={"cutoff": {"share": 0.01}, "name": "Top 1%"}),
    "scorecard": Example(
        summary="A lender's scale, with bands and a knock-out",
        value={
            "scale": {"points": 600, "odds": 50, "double": 20},
            "bands": [{"name": "approve"}, {"name": "refer", "from": 0.15}, {"name": "decline", "from": 0.25}],
            "overrides": [{"id": "k1", "label": "bad", "conditions": [{"column": "age", "op": "<=", "value": 17}]}],
            "columns": [{"name": "age", "type": "number"}],
        },
    ),
}

_RULE_SET = RuleSet.from_dict(RULE_SET)
EXPORTS = {
    "text/plain": {"example": export(_RULE_SET, "text").content},
    "text/csv": {"example": export(_RULE_SET, "card").content},
    "application/json": {"schema": {"type": "object"}, "example": RULE_SET},
    "application/sql": {"example": export(_RULE_SET, "sql").content},
    "application/xml": {"example": export(_RULE_SET, "pmml").content},
    "text/x-python": {"example": export(_RULE_SET, "python").content},
}

_ORIGIN = {"id": MODEL_ID, "name": None, "job_id": JOB_ID, "dataset_id": DATASET_ID, "parent_id": None}
_MADE = {"created_at": "2026-05-04T09:31:02Z"}

SUMMARY = {
    **_ORIGIN,
    **_MADE,
    "target": "risk",
    "policy": "weighted",
    "rules": 1,
    "method": "weighted",
    "accuracy": 0.71,
}
IMPORTED: dict[str, object] = {
    **_ORIGIN,
    **_MADE,
    "rule_set": RULE_SET,
    "text": str(_RULE_SET),
    "warnings": [],
    "history": [],
    "engine_version": "0.2.0",
    **dict.fromkeys(["job_id", "dataset_id", "coverage", "evaluation", "request", "dataset_hash", "changes"]),
}
TRAINED = {
    **IMPORTED,
    **_ORIGIN,
    "coverage": {"r1": {"matched": 230, "correct": 132}},
    "history": [{"generation": 1, "best_fitness": 0.81, "mean_fitness": 0.64}],
    "request": {"kind": "train", **TRAIN, "evaluation": {"kind": "none"}},
    "dataset_hash": SHA256,
}
DERIVED = {
    **TRAINED,
    "job_id": None,
    "parent_id": MODEL_ID,
    "rule_set": {**RULE_SET, "costs": {"bad": 4.0}},
    "decision": {"cutoff": {"probability": 0.2}, "scale": None},
}
