"""Requests and answers that /docs shows."""

from fastapi.openapi.models import Example

from evorules_service.jobs.examples import ALIAS, MODEL_ID

_EARLIER_ID = "mdl_5f09c2d7e41b8a36"

TARGETS = {
    "point": Example(summary="Point it to a model", value={"model_id": MODEL_ID}),
    "guarded": Example(
        summary="Only if nobody has moved it meanwhile", value={"model_id": MODEL_ID, "expected_model_id": _EARLIER_ID}
    ),
    "challenged": Example(summary="With a challenger", value={"model_id": _EARLIER_ID, "challenger_id": MODEL_ID}),
    "logged": Example(
        summary="With a log, and a note",
        value={"model_id": MODEL_ID, "log": {"id": "application_id", "days": 2555}, "note": "Approved on 4 May."},
    ),
}

NOTES = {"noted": Example(summary="With a note", value={"note": "Too many referrals."})}

_BY = {"challenger_id": None, "log": None, "note": None, "changed_by": "key_7c31e8a05d92f4b6", "undone": False}
_FIRST = {"action": "set", "model_id": _EARLIER_ID, **_BY, "created_at": "2026-04-02T14:10:00Z"}
CHANGE = {"action": "set", "model_id": MODEL_ID, **_BY, "created_at": "2026-05-04T09:40:00Z"}
_ROLLBACK = {"action": "rollback", "model_id": _EARLIER_ID, **_BY, "created_at": "2026-05-04T11:05:00Z"}

SUMMARY = {"name": ALIAS, "model_id": MODEL_ID, "challenger_id": None, "log": None, "created_at": _FIRST["created_at"]}
MOVED = {**SUMMARY, "history": [CHANGE, _FIRST]}
ROLLED_BACK = {**SUMMARY, "model_id": _EARLIER_ID, "history": [_ROLLBACK, {**CHANGE, "undone": True}, _FIRST]}
