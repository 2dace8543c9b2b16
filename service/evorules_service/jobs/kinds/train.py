"""A request to train."""

from typing import Literal

from sqlalchemy.orm import Session

from evorules.tables.profile.schema import Profile
from evorules.training.plan import plan_training
from evorules.training.request import TrainingRequest
from evorules_service.jobs.kinds.request import Checked, JobRequest
from evorules_store.settings import Settings


class TrainJob(TrainingRequest, JobRequest):
    """Evolves a rule set. Only `dataset_id` and `target` are needed."""

    kind: Literal["train"] = "train"

    def check(self, session: Session, profile: Profile, settings: Settings) -> Checked:
        return Checked(list(plan_training(self, profile, settings.max_labels).warnings))
