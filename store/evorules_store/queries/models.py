"""Models. A `ref` is a model's id or an alias."""

from collections.abc import Collection, Iterable
from importlib.metadata import version
from typing import NamedTuple

from sqlalchemy import func, null, or_, select
from sqlalchemy.orm import Session, load_only

from evorules.rules.definition import Coverage
from evorules.rules.rule_set import RuleSet
from evorules.training.spec import TrainingSpec
from evorules.warnings import DataWarning
from evorules_store.decision_log import deployments
from evorules_store.errors import ConflictError, ForbiddenError, NotFoundError
from evorules_store.queries import jobs
from evorules_store.queries.paging import Page, page
from evorules_store.tables import Alias, AliasChange, Dataset, Deployment, Job, Model

ENGINE_VERSION = version("evorules")
_MOST_ANCESTORS = 50
_LISTED = select(Model).options(
    load_only(
        Model.name, Model.summary, Model.job_id, Model.dataset_id, Model.parent_id, Model.created_at, raiseload=True
    )
)


def from_rule_set(rule_set: RuleSet, warnings: Iterable[DataWarning], spec: TrainingSpec | None = None) -> Model:
    """Returns a row that is not stored yet. Without a `spec`, it is that of an import."""
    coverage = rule_set.coverage
    return Model(
        rule_set=rule_set.to_dict(),
        spec=(spec or TrainingSpec.of_import(rule_set)).to_dict(),
        text=str(rule_set),
        coverage=None if coverage is None else {rule: counts.model_dump() for rule, counts in coverage.items()},
        warnings=[warning.model_dump() for warning in dict.fromkeys(warnings)],
        engine_version=ENGINE_VERSION,
    )


def to_rule_set(model: Model) -> RuleSet:
    """The rule set, with its coverage if it was trained."""
    rule_set = RuleSet.from_dict(model.rule_set)
    if model.coverage is None:
        return rule_set
    return rule_set.with_coverage({rule: Coverage(**counts) for rule, counts in model.coverage.items()})


class Serving(NamedTuple):
    """All that can change of what answers for a ref."""

    model_id: str
    challenger_id: str | None
    references_given: int
    log_id: str | None


def resolve(session: Session, ids: Collection[str]) -> dict[str, Serving]:
    """Returns what answers for every alias, and for each of the ids that still has its model."""
    given = Model.references_given
    by_id = select(Model.id, Model.id, null(), given, null()).where(Model.id.in_(ids))
    by_alias = select(Alias.name, Model.id, Alias.challenger_id, given, Alias.log_id)
    by_alias = by_alias.join(Model, Model.id == Alias.model_id)
    found = session.execute(by_alias.union_all(by_id))
    return {ref: Serving._make(serving) for ref, *serving in found}


def get(session: Session, ref: str, *, keep: bool = False) -> Model:
    """Returns a model by its id or an alias. With `keep`, nobody can delete it until the transaction ends."""
    # One statement, or an alias could move on, and its old model be deleted, between two.
    aliased = select(Alias.model_id).where(Alias.name == ref).scalar_subquery()
    query = select(Model).where(Model.id == func.coalesce(aliased, ref))
    model = session.scalar(query.with_for_update(read=True) if keep else query)
    if model is None:
        raise NotFoundError.of("model", ref)
    return model


def newest(session: Session, limit: int, cursor: str | None = None, dataset_id: str | None = None) -> Page[Model]:
    """Returns a page of models, newest first, with only the fields that lists show."""
    query = _LISTED if dataset_id is None else _LISTED.where(Model.dataset_id == dataset_id)
    return page(session, Model, query, limit, cursor)


def with_ids(session: Session, ids: Iterable[str]) -> list[Model]:
    return list(session.scalars(_LISTED.where(Model.id.in_(set(ids)))))


def aliased(session: Session, limit: int) -> list[Model]:
    return list(session.scalars(_LISTED.join(Alias, Alias.model_id == Model.id).limit(limit)))


def stored_as(session: Session, rule_set: RuleSet, parent_id: str | None) -> list[Model]:
    """The imports or edits that have just these rules and this parent, newest first."""
    query = select(Model).filter_by(parent_id=parent_id, job_id=None)
    if parent_id is None:  # these are many; a child's text may hold its parent's counts
        query = query.filter_by(text=str(rule_set))
    return [row for row in session.scalars(query.order_by(Model.created_at.desc())) if to_rule_set(row) == rule_set]


def training_dataset(session: Session, model: Model) -> Dataset | None:
    """What the model was trained on, or else its nearest ancestor that was."""
    dataset_id, parent_id = model.dataset_id, model.parent_id
    for _ in range(_MOST_ANCESTORS):
        if dataset_id is not None or parent_id is None:
            break
        origin = select(Model.dataset_id, Model.parent_id).where(Model.id == parent_id)
        dataset_id, parent_id = session.execute(origin).first() or (None, None)
    return None if dataset_id is None else session.get(Dataset, dataset_id)


def require_not_serving(session: Session, model_id: str) -> None:
    """Raises ForbiddenError if an alias points to the model, as only an admin may then change it."""
    if alias := session.scalar(select(Alias.name).where(Alias.model_id == model_id).limit(1)):
        raise ForbiddenError(
            f"The model {model_id} serves the alias {alias!r}, so this needs a key with the scope admin."
        )


def delete(session: Session, ref: str, by_admin: bool = True) -> str:
    """Returns the model's id. Only an admin may delete one that an alias has ever pointed to."""
    model = get(session, ref)
    session.execute(select(Model.id).where(Model.id == model.id).with_for_update())  # waits for those who keep it
    alias = session.scalar(select(Alias.name).where(Alias.model_id == model.id).limit(1))
    if alias is not None:
        raise ConflictError(f"The alias {alias!r} points to the model {model.id}. Point it to another one first.")
    if alias := session.scalar(select(Alias.name).where(Alias.challenger_id == model.id).limit(1)):
        raise ConflictError(f"The model {model.id} is the challenger of the alias {alias!r}. End that trial first.")
    if not by_admin and (alias := session.scalar(select(AliasChange.alias).filter_by(model_id=model.id).limit(1))):
        raise ForbiddenError(
            f"The model {model.id} has served the alias {alias!r}, so deleting it needs an admin's key."
        )
    named = or_(Deployment.model_id == model.id, Deployment.challenger_id == model.id)
    deployments.release(session, named, f"The model {model.id}")
    jobs.refuse_if_live(session, or_(Job.model_id == model.id, Job.against_id == model.id), f"The model {model.id}")
    session.delete(model)
    return model.id
