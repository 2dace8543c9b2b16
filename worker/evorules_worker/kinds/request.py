"""What every kind of job has."""

from abc import abstractmethod
from typing import ClassVar

from pydantic import BaseModel, ConfigDict, Field
from sqlalchemy.orm import Session

from evorules.warnings import DataWarning
from evorules_store.states import Outcome
from evorules_store.tables import Document, Job, Kind
from evorules_worker.context import JobContext


class JobRequest(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    result: ClassVar[str | None] = None
    """Where to find what it made, unless that is a file."""

    kind: Kind

    @staticmethod
    @abstractmethod
    def title(request: Document) -> str:
        """What a stored job does, in a few words."""

    @abstractmethod
    def check(self, context: JobContext) -> list[DataWarning]:
        """Raises, in the service, for all that can be refused without the rows, and returns the warnings.

        It notes in `context.job` the models that it will use, which pins an alias and keeps them from deletion.
        """

    def require_no_admin(self, session: Session, job: Job) -> None:
        """Raises ForbiddenError if only an admin may ask for this job, which `check` has seen."""

    @abstractmethod
    def run(self, context: JobContext) -> Outcome:
        """Does the job, in a worker.

        It may run twice, which must do no more than once. InputError is for the user to mend.
        """


class DatasetRequest(JobRequest):
    """A job that reads a dataset."""

    dataset_id: str = Field(description="The dataset to work on.")
