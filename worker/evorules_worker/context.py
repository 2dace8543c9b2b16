"""What every kind of job is given."""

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

    def dataset(self) -> Dataset:
        assert self.job.dataset_id is not None  # a constraint holds this while the job is live
        with self.database.read() as session:
            return datasets.get(session, self.job.dataset_id)

    def content(self, dataset: Dataset) -> bytes:
        """The bytes that were uploaded."""
        return b"".join(files.read(self.database, files.describe(self.database, dataset.file_id)))

    def table(self, dataset: Dataset) -> Table:
        """The dataset's rows, read as they were at the upload."""
        limits = ReadLimits(max_unpacked_bytes=self.settings.max_unpacked_bytes, max_columns=self.settings.max_columns)
        return read_dataset(
            self.content(dataset), dataset.filename, ReadOptions.model_validate(dataset.options), limits
        )
