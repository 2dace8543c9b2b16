"""Measures a stored rule set on a dataset: the work of an `evaluate` job."""

from evorules.evaluation.assessment.checks import check_assessment
from evorules.evaluation.assessment.drift import reference_from
from evorules.evaluation.assessment.result import Assessment
from evorules.evaluation.assessment.run import assess

__all__ = ["Assessment", "assess", "check_assessment", "reference_from"]
