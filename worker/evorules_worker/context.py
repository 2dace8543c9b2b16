"""What every kind of job is given."""

import io
from dataclasses import dataclass

from evorules.progress import Progress
from evorules.tables.dataset import Dataset as Table
from evorules.tables.reading import ReadLimits, ReadOptions, read_dataset
from evorules_store import files
from evorules_store.database import Database
from evorules_store.queries import datasets
from evorules_store.settings import Settings
from evorules_store.tables import Dataset, Job


@dataclass(frozen=True)
class JobContext:
    """Call `progress` between steps: it raises when the job must stop."""

    job: Job
    database: Database
    settings: Settings
    progress: Progress

    @property
    def limits(self) -> ReadLimits:
        return ReadLimits(max_unpacked_bytes=self.settings.max_unpacked_bytes, max_columns=self.settings.max_columns)

    def dataset(self) -> Dataset:
        assert self.job.dataset_id is not None  # a constraint holds this while the job is live
        with self.database.read() as session:
            return datasets.get(session, self.job.dataset_id)

    def content(self, dataset: Dataset) -> bytes:
        """The bytes that were uploaded."""
        buffer = io.BytesIO()  # b"".join would hold them twice
        buffer.writelines(files.read(self.database, files.describe(self.database, dataset.file_id)))
        return buffer.getvalue()

    def table(self, dataset: Dataset) -> Table:
        """The dataset's rows, read as they were at the upload."""
        options = ReadOptions.model_validate(dataset.options)
        return read_dataset(self.content(dataset), dataset.filename, options, self.limits)
