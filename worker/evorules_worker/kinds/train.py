"""Evolves a rule set from a dataset, and measures it."""

from evorules.training.request import TrainingRequest
from evorules.training.run import train
from evorules.warnings import DataWarning
from evorules_store.queries import models
from evorules_store.states import Outcome
from evorules_worker.context import JobContext


def run(context: JobContext) -> Outcome:
    job, dataset = context.job, context.dataset()
    request = TrainingRequest.model_validate(
        {field: value for field, value in job.request.items() if field not in ("kind", "dataset_id")}
    )
    trained = train(context.table(dataset), request, context.progress, context.settings.max_labels)

    earlier = [DataWarning(**warning) for warning in (*dataset.profile["warnings"], *job.warnings)]
    model = models.from_rule_set(trained.rule_set, [*earlier, *trained.warnings])
    model.evaluation = trained.evaluation.model_dump(mode="json") if trained.evaluation else None
    model.reference = trained.reference.model_dump(mode="json")
    model.history = trained.history
    model.request = job.request
    model.dataset_id, model.dataset_hash = dataset.id, dataset.sha256
    return Outcome(model.warnings, model=model)
