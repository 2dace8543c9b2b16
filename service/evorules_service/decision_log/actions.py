"""Reading logged decisions. These block, so call them from a thread."""

from collections.abc import Iterable

import orjson
from sqlalchemy.orm import Session

from evorules_service.aliases.schemas import Change
from evorules_service.decision_log.schemas import ChallengerAnswer, DecisionFilter, LoggedDecision
from evorules_service.http.shapes import Listing
from evorules_store.database import Database
from evorules_store.decision_log import deployments, entries
from evorules_store.errors import NotFoundError
from evorules_store.queries import aliases
from evorules_store.tables import Deployment


def newest(database: Database, alias: str, wanted: DecisionFilter) -> Listing[LoggedDecision]:
    with database.read() as session:
        own = deployments.of_alias(session, aliases.get(session, alias).name)
        page = entries.newest(session, list(own), wanted.id, wanted, wanted.limit, wanted.cursor)
        return Listing[LoggedDecision](items=_shown(session, own, page.items), next=page.next)


def numbered(database: Database, alias: str, number: int) -> LoggedDecision:
    with database.read() as session:
        own = deployments.of_alias(session, alias)
        if (found := entries.numbered(session, list(own), number)) is None:
            raise NotFoundError("There is no such decision. It may have been erased, or its days may be up.")
        return _shown(session, own, [found])[0]


def _shown(session: Session, own: dict[int, Deployment], found: Iterable[entries.Logged]) -> list[LoggedDecision]:
    shown = []
    for entry, outcome in found:
        deployment, challenger = own[entry.deployment_id], None
        if deployment.challenger_id:
            answer = orjson.loads(entry.challenger_prediction or "null")
            challenger = ChallengerAnswer(model_id=deployment.challenger_id, prediction=answer)
        change = aliases.put_live(session, deployment.alias, deployment.model_id, entry.at)
        decision = {
            "id": entry.record_id,
            "at": entry.at,
            "model_id": deployment.model_id,
            "record": orjson.loads(entry.record),
            "prediction": orjson.loads(entry.prediction),
            "outcome": outcome,
            "challenger": challenger,
            "key_id": entry.key_id,
            "put_live": change and Change.model_validate(change),
            "number": entry.number,
        }
        shown.append(LoggedDecision.model_validate(decision))
    return shown
