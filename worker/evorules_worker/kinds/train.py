"""Training jobs."""

from typing import Literal

from evorules.training.plan import plan_training
from evorules.training.request import TrainingRequest
from evorules.warnings import DataWarning
from evorules_store import decided
from evorules_store.states import Outcome
from evorules_store.tables import Document
from evorules_worker.context import JobContext
from evorules_worker.kinds.request import JobRequest


class TrainJob(TrainingRequest, JobRequest):
    """Evolves a rule set. Only `dataset_id` and `target` are needed."""

    makes_model = True
    kind: Literal["train"] = "train"

    @staticmethod
    def title(request: Document) -> str:
        return f"Training rules for {request['target']}"

    def check(self, context: JobContext) -> list[DataWarning]:
        return list(plan_training(self, context.profile, context.settings.max_labels).warnings)

    def run(self, context: JobContext) -> Outcome:
        from joblib import cpu_count  # which heeds a container's limit

        from evorules.training.run import train

        job, dataset, settings = context.job, context.dataset, context.settings
        threads = settings.job_threads or max(1, cpu_count() // settings.worker_concurrency)
        trained = train(context.table(), self, context.progress, settings.max_labels, threads)
        model = decided.to_row(trained)
        model.name = self.name
        model.history = trained.history
        model.request = job.request
        model.dataset_id, model.dataset_hash = dataset.id, dataset.sha256
        return Outcome(model.warnings, model=model)
