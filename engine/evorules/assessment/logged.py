"""Measures a model, and its challenger, on logged decisions whose outcomes are known."""

from collections.abc import Container, Mapping
from dataclasses import replace

import numpy as np
from pydantic import Field

from evorules.assessment.verdict import CostComparison, Units, Verdict, auc_difference, cost_comparisons, verdict
from evorules.evaluation.estimates import Estimate, Figure
from evorules.evaluation.intervals import wilson
from evorules.evaluation.measures import Measures, calibration_bins, measure, outcomes
from evorules.evaluation.metrics import METRICS, METRICS_OF_ANSWERS, Answers
from evorules.evaluation.report import CalibrationBin, Outcomes
from evorules.monitoring.outcomes import OutcomeCounts, Side
from evorules.monitoring.selection import Selection, selection
from evorules.rules.rule_set import RuleSet
from evorules.warnings import DataWarning

_SELECTED = (
    "The figures hold for those rows alone. AUC is lower there than on all rows, and precision and recall cannot be"
    " told."
)
_FAVOURED = (
    " Outcomes are known only for rows that the champion let through. That favours a challenger, and does not show"
    " what it would do with the others."
)


class LoggedResults(Outcomes):
    """How one model's answers came out. AUC and calibration need two labels."""

    precision: Figure | None = Field(description="Of the rows that got `positive`, the share that have it.")
    recall: Figure | None = Field(description="Of the rows that have `positive`, the share that got it.")
    calibration: list[CalibrationBin]


class ChallengerResults(LoggedResults):
    """A challenger on those of the rows that it answered too."""

    model_id: str
    champion: LoggedResults = Field(description="The alias's own model, on the same rows.")
    verdict: Verdict = Field(description="On the challenger, from `costs` and `auc_difference`, paired by row.")
    conclusion: str
    costs: list[CostComparison]
    auc_difference: Estimate | None


class LoggedPerformance(LoggedResults):
    """`rows` counts the logged decisions that have an outcome."""

    bands: dict[str, float] = Field(description="Each band's share of these rows.")
    band_rates: dict[str, float] = Field(description="The share of each band's rows that have `positive`.")
    challenger: ChallengerResults | None


class LoggedModel:
    """Measures one model on counts of its decisions.

    `usual` counts all its answers by label, with or without an outcome. `whole` counts all that have one. Between
    them they tell whether outcomes are known only for the rows that it let through.
    """

    def __init__(self, rule_set: RuleSet, positive: str | None, usual: Mapping[str, int], whole: OutcomeCounts) -> None:
        self._rule_set, self._labels = rule_set, rule_set.labels
        self._positive = self._labels.index(positive) if positive in self._labels else None
        answers = np.bincount(whole["champion"], whole["rows"], len(self._labels)).astype(int).tolist()
        self._selection: Selection | None = selection(usual, dict(zip(self._labels, answers, strict=True)))

    @property
    def warnings(self) -> list[DataWarning]:
        return [self._selection.warning("model", _SELECTED)] if self._selection else []

    def performance(self, counts: OutcomeCounts, challenger: ChallengerResults | None) -> LoggedPerformance:
        rows, bands, rates = counts["rows"], {}, {}
        for at, band in enumerate(self._rule_set.bands):
            if within := int(rows[counts["band"] == at].sum()):
                bands[band.name] = within / counts.rows
                rates[band.name] = rows[(counts["band"] == at) & (counts["outcome"] == self._positive)].sum() / within
        own = self._results(self._measures(counts, "champion", self._rule_set))
        return LoggedPerformance(**dict(own), bands=bands, band_rates=rates, challenger=challenger)

    def trial(self, counts: OutcomeCounts, model_id: str, challenger: RuleSet) -> ChallengerResults | None:
        """Returns how a challenger did against the champion, or None if it answered no decision that has an outcome.

        `counts` are those of the time that this model was the challenger.
        """
        if not (counts := counts.challenged()).rows:
            return None
        ours = self._measures(counts, "challenger", challenger)
        theirs = self._measures(counts, "champion", self._rule_set)
        units, answers = Units.counted(counts["rows"]), (counts["challenger"], counts["champion"])
        y, weights = counts["outcome"].astype(np.int32), counts["rows"].astype(np.float64)
        costs = cost_comparisons((challenger, self._rule_set), answers, y, self._labels, units, weights)
        auc = auc_difference(ours, theirs, units)
        found, conclusion = verdict(costs, auc, "the challenger")
        return ChallengerResults(
            **dict(self._results(ours)),
            model_id=model_id,
            champion=self._results(theirs),
            verdict=found,
            conclusion=conclusion + _FAVOURED * bool(self._selection),
            costs=costs,
            auc_difference=auc,
        )

    def _measures(self, counts: OutcomeCounts, side: Side, rule_set: RuleSet) -> Measures:
        labels, y, rows = len(self._labels), counts["outcome"].astype(np.int32), counts["rows"].astype(np.float64)
        metrics: Container[str] = METRICS_OF_ANSWERS
        shares = np.ones((len(y), labels))
        if labels == 2:
            metrics, shares = METRICS, 1 / (1 + np.exp(np.outer(counts.log_odds(side), [1, -1])))
        answers = Answers(counts[side], shares, np.arange(labels), rule_set.weighted and labels == 2)
        found = measure(answers, y, rows, labels, self._positive, metrics)
        # A cell stands for its rows, so its weight is also their number.
        calibration = found.calibration[[1, 1, 2, 3]]
        return replace(found, rows=np.bincount(y, rows, labels).astype(np.int64), calibration=calibration)

    def _results(self, found: Measures) -> LoggedResults:
        precision = recall = None
        if (at := self._positive) is not None and not self._selection:
            precision = _share(found.confusion[at, at], found.confusion[:, at].sum())
            recall = _share(found.confusion[at, at], found.confusion[at].sum())
        own = outcomes([found], self._labels, self._positive)
        bins = calibration_bins(found.calibration)
        return LoggedResults(**dict(own), precision=precision, recall=recall, calibration=bins)


def _share(part: float, whole: float) -> Figure | None:
    if not whole:
        return None
    found = wilson(part / whole, whole)
    return Figure(mean=found.value, std=0, low=found.low, high=found.high)
