"""What is sent and shown of a job."""

from typing import Annotated, Any

from pydantic import Field, WrapValidator, computed_field

from evorules.scoring.summary import ScoreSummary
from evorules.warnings import DataWarning
from evorules_service.http.shapes import Paging, Shown, Time
from evorules_store.decision_log.outcomes import Matching
from evorules_store.tables import Kind, Status
from evorules_worker.kinds import KINDS, AnyKind, JobRequest


def _of_its_kind(given: object, _: object) -> JobRequest:
    """A tagged union would put the kind before each fault's place, as in `train.target`, which is no field."""
    if not isinstance(given, dict):
        raise ValueError("this must be a JSON object")
    if "kind" not in given and "model" in given:
        raise ValueError('a job with a `model` needs "kind": "score" or "kind": "evaluate"')
    kind = given.get("kind", "train")
    if not isinstance(kind, str) or kind not in KINDS:
        raise ValueError(f"`kind` must be one of: {', '.join(KINDS)}")
    return KINDS[kind].model_validate(given)


AnyJobRequest = Annotated[AnyKind, WrapValidator(_of_its_kind)]


class JobFilter(Paging):
    status: Status | None = None


class Job(Shown):
    id: str
    kind: Kind
    status: Status
    progress: float = Field(description="From 0 to 1.")
    attempt: int = Field(description="How many times a worker has begun it.")
    crashes: int = Field(description="How many of those attempts lost their worker.")
    dataset_id: str | None = Field(description="The dataset that it reads or made. Null once that is deleted.")
    model_id: str | None = Field(description="The model that it made or uses. Null once that is deleted.")
    against_id: str | None = Field(description="What an `evaluate` job compares with, or a training starts from.")
    error: str | None = Field(description="Why it failed.")
    warnings: list[DataWarning]
    summary: ScoreSummary | Matching | None = Field(description="What a `score` or an `outcomes` job came to.")
    request: dict[str, Any] = Field(description="As submitted, with the defaults filled in.")
    created_at: Time
    started_at: Time | None
    finished_at: Time | None

    @computed_field(description="What it does, in a few words.")  # type: ignore[prop-decorator]
    @property
    def title(self) -> str:
        return KINDS[self.kind].title(self.request)
