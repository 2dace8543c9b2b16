"""What pages show beside their main subject: names for ids, and what is related to it."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from sqlalchemy import select
from sqlalchemy.orm import Session

from evorules.rules.rule_set import RuleSet
from evorules.tables.profile.schema import Profile
from evorules_service.models.schemas import ModelSummary
from evorules_store.database import Database
from evorules_store.queries import datasets, models
from evorules_store.tables import Alias, ApiKey, Dataset, Job, Model

PAGE_ROWS = 25
_CHOICES = 100
_MOST_ANCESTORS = 50


@dataclass(frozen=True)
class Subject:
    """The model that a page is about. `dataset` is what it was trained on, or else its nearest ancestor."""

    row: Model
    rule_set: RuleSet
    aliases: list[str]
    dataset: Dataset | None

    @property
    def profile(self) -> Profile | None:
        return None if self.dataset is None else Profile.model_validate(self.dataset.profile)


@dataclass(frozen=True)
class ListedModel:
    row: Model
    summary: ModelSummary
    aliases: list[str]
    dataset: str | None


def subject(database: Database, ref: str) -> Subject:
    with database.read() as session:
        model = models.get(session, ref)
        aliases = _aliases(session, [model.id])[model.id]
        return Subject(model, models.to_rule_set(model), aliases, _training_dataset(session, model))


def listed_models(session: Session, rows: list[Model]) -> list[ListedModel]:
    aliases = _aliases(session, [row.id for row in rows])
    names = dataset_names(session, (row.dataset_id for row in rows))
    return [ListedModel(row, ModelSummary.of(row), aliases[row.id], names.get(row.dataset_id)) for row in rows]


def models_of(session: Session, dataset_id: str) -> list[ListedModel]:
    query = select(Model).where(Model.dataset_id == dataset_id).order_by(Model.created_at.desc()).limit(PAGE_ROWS)
    return listed_models(session, list(session.scalars(query)))


def models_by_id(session: Session, ids: Iterable[str]) -> dict[str, ListedModel]:
    rows = list(session.scalars(select(Model).where(Model.id.in_(set(ids)))))
    return {listed.row.id: listed for listed in listed_models(session, rows)}


def jobs_using(session: Session, model_id: str) -> list[Job]:
    query = select(Job).where(Job.model_id == model_id, Job.kind != "train")
    return list(session.scalars(query.order_by(Job.created_at.desc()).limit(PAGE_ROWS)))


def dataset_names(session: Session, ids: Iterable[str | None]) -> dict[str | None, str]:
    return dict(session.execute(select(Dataset.id, Dataset.name).where(Dataset.id.in_(set(ids)))).all())


def key_names(session: Session, ids: Iterable[str | None]) -> dict[str, str]:
    return dict(session.execute(select(ApiKey.id, ApiKey.name).where(ApiKey.id.in_(set(ids)))).all())


def dataset_choices(session: Session, model: Subject) -> list[Dataset]:
    """The model's own dataset, and then the newest."""
    own = [] if model.dataset is None else [model.dataset]
    return list({row.id: row for row in (*own, *datasets.newest(session, _CHOICES).items)}.values())


def rival_choices(session: Session, model: Subject) -> list[ListedModel]:
    """Other models of the same target, those with an alias first."""
    aliased = session.scalars(select(Model).join(Alias, Alias.model_id == Model.id).limit(_CHOICES))
    rows = {row.id: row for row in (*aliased, *models.newest(session, _CHOICES).items) if row.id != model.row.id}
    return listed_models(session, [row for row in rows.values() if row.rule_set["target"] == model.rule_set.target])


def _aliases(session: Session, model_ids: list[str]) -> dict[str, list[str]]:
    found = defaultdict(list)
    for alias in session.scalars(select(Alias).where(Alias.model_id.in_(model_ids)).order_by(Alias.name)):
        found[alias.model_id].append(alias.name)
    return found


def _training_dataset(session: Session, model: Model) -> Dataset | None:
    dataset_id, parent_id = model.dataset_id, model.parent_id
    for _ in range(_MOST_ANCESTORS):
        if dataset_id is not None or parent_id is None:
            break
        origin = select(Model.dataset_id, Model.parent_id).where(Model.id == parent_id)
        dataset_id, parent_id = session.execute(origin).first() or (None, None)
    return None if dataset_id is None else session.get(Dataset, dataset_id)
