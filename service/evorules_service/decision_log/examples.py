"""Requests and answers that /docs shows."""

from fastapi.openapi.models import Example

from evorules_service.aliases.examples import CHANGE
from evorules_service.datasets.examples import DATASET_ID
from evorules_service.predictions.schemas import ANSWER_EXAMPLE

DECISION = {
    "id": "A-1042",
    "at": "2026-05-06T10:12:00Z",
    "model_id": ANSWER_EXAMPLE["model_id"],
    "record": {"application_id": "A-1042", "months": 36},
    "prediction": ANSWER_EXAMPLE["predictions"][0],
    "outcome": None,
    "challenger": None,
    "key_id": "key_02b9d4f17a6c3e58",
    "put_live": CHANGE,
    "number": 1,
}
OUTCOMES = {
    "listed": Example(summary="A few outcomes", value={"outcomes": [{"id": "A-1042", "label": "bad"}]}),
    "file": Example(summary="Those in a dataset", value={"dataset_id": DATASET_ID}),
}
MATCHING = {"matched": 1, "unknown": 1, "blank": 0, "unknown_ids": ["A-9999"]}
EXTRACTS = {
    "year": Example(
        summary="One year's decisions", value={"since": "2026-01-01T00:00:00Z", "until": "2027-01-01T00:00:00Z"}
    )
}
