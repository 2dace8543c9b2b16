"""A request to measure a model on a dataset."""

from typing import Any, Literal, Self

from pydantic import Field, model_validator
from sqlalchemy.orm import Session

from evorules.evaluation.assessment import check_assessment
from evorules.exports.checks import scale_doubts
from evorules.tables.profile.schema import Profile
from evorules.warnings import DataWarning
from evorules_service.jobs.kinds.request import Checked, JobRequest
from evorules_service.models.importing import read_rule_set
from evorules_store.queries import models
from evorules_store.settings import Settings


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

    def check(self, session: Session, profile: Profile, settings: Settings) -> Checked:
        model = None if self.model is None else models.get(session, self.model)
        against = None if self.against is None else models.get(session, self.against)
        rule_set, warnings = (models.to_rule_set(model), []) if model else read_rule_set(self.rule_set, settings)
        check_assessment(rule_set, profile, models.to_rule_set(against) if against else None, self.by)
        origin = model or against  # a draft is compared with the model that it is an edit of
        doubts = scale_doubts(rule_set, profile, map(DataWarning.model_validate, origin.warnings if origin else []))
        return Checked([*warnings, *doubts], model.id if model else None, against.id if against else None)
