"""Measures a stored model, or an edit that is not stored yet, on a dataset. The result is a JSON file."""

from evorules.evaluation.assessment import assess
from evorules.evaluation.reference import Reference
from evorules.rules.rule_set import RuleSet
from evorules.rules.tidying import tidy
from evorules_store import files
from evorules_store.queries import models
from evorules_store.states import Outcome
from evorules_worker.context import JobContext


def run(context: JobContext) -> Outcome:
    job, dataset = context.job, context.dataset()
    with context.database.read() as session:
        model, against = (models.get(session, ref) if ref else None for ref in (job.model_id, job.against_id))
    assessment = assess(
        models.to_rule_set(model) if model else tidy(RuleSet.from_dict(job.request["rule_set"]))[0],
        context.table(dataset),
        Reference.model_validate(model.reference) if model and model.reference else None,
        models.to_rule_set(against) if against else None,
        job.request["by"],
        context.progress,
    )
    warnings = [*job.warnings, *(warning.model_dump() for warning in assessment.warnings)]
    content = assessment.model_dump_json().encode()
    with files.new_file(context.database, dataset.id, "application/json", [content]) as file:
        return Outcome(warnings, result_id=file.id)
