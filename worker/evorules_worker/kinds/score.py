"""Predicts every row of a dataset, into a CSV file."""

from evorules.exports.scores import Scoring
from evorules.tables.options import ReadOptions
from evorules.tables.profile.schema import Profile
from evorules_store import files
from evorules_store.queries import models
from evorules_store.states import Outcome
from evorules_worker.context import JobContext


def run(context: JobContext) -> Outcome:
    job, dataset = context.job, context.dataset()
    assert job.model_id is not None  # a model cannot be deleted while a live job uses it
    with context.database.read() as session:
        rule_set = models.to_rule_set(models.get(session, job.model_id))
    scoring = Scoring(
        rule_set,
        context.content(dataset),
        dataset.filename,
        Profile.model_validate(dataset.profile),
        ReadOptions.model_validate(dataset.options),
        context.limits,
        context.progress,
    )
    with files.new_file(context.database, dataset.id, "text/csv; charset=utf-8", scoring.chunks()) as file:
        return Outcome([*job.warnings, *(warning.model_dump() for warning in scoring.warnings)], result_id=file.id)
