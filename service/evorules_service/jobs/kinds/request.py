"""What the request of every kind of job has."""

from abc import abstractmethod
from dataclasses import dataclass

from pydantic import Field
from sqlalchemy.orm import Session

from evorules.tables.profile.schema import Profile
from evorules.warnings import DataWarning
from evorules_service.http.shapes import Strict
from evorules_store.settings import Settings
from evorules_store.tables import Kind


@dataclass(frozen=True)
class Checked:
    """What a check found: warnings, and the ids of the models that the job will use."""

    warnings: list[DataWarning]
    model_id: str | None = None
    against_id: str | None = None


class JobRequest(Strict):
    kind: Kind
    dataset_id: str = Field(description="The dataset to work on.")

    @abstractmethod
    def check(self, session: Session, profile: Profile, settings: Settings) -> Checked:
        """Raises for all that can be refused without the rows. It only reads."""
