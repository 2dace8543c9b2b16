"""A request to score a dataset."""

from typing import Literal

from pydantic import Field
from sqlalchemy.orm import Session

from evorules.exports.checks import check_scoring, scale_doubts
from evorules.tables.profile.schema import Profile
from evorules.warnings import DataWarning
from evorules_service.jobs.kinds.request import Checked, JobRequest
from evorules_store.queries import models
from evorules_store.settings import Settings


class ScoreJob(JobRequest):
    """Gives the dataset's rows back as CSV, each with its prediction."""

    kind: Literal["score"]
    model: str = Field(description="A model's id, or an alias, which is resolved now.")

    def check(self, session: Session, profile: Profile, settings: Settings) -> Checked:
        model = models.get(session, self.model)
        rule_set = models.to_rule_set(model)
        check_scoring(rule_set, profile)
        return Checked(scale_doubts(rule_set, profile, map(DataWarning.model_validate, model.warnings)), model.id)
