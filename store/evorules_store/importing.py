"""A rule set that someone wrote or edited."""

from evorules.errors import InputError, LimitError
from evorules.rules.consistency import disagreement
from evorules.rules.definition import MAX_OVERRIDES
from evorules.rules.rule_set import RuleSet
from evorules.rules.tidying import tidy
from evorules.warnings import DataWarning
from evorules_store.settings import Settings, variable
from evorules_store.tables import Document

_LIMITS = {"rules": "max_rules", "labels": "max_labels", "columns": "max_columns"}


def read_rule_set(given: object, settings: Settings) -> tuple[RuleSet, list[DataWarning]]:
    """Reads a rule set from JSON, checks it and its limits, and takes out needless conditions."""
    if not isinstance(given, dict):
        raise InputError("rule_set: this must be a JSON object, like the `rule_set` of GET /v1/models/{ref}.")
    check_limits(given, settings)
    rule_set, warnings = tidy(RuleSet.from_dict(given))
    if fault := disagreement(rule_set):
        warnings.append(DataWarning.of("label_against_band", f"A label can contradict its band, as {fault}."))
    return rule_set, warnings


def check_limits(given: Document, settings: Settings) -> None:
    for field, setting in _LIMITS.items():
        limit = getattr(settings, setting)
        if isinstance(given.get(field), list) and len(given[field]) > limit:
            count = f"{len(given[field]):,} {field}"
            raise LimitError(f"The rule set has {count}, and the limit is {limit:,} ({variable(setting)}).")
    if isinstance(overrides := given.get("overrides"), list) and len(overrides) > MAX_OVERRIDES:
        raise LimitError(f"The rule set has {len(overrides):,} overrides, and the limit is {MAX_OVERRIDES:,}.")
