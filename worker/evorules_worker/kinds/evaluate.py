"""Evaluate jobs."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, Literal, Self

from pydantic import Field, model_validator
from sqlalchemy.orm import Session

from evorules.assessment.checks import Roles, check_assessment
from evorules.assessment.drift import reference_from
from evorules.assessment.run import assess
from evorules.errors import InputError
from evorules.progress import stage
from evorules.rules.rule_set import RuleSet
from evorules.rules.tidying import tidy
from evorules.scoring.checks import dataset_warnings
from evorules.tables.labels import Label
from evorules.warnings import DataWarning
from evorules_store import references, specs
from evorules_store.importing import read_rule_set
from evorules_store.queries import models
from evorules_store.states import Outcome
from evorules_store.tables import Document, Job, Model
from evorules_worker.context import JobContext
from evorules_worker.kinds.request import DatasetRequest


class EvaluateJob(DatasetRequest):
    """Measures a model and each of its rules. Without labels, it still shows drift and the rows that change."""

    kind: Literal["evaluate"]
    model: str | None = Field(default=None, description="A model's id, or an alias, which is resolved now.")
    rule_set: dict[str, Any] | None = Field(default=None, description="In place of `model`: an edit not yet stored.")
    against: str | None = Field(default=None, description="Another model, or an alias, to compare it with.")
    by: str | None = Field(default=None, description="A column: the figures also come for each of its values.")
    favourable: Label = Field(default=None, description="For the fairness of `by`. Default: as in training.")
    reference: str | None = Field(default=None, description="A dataset's id: drift is measured against its rows.")
    keep_reference: bool = Field(
        default=False,
        description="The model keeps `reference`, or else this dataset, as its own: for later jobs and its monitor.",
    )

    @model_validator(mode="after")
    def _one_subject(self) -> Self:
        if (self.model is None) == (self.rule_set is None):
            raise ValueError("give either `model` or `rule_set`")
        if self.keep_reference and self.model is None:
            raise ValueError("only a stored `model` can keep a reference")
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
        check_assessment(rule_set, profile, rivals[0] if rivals else None, self.by, self._roles(model, against))
        if self.reference is not None:
            with _of_the_reference():
                check_assessment(rule_set, replace(context, dataset_id=self.reference).profile)
        return [*found, *dataset_warnings([rule_set, *rivals], profile, also=(rule_set.target, self.by))]

    def require_no_admin(self, session: Session, job: Job) -> None:
        if self.keep_reference and job.model_id:
            models.require_not_serving(session, job.model_id)

    def run(self, context: JobContext) -> Outcome:
        model, against = (context.model(ref) if ref else None for ref in (context.job.model_id, context.job.against_id))
        rule_set = models.to_rule_set(model) if model else tidy(RuleSet.from_dict(context.job.request["rule_set"]))[0]
        reference, roles = references.in_force(model) if model else None, self._roles(model, against)
        if self.reference is not None or self.keep_reference:
            with _of_the_reference():  # first, so that only one table is in memory at a time
                table = replace(context, dataset_id=self.reference).table()
                reference = reference_from(rule_set, table, reference, stage(context.progress, 0, 0), roles)
                del table
        rival = models.to_rule_set(against) if against else None
        assessment = assess(rule_set, context.table(), reference, rival, self.by, context.progress, roles)
        kept = reference.model_dump(mode="json") if reference and self.keep_reference else None
        with context.new_file("application/json", [assessment.model_dump_json().encode()]) as file:
            return replace(context.outcome(file, assessment.warnings), reference=kept)

    def _roles(self, model: Model | None, against: Model | None) -> Roles:
        """Returns the roles in the model's training, or else in its rival's, which may have other labels."""
        own, rival = (specs.as_stored(row) if row else None for row in (model, against))
        if not (spec := own if own and own.trained else rival):
            return Roles(self.favourable)
        labels = (model.rule_set if model else self.rule_set or {}).get("labels", ())
        return Roles(
            self.favourable or (spec.favourable if spec.favourable in labels else None),
            spec.group,
            spec.protected,
            spec.weight,
            spec.count,
        )


@contextmanager
def _of_the_reference() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(error.fact, field="reference") from None
