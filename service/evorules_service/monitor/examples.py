"""The answer that /docs shows."""

from evorules_service.jobs.examples import ALIAS, DRIFT, MODEL_ID

_PERIOD = {
    "since": "2026-05-04T00:00:00Z",
    "until": "2026-05-05T00:00:00Z",
    "calls": 200,
    "refused": [{"cause": "absent_column", "column": "months", "calls": 1}],
    "rows": 200,
    "predicted": {"good": 0.75, "bad": 0.25},
    "bands": {},
    "flagged": 0.25,
    "expected_error": 0.32,
    "drift": DRIFT,
    "warnings": [],
    "challenger": None,
}
MONITOR = {
    **_PERIOD,
    "model_id": MODEL_ID,
    "alias": ALIAS,
    "positive": "bad",
    "period": "day",
    "periods": [_PERIOD],
    "earlier_models": {},
    "performance": None,
    "earlier_outcomes": {},
}
