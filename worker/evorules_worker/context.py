"""What every kind of job is given, when it is checked and when it runs."""

import io
from collections.abc import Iterable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from evorules.progress import Progress, silent
from evorules.tables.options import ReadLimits, ReadOptions
from evorules.tables.profile.schema import Profile
from evorules.warnings import DataWarning
from evorules_store import files
from evorules_store.database import Database
from evorules_store.queries import datasets, models
from evorules_store.settings import Settings
from evorules_store.states import Outcome
from evorules_store.tables import Dataset, Document, File, Job, Model

if TYPE_CHECKING:
    from evorules.tables.dataset import Dataset as Table


@dataclass(frozen=True)
class JobContext:
    """Call `progress` between steps: it raises when the job must stop."""

    job: Job
    database: Database
    settings: Settings
    progress: Progress = silent
    dataset_id: str | None = None
    """Set to read another dataset than the job's own."""

    @cached_property
    def dataset(self) -> Dataset:
        assert self.job.dataset_id is not None  # a constraint holds this while the job is live
        with self.database.read() as session:
            return datasets.get(session, self.dataset_id or self.job.dataset_id)

    @cached_property
    def profile(self) -> Profile:
        return Profile.model_validate(self.dataset.profile)

    @property
    def options(self) -> ReadOptions:
        return ReadOptions.model_validate(self.dataset.options | self.dataset.guesses)

    @property
    def limits(self) -> ReadLimits:
        return ReadLimits(max_unpacked_bytes=self.settings.max_unpacked_bytes, max_columns=self.settings.max_columns)

    def model(self, ref: str) -> Model:
        with self.database.read() as session:
            return models.get(session, ref)

    def content(self) -> bytes:
        """The bytes that were uploaded."""
        buffer = io.BytesIO()  # b"".join would hold them twice
        buffer.writelines(files.read(self.database, files.describe(self.database, self.dataset.file_id)))
        return buffer.getvalue()

    def table(self) -> "Table":
        """The dataset's rows, read as they were at the upload."""
        from evorules.tables.reading import read_dataset  # the service does without polars

        return read_dataset(self.content(), self.dataset.filename, self.options, self.limits, self.profile)

    def new_file(self, media_type: str, content: Iterable[bytes]) -> AbstractContextManager[File]:
        return files.new_file(self.database, self.dataset.id, media_type, content)

    def outcome(self, result: File, warnings: Iterable[DataWarning], summary: Document | None = None) -> Outcome:
        found = [warning.model_dump() for warning in warnings]
        return Outcome([*self.job.warnings, *found], result_id=result.id, summary=summary)
