"""/v1/models/{ref}/predict. The route reads and writes its JSON itself, which is several times as fast."""

import logging
from functools import partial
from itertools import islice
from typing import Any, cast

import orjson
from fastapi import APIRouter, Request, Response
from pydantic import ValidationError
from starlette.types import Receive, Scope, Send

from evorules.errors import InputError, LimitError
from evorules.faults import refusal
from evorules.monitoring.calls import Rivalry, challenge
from evorules.scoring.answers import Answers
from evorules_service.decision_log.entries import entries_of
from evorules_service.http.bodies import require_json
from evorules_service.http.guard import GuardedRoute
from evorules_service.http.json_size import check_records
from evorules_service.http.openapi import example
from evorules_service.http.strict_json import parse_json
from evorules_service.keys.access import caller_of, needs
from evorules_service.models.routes import Ref
from evorules_service.monitor.counter import Call
from evorules_service.predictions.cache import Answering, Loaded
from evorules_service.predictions.schemas import ANSWER_EXAMPLE, REQUEST_EXAMPLE, Predictions, Records
from evorules_service.predictions.threads import at_once, off_the_loop
from evorules_service.resources import Resources, resources_of
from evorules_store.decision_log.appending import Entry
from evorules_store.queries.calls import BY_ID
from evorules_store.settings import Settings, variable

logger = logging.getLogger(__name__)


class _DirectRoute(GuardedRoute):
    """Skips FastAPI's parameters and exit stacks, which take longer than a prediction. The signature gives /docs."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.app = self._respond

    async def _respond(self, scope: Scope, receive: Receive, send: Send) -> None:
        response = await predict(scope["path_params"]["ref"], Request(scope, receive))
        await response(scope, receive, send)


router = APIRouter(tags=["predictions"], route_class=_DirectRoute, dependencies=[needs("predict")])

# A thread would hold up other calls for about as long, by taking turns with the loop.
_ON_THE_LOOP_SECONDS = 0.006
_BYTE_SECONDS, _ENTRY_SECONDS = 6e-9, 6e-6  # to parse, and to make
_SHORT_BYTES = 2000
_BODY = {"application/json": {"schema": Records.model_json_schema(), "example": REQUEST_EXAMPLE}}


@router.post(
    "/v1/models/{ref}/predict",
    response_model=Predictions,
    responses=example(ANSWER_EXAMPLE),
    openapi_extra={"requestBody": {"required": True, "content": _BODY}},
)
async def predict(ref: Ref, request: Request) -> Response:
    """Gives each record's label, score and band, with the rules that matched and the reasons.

    An alias with a log answers only once the decisions are stored. If they cannot be, this is a 503 or a 507.
    """
    resources = await resources_of(request)
    require_json(request)
    body = await request.body()
    answering = await resources.predictors.answering(ref)
    run = at_once if len(body) < _SHORT_BYTES or _seconds_for(body, answering) < _ON_THE_LOOP_SECONDS else off_the_loop
    call, response, entries = await run(partial(_answer, resources, ref, answering, body))
    if entries:
        await resources.log.keep(ref, answering, caller_of(request).id, entries)
    await run(partial(resources.counter.note, call))
    return response


def _seconds_for(body: bytes, answering: Answering) -> float:
    """Estimates how long a call takes, without parsing it."""
    if len(body) * _BYTE_SECONDS > _ON_THE_LOOP_SECONDS:
        return len(body) * _BYTE_SECONDS
    models = (each.predictor for each in (answering.champion, answering.challenger) if each)
    for_each = sum(model.record_seconds for model in models) + _ENTRY_SECONDS * (answering.log_id is not None)
    return len(body) * _BYTE_SECONDS + body.count(b"{") * for_each


def _answer(resources: Resources, ref: str, answering: Answering, body: bytes) -> tuple[Call, Response, list[Entry]]:
    """Returns the call as it is counted, its answer, and what must be logged before that is sent."""
    loaded, challenger, log_id = answering
    alias = BY_ID if ref == loaded.model_id else ref
    try:
        records = _records(body, resources.settings)
        scored = loaded.predictor.score(records)
        rival = rival_answers(challenger, records) if challenger else None
        call = Call(alias, loaded, challenger, records, scored, rival)
        entries = [] if log_id is None else entries_of(call, log_id, resources.settings)
    except InputError as error:
        resources.counter.note_refusal(alias, loaded, error)
        raise
    warnings = [finding.warning().model_dump() for finding in scored.findings]
    parts = b'{"model_id":"%b","predictions":[' % loaded.model_id.encode(), scored.answers.json
    content = b"".join([*parts, b'],"warnings":%b}' % orjson.dumps(warnings)])
    return call, Response(content, media_type="application/json"), entries


def rival_answers(challenger: Loaded, records: list[dict[str, Any]]) -> Rivalry:
    """Returns the challenger's answers, or none if it fails, since the call must be answered whatever it does."""
    try:
        return challenge(challenger.predictor, records)
    except Exception:
        logger.exception("A challenger failed.")
        return Rivalry(challenger.predictor.program, (), Answers(b"", [], []))


def _records(body: bytes, settings: Settings) -> list[dict[str, Any]]:
    check_records(body, settings)
    given, limit = parse_json(body), settings.max_predict_records
    if not isinstance(given, dict) or "records" not in given:
        raise InputError('records: this field is required. Send {"records": [{...}]}, even for one record.')
    records = given["records"]
    if isinstance(records, list) and len(records) > limit:
        raise LimitError(
            f"The call has {len(records):,} records, and the limit is {limit:,} ({variable('max_predict_records')})."
            " Split it, or upload the records and submit a `score` job."
        )
    if not (isinstance(records, list) and len(given) == 1 and all(type(record) is dict for record in records)):
        try:  # of a million unknown fields, the first few are enough to name
            records = Records.model_validate(dict(islice(given.items(), 10), records=records)).records
        except ValidationError as error:
            raise refusal(error) from None
    return cast(list[dict[str, Any]], records)
