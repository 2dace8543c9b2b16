"""What models and downloads are called, so that one can be told from the next."""

import re
from pathlib import PurePosixPath
from urllib.parse import quote

from evorules.errors import InputError
from evorules.rules.rule_set import RuleSet
from evorules.rules.scale import probability_of
from evorules_service.reports.numbers import counted
from evorules_service.ui.forms import Form
from evorules_store.tables import Model

LONGEST_NAME = 200
_LISTED_RULES = 3
_LAST_REMARK = re.compile(r" \([^()]*\)$")


def title(model: Model) -> str:
    return model.name or f"Rules for {model.summary['target']}"


def with_remark(name: str, remark: str) -> str:
    """Returns a name with a remark in brackets.

    It replaces an earlier one, so that a name does not grow with each edit.
    """
    return f"{_LAST_REMARK.sub('', name)[: LONGEST_NAME // 2]} ({remark[: LONGEST_NAME // 2 - 3]})"


def typed_name(form: Form) -> str | None:
    name = form.text("name").strip()
    if len(name) > LONGEST_NAME:
        raise InputError(f"This may have at most {LONGEST_NAME} characters.", field="name")
    return name or None


def of_edit(model: Model, original: RuleSet, edited: RuleSet) -> str:
    return with_remark(title(model), _changes(original, edited))


def of_decision(model: Model, before: RuleSet, after: RuleSet) -> str:
    """Returns a derived model's name, with a remark such as "cut-off at 20%; 3 bands"."""
    odds = after.scale.cost_log_odds if after.scale else 0.0
    said = {
        f"cut-off at {100 * probability_of(-odds):.3g}%": before.costs != after.costs,
        "points" if after.calibration else "no points": before.calibration != after.calibration,
        counted(len(after.bands), "band"): before.bands != after.bands,
        counted(len(after.overrides), "override"): before.overrides != after.overrides,
    }
    return with_remark(title(model), "; ".join(text for text, holds in said.items() if holds) or "new reasons")


def _changes(original: RuleSet, edited: RuleSet) -> str:
    """Returns a few words on an edit, such as "r1, r4 changed; r2 removed"."""
    before, after = ({rule.id: rule for rule in side.rules} for side in (original, edited))
    kept = [id for id in after if id in before]
    by_change = {
        "changed": [id for id in kept if after[id] != before[id]],
        "added": [id for id in after if id not in before],
        "removed": [id for id in before if id not in after],
    }
    said = [
        f"{', '.join(ids) if len(ids) <= _LISTED_RULES else f'{len(ids)} rules'} {change}"
        for change, ids in by_change.items()
        if ids
    ]
    if kept != [id for id in before if id in after]:
        said.append("new order")
    return "; ".join(said) or "same rules, other start"


def attachment(dataset_name: str, suffix: str) -> str:
    """A Content-Disposition header for a file that was made from a dataset."""
    stem = PurePosixPath(re.sub(r"[/\\]", "-", dataset_name)).stem
    return f"attachment; filename*=UTF-8''{quote(stem + suffix, safe='', errors='replace')}"
