"""Requests and answers that /docs shows."""

from fastapi.openapi.models import Example

from evorules_service.datasets.examples import DATASET_ID

JOB_ID = "job_0d4b7e21c9a6f358"
MODEL_ID = "mdl_a83e5c1f70b9d264"
ALIAS = "production"

TRAIN = {"dataset_id": DATASET_ID, "target": "risk"}
REQUESTS = {
    "train": Example(summary="Train with the defaults", value=TRAIN),
    "tuned": Example(
        summary="Five rules, measured on repeated hold-outs",
        value={**TRAIN, "params": {"max_rules": 5}, "evaluation": {"kind": "holdout", "test_share": 0.2}},
    ),
    "score": Example(summary="Predict every row", value={"kind": "score", "model": ALIAS, "dataset_id": DATASET_ID}),
    "evaluate": Example(
        summary="Compare a model with the one in production, by segment",
        value={"kind": "evaluate", "model": MODEL_ID, "dataset_id": DATASET_ID, "against": ALIAS, "by": "purpose"},
    ),
}

QUEUED = {
    "id": JOB_ID,
    "kind": "train",
    "title": "Training rules for risk",
    "status": "queued",
    "progress": 0,
    "attempt": 0,
    "crashes": 0,
    "dataset_id": DATASET_ID,
    "model_id": None,
    "against_id": None,
    "error": None,
    "warnings": [],
    "summary": None,
    "request": {"kind": "train", **TRAIN},
    "created_at": "2026-05-04T09:31:00Z",
    "started_at": None,
    "finished_at": None,
}
CANCELLED = {**QUEUED, "status": "cancelled", "finished_at": "2026-05-04T09:31:01Z"}
SUCCEEDED = {
    **QUEUED,
    "status": "succeeded",
    "progress": 1,
    "attempt": 1,
    "model_id": MODEL_ID,
    "started_at": "2026-05-04T09:31:00Z",
    "finished_at": "2026-05-04T09:31:02Z",
}
EVENTS = (
    "event: progress\n"
    'data: {"attempt": 1, "progress": 0.1, "fold": 1, "generation": 6, "best_fitness": 0.81, "mean_fitness": 0.64}\n'
    "id: 17\n\n"
    "event: end\n"
    f'data: {{"id": "{JOB_ID}", "status": "succeeded", "model_id": "{MODEL_ID}"}}\n\n'
)
SCORES = "months,prediction,probability_good,probability_bad,rules,error\n36,bad,0.43,0.57,r1,\n12,good,0.71,0.29,,\n"
_SHORT, _LONG = {"training": 0.77, "now": 0.75}, {"training": 0.23, "now": 0.25}
_MONTHS = [{"text": "at most 24", **_SHORT}, {"text": "above 24", **_LONG}]
_SCORES = [{"text": "28.9% to 29.9%", **_SHORT}, {"text": "57.4% to 58.7%", **_LONG}]
DRIFT = {
    "columns": {"months": {"psi": 0.002, "drifted": False, "moved": _MONTHS[1], "bins": _MONTHS}},
    "score": {"psi": 0.002, "drifted": False, "moved": _SCORES[1], "bins": _SCORES},
    "mean_score": {"training": -0.624, "now": -0.6, "change": 0.024},
    "expected_error": {"training": 0.32, "now": 0.32, "change": 0.0},
    "rules": {"r1": {**_LONG, "change": 0.02, "drifted": False, "score_change": 0.024, "column": None}},
    "overrides": {},
    "predicted": {
        "good": {**_SHORT, "change": -0.02, "drifted": False},
        "bad": {**_LONG, "change": 0.02, "drifted": False},
    },
    "bands": {},
    "actual": None,
    "precision": {},
}
ASSESSMENT = {
    "rows": 200,
    "labelled_rows": 0,
    "predicted": {"good": 0.75, "bad": 0.25},
    "evaluation": None,
    "rules": [
        {
            "id": "r1",
            "text": "IF months > 24 THEN bad +1.2",
            "label": "bad",
            "matched": 50,
            "coverage": 0.25,
            "coverage_interval": {"low": 0.195, "high": 0.314},
            "labelled": 0,
            "correct": 0,
            **dict.fromkeys(["precision", "precision_interval", "as_first_match"]),
        }
    ],
    "drift": DRIFT,
    "expected_error": 0.32,
    "against": None,
    "by": None,
    "segments": [],
    "warnings": [
        {
            "code": "no_labels",
            "column": "risk",
            "message": "The dataset has no labels in a column 'risk', so there is no accuracy.",
        }
    ],
}
RESULTS = {"text/csv": {"example": SCORES}, "application/json": {"example": ASSESSMENT}}
