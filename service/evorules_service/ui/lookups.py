"""What pages show beside their main subject: names for ids, and what is related to it."""

from collections.abc import Iterable
from dataclasses import dataclass

from sqlalchemy.orm import Session

from evorules.rules.rule_set import RuleSet
from evorules.tables.profile.schema import Profile
from evorules_service.models.schemas import ModelSummary
from evorules_service.ui import naming
from evorules_store.database import Database
from evorules_store.queries import aliases, datasets, keys, models
from evorules_store.references import counted_rule_set
from evorules_store.tables import Dataset, Model

PAGE_ROWS = 25
_CHOICES = 100


@dataclass(frozen=True)
class Subject:
    """The model that a page is about. `dataset` is what it was trained on, or else its nearest ancestor."""

    row: Model
    rule_set: RuleSet
    aliases: list[str]
    dataset: Dataset | None
    parent: Model | None

    @property
    def dataset_id(self) -> str | None:
        return None if self.dataset is None else self.dataset.id

    @property
    def profile(self) -> Profile | None:
        return None if self.dataset is None else Profile.model_validate(self.dataset.profile)


@dataclass(frozen=True)
class ListedModel:
    row: Model
    summary: ModelSummary
    aliases: list[str]
    dataset: str | None
    parent: str | None


def subject(database: Database, ref: str) -> Subject:
    with database.read() as session:
        model = models.get(session, ref)
        names = aliases.names_by_model(session, [model.id])[model.id]
        parent = next(iter(models.with_ids(session, filter(None, [model.parent_id]))), None)
        return Subject(model, counted_rule_set(model), names, models.training_dataset(session, model), parent)


def listed_models(session: Session, rows: list[Model]) -> list[ListedModel]:
    pointing = aliases.names_by_model(session, [row.id for row in rows])
    names = datasets.names(session, (row.dataset_id for row in rows))
    parents = models.with_ids(session, (row.parent_id for row in rows if row.parent_id))
    titles: dict[str | None, str] = {parent.id: naming.title(parent) for parent in parents}
    return [
        ListedModel(row, ModelSummary.of(row), pointing[row.id], names.get(row.dataset_id), titles.get(row.parent_id))
        for row in rows
    ]


def models_of(session: Session, dataset_id: str) -> list[ListedModel]:
    return listed_models(session, models.newest(session, PAGE_ROWS, dataset_id=dataset_id).items)


def models_by_id(session: Session, ids: Iterable[str]) -> dict[str, ListedModel]:
    return {listed.row.id: listed for listed in listed_models(session, models.with_ids(session, ids))}


def dataset_choices(session: Session, model: Subject | None = None) -> list[Dataset]:
    """The newest first, and last the model's own, which would flatter it."""
    own = [] if model is None or model.dataset is None else [model.dataset]
    rows = {row.id: row for row in (*datasets.newest(session, _CHOICES).items, *own)}.values()
    return sorted(rows, key=lambda row: any(row.sha256 == trained.sha256 for trained in own))


def rival_choices(session: Session, model_id: str) -> list[ListedModel]:
    """Returns other models of the same target, those with an alias first."""
    aliased, [own] = models.aliased(session, _CHOICES), models.with_ids(session, [model_id])
    rows = {row.id: row for row in (*aliased, *models.newest(session, _CHOICES).items) if row.id != model_id}
    return listed_models(session, [row for row in rows.values() if row.summary["target"] == own.summary["target"]])


def key_names(session: Session) -> dict[str, str]:
    return {key.id: key.name for key in keys.every(session)}
