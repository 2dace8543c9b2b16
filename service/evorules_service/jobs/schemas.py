"""What is sent and shown of a job."""

from typing import Any

from pydantic import Field

from evorules.warnings import DataWarning
from evorules_service.http.shapes import Paging, Shown, Time
from evorules_service.jobs.kinds.train import TrainJob
from evorules_store.tables import Kind, Status

AnyJobRequest = TrainJob


class JobFilter(Paging):
    status: Status | None = None


class Job(Shown):
    id: str
    kind: Kind
    status: Status
    progress: float = Field(description="From 0 to 1.")
    attempt: int = Field(description="How many times a worker has begun it.")
    crashes: int = Field(description="How many of those attempts lost their worker.")
    dataset_id: str | None = Field(description="Null once the dataset is deleted.")
    model_id: str | None = Field(description="The model that it made or uses. Null once that is deleted.")
    error: str | None = Field(description="Why it failed.")
    warnings: list[DataWarning]
    request: dict[str, Any] = Field(description="As submitted, with the defaults filled in.")
    created_at: Time
    started_at: Time | None
    finished_at: Time | None
