"""Requests and answers that /docs shows."""

from fastapi.openapi.models import Example

from evorules_service.datasets.examples import DATASET_ID

JOB_ID = "job_0d4b7e21c9a6f358"
MODEL_ID = "mdl_a83e5c1f70b9d264"

TRAIN = {"dataset_id": DATASET_ID, "target": "risk"}
REQUESTS = {
    "train": Example(summary="Train with the defaults", value=TRAIN),
    "tuned": Example(
        summary="Five rules, measured on repeated hold-outs",
        value={**TRAIN, "params": {"max_rules": 5}, "evaluation": {"kind": "holdout", "test_share": 0.2}},
    ),
}

QUEUED = {
    "id": JOB_ID,
    "kind": "train",
    "status": "queued",
    "progress": 0,
    "attempt": 0,
    "crashes": 0,
    "dataset_id": DATASET_ID,
    "model_id": None,
    "error": None,
    "warnings": [],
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
RESULT = "months,prediction\n36,bad\n12,good\n"
