"""Training jobs."""

from typing import Literal

from evorules.training.plan import plan_training
from evorules.training.request import TrainingRequest
from evorules.warnings import DataWarning
from evorules_store import decided, specs
from evorules_store.states import Outcome
from evorules_store.tables import Document
from evorules_worker.context import JobContext
from evorules_worker.kinds.request import DatasetRequest

# Of cells times labels. Below it a `weighted` fit is mostly Python, and threads only wait for each other.
_LEAST_FOR_THREADS = 200_000


class TrainJob(TrainingRequest, DatasetRequest):
    """Evolves a rule set. Only `dataset_id` and `target` are needed."""

    result = "its model: GET /v1/models/{model_id}"
    kind: Literal["train"] = "train"

    @staticmethod
    def title(request: Document) -> str:
        return f"Training rules for {request['target']}"

    def check(self, context: JobContext) -> list[DataWarning]:
        parent = None
        if isinstance(self.start_from, str):
            start = context.model(self.start_from)
            context.job.against_id, parent = start.id, specs.as_parent(start)
        return plan_training(self, context.profile, context.settings.max_labels, parent).warnings

    def run(self, context: JobContext) -> Outcome:
        from evorules.training.run import train

        job, dataset, settings = context.job, context.dataset, context.settings
        parent = specs.as_parent(context.model(job.against_id)) if job.against_id else None
        # An alias may move on, so the spec names the model that it stood for.
        request = self.model_copy(update={"start_from": job.against_id}) if parent else self
        trained = train(context.table(), request, context.progress, settings.max_labels, self._threads(context), parent)
        model = decided.to_row(trained, trained.spec)
        model.name, model.history, model.parent_id = self.name, trained.history, job.against_id
        model.request = self.model_dump(mode="json") | trained.request.model_dump(mode="json", exclude={"name"})
        model.front = [entry.model_dump(mode="json") for entry in trained.front]
        model.changes = trained.changes.model_dump(mode="json") if trained.changes else None
        model.dataset_id, model.dataset_hash = dataset.id, dataset.sha256
        return Outcome(model.warnings, model=model)

    def _threads(self, context: JobContext) -> int:
        from joblib import cpu_count  # which heeds a container's limit

        profile, settings = context.profile, context.settings
        if settings.job_threads:
            return settings.job_threads
        work = profile.rows * len(profile.columns) * profile.column(self.target).distinct
        is_small = self.method == "weighted" and work < _LEAST_FOR_THREADS
        return 1 if is_small else max(1, cpu_count() // settings.worker_concurrency)
