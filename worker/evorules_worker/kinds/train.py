"""Training jobs."""

from typing import Literal

from evorules.starting.completing import planned
from evorules.training.request import TrainingRequest
from evorules.warnings import DataWarning
from evorules_store import decided, origins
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
        origin = None
        if isinstance(self.start_from, str):
            start = context.model(self.start_from)
            context.job.against_id, origin = start.id, origins.origin_of(start)
        return list(planned(self, origin, context.profile, context.settings.max_labels)[1].warnings)

    def run(self, context: JobContext) -> Outcome:
        from joblib import cpu_count  # which heeds a container's limit

        from evorules.training.run import train

        job, dataset, settings = context.job, context.dataset, context.settings
        threads = settings.job_threads or max(1, cpu_count() // settings.worker_concurrency)
        origin = origins.origin_of(context.model(job.against_id)) if job.against_id else None
        trained = train(context.table(), self, context.progress, settings.max_labels, threads, origin)
        model = decided.to_row(trained)
        model.name = self.name
        model.history = trained.history
        model.request = trained.request.model_dump(mode="json") | ({"start_from": job.against_id} if origin else {})
        model.parent_id, model.origin = job.against_id, {"last_number": trained.last_number}
        model.changes = trained.changes.model_dump(mode="json") if trained.changes else None
        model.dataset_id, model.dataset_hash = dataset.id, dataset.sha256
        return Outcome(model.warnings, model=model)
