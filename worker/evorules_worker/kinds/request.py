"""What every kind of job has."""

from abc import abstractmethod
from typing import ClassVar

from pydantic import BaseModel, ConfigDict, Field

from evorules.warnings import DataWarning
from evorules_store.states import Outcome
from evorules_store.tables import Document, Kind
from evorules_worker.context import JobContext


class JobRequest(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    makes_model: ClassVar[bool] = False
    """Or else it uses one, and its result is a file."""

    kind: Kind
    dataset_id: str = Field(description="The dataset to work on.")

    @staticmethod
    @abstractmethod
    def title(request: Document) -> str:
        """What a stored job does, in a few words."""

    @abstractmethod
    def check(self, context: JobContext) -> list[DataWarning]:
        """In the service: raises for all that can be refused without the rows.

        It notes in `context.job` the models that it will use, which pins an alias and keeps them from deletion.
        """

    @abstractmethod
    def run(self, context: JobContext) -> Outcome:
        """In a worker. It may run twice, so it changes nothing that others see. InputError is for the user to mend."""
