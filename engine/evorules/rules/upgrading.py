"""Reads the rule set formats 1 and 2 as today's. No other code knows of them.

What such a rule set meant by default is written out in today's fields, so it keeps its scores and its labels. Only its
overrides change: they refuse a missing value unless training had gaps there, and move a record one way only.
"""

from typing import Any

from evorules.rules.consistency import disagreement
from evorules.rules.definition import FORMAT, Definition, Override
from evorules.rules.features import Feature
from evorules.rules.scale import scale_of


def upgraded(rule_set: Definition) -> dict[str, Any]:
    """The fields that today's format has otherwise. The rule set must have passed `check`."""
    if rule_set.format == FORMAT:
        return {}
    return {
        "format": FORMAT,
        "features": tuple(map(_with_its_arithmetic, rule_set.features)),
        "overrides": tuple(_with_its_choice(override, rule_set) for override in rule_set.overrides),
        "labels_ignore_bands": _bands_would_move_labels(rule_set),
    }


def _with_its_arithmetic(feature: Feature) -> Feature:
    """Ratios and differences were not rounded, and any number over 0 was missing. Dates were as written."""
    changes: dict[str, dict[str, Any]] = {"ratio": {"rounded": False, "over_zero": "missing"}}
    changes |= {"difference": {"rounded": False}, "hour": {"as_written": True}, "days_between": {"as_written": True}}
    return feature.model_copy(update=changes.get(feature.op))


def _with_its_choice(override: Override, rule_set: Definition) -> Override:
    """A missing value used to pass by. It still does where every column that the override tests had gaps."""
    gaps = {spec.name for spec in rule_set.columns if spec.had_missing}
    tested = override.silent_columns
    if "missing" in override.model_fields_set or not tested:
        return override
    had_gaps = all(gaps.intersection(rule_set.inputs_of(name)) for name in tested)
    return override.model_copy(update={"missing": "pass" if had_gaps else "refuse"})


def _bands_would_move_labels(rule_set: Definition) -> bool:
    """Bands had no bearing on the label."""
    apart = rule_set.model_copy(update={"labels_ignore_bands": True})
    before, now = scale_of(apart), scale_of(rule_set)
    return bool(before and now and (before.least_flagged != now.least_flagged or disagreement(apart)))
