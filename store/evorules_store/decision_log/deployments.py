"""Which alias, model and challenger the logged decisions name."""

from sqlalchemy import ColumnElement, delete, exists, select
from sqlalchemy.orm import Session

from evorules_store.errors import ConflictError
from evorules_store.tables import Deployment, LogEntry


def id_of(session: Session, alias: str, model_id: str, challenger_id: str | None) -> int:
    """Makes the deployment if it is new. Two processes may each make one, which does no harm."""
    named = {"alias": alias, "model_id": model_id, "challenger_id": challenger_id}
    if (known := session.scalar(select(Deployment.id).filter_by(**named).limit(1))) is not None:
        return known
    session.add(made := Deployment(**named))
    session.flush()
    return made.id


def of_alias(session: Session, alias: str) -> dict[int, Deployment]:
    return {row.id: row for row in session.scalars(select(Deployment).filter_by(alias=alias))}


def release(session: Session, naming: ColumnElement[bool], what: str) -> None:
    """Clears the way to delete an alias or a model. Raises ConflictError while any logged decision names it."""
    held = session.scalars(select(Deployment).where(naming).with_for_update()).all()  # waits for entries being added
    for deployment in held:
        if session.scalar(select(exists().where(LogEntry.deployment_id == deployment.id))):
            raise ConflictError(
                f"{what} cannot be deleted while decisions in the log of {deployment.alias!r} name it. They go when"
                " their days are up."
            )
    session.execute(delete(Deployment).where(Deployment.id.in_([deployment.id for deployment in held])))
