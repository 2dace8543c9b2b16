"""Evaluate jobs."""

from typing import Any, Literal, Self

from pydantic import Field, model_validator

from evorules.evaluation.assessment import assess, check_assessment
from evorules.evaluation.reference import Reference
from evorules.rules.rule_set import RuleSet
from evorules.rules.tidying import tidy
from evorules.scoring.checks import dataset_warnings
from evorules.warnings import DataWarning
from evorules_store.importing import read_rule_set
from evorules_store.queries import models
from evorules_store.states import Outcome
from evorules_store.tables import Document
from evorules_worker.context import JobContext
from evorules_worker.kinds.request import JobRequest


class EvaluateJob(JobRequest):
    """Measures a model and each of its rules. Without labels, it still shows drift and the rows that change."""

    kind: Literal["evaluate"]
    model: str | None = Field(default=None, description="A model's id, or an alias, which is resolved now.")
    rule_set: dict[str, Any] | None = Field(default=None, description="In place of `model`: an edit not yet stored.")
    against: str | None = Field(default=None, description="Another model, or an alias, to compare it with.")
    by: str | None = Field(default=None, description="A column: the figures also come for each of its values.")

    @model_validator(mode="after")
    def _one_subject(self) -> Self:
        if (self.model is None) == (self.rule_set is None):
            raise ValueError("give either `model` or `rule_set`")
        return self

    @staticmethod
    def title(request: Document) -> str:
        return "Measuring an edit" if request.get("rule_set") else "Measuring a model"

    def check(self, context: JobContext) -> list[DataWarning]:
        job, profile = context.job, context.profile
        model, against = (None if ref is None else context.model(ref) for ref in (self.model, self.against))
        job.model_id, job.against_id = (row.id if row else None for row in (model, against))
        rule_set, found = (models.to_rule_set(model), []) if model else read_rule_set(self.rule_set, context.settings)
        rivals = [models.to_rule_set(against)] if against else []
        check_assessment(rule_set, profile, rivals[0] if rivals else None, self.by)
        return [*found, *dataset_warnings([rule_set, *rivals], profile, also=(rule_set.target, self.by))]

    def run(self, context: JobContext) -> Outcome:
        model, against = (context.model(ref) if ref else None for ref in (context.job.model_id, context.job.against_id))
        assessment = assess(
            models.to_rule_set(model) if model else tidy(RuleSet.from_dict(context.job.request["rule_set"]))[0],
            context.table(),
            Reference.model_validate(model.reference) if model and model.reference else None,
            models.to_rule_set(against) if against else None,
            self.by,
            context.progress,
        )
        with context.new_file("application/json", [assessment.model_dump_json().encode()]) as file:
            return context.outcome(file, assessment.warnings)
