"""The kinds of job. Each is one class, which the service, the worker and the pages read.

The service imports them, so each `run` imports for itself what takes polars or numba.
"""

from evorules_worker.kinds.dataset import DatasetJob
from evorules_worker.kinds.evaluate import EvaluateJob
from evorules_worker.kinds.outcomes import OutcomesJob
from evorules_worker.kinds.request import JobRequest
from evorules_worker.kinds.score import ScoreJob
from evorules_worker.kinds.train import TrainJob

__all__ = ["KINDS", "AnyKind", "DatasetJob", "EvaluateJob", "JobRequest", "OutcomesJob", "ScoreJob", "TrainJob"]

KINDS: dict[str, type[JobRequest]] = {
    "train": TrainJob,
    "score": ScoreJob,
    "evaluate": EvaluateJob,
    "outcomes": OutcomesJob,
    "dataset": DatasetJob,
}
AnyKind = TrainJob | ScoreJob | EvaluateJob | OutcomesJob | DatasetJob
