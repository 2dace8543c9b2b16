"""The form that starts a training job: what it offers, and the request that it stands for."""

import json
from dataclasses import dataclass
from typing import Any

from evorules.errors import InputError
from evorules.methods.registry import DEFAULT_METHOD, METHODS, params_type
from evorules.tables.profile.schema import Profile
from evorules.training.target import positive_label, target_labels
from evorules_service.ui.forms import Form, validated
from evorules_worker.kinds import TrainJob

_USUAL_TARGETS = ("target", "class", "label", "outcome", "y")
# The baselines take many times as long as the rules, so they are ticked only where that is some seconds.
_MOST_CELLS_WITH_BASELINES = 100_000
_SCHEME_FIELDS = {"cv": ("folds",), "holdout": ("test_share", "repeats"), "time": ("test_share",)}
_OWN_CONTROLS = ("costs", "monotone")


@dataclass(frozen=True)
class Parameter:
    name: str
    default: object
    description: str | None


def parameters(method: str) -> list[Parameter]:
    fields = params_type(method).model_fields.items()
    return [Parameter(name, field.default, field.description) for name, field in fields if name not in _OWN_CONTROLS]


def possible_targets(profile: Profile, max_labels: int) -> dict[int, dict[str, int]]:
    """By position, the columns that a job would accept as its target, each with its labels' rows."""
    found = {}
    for at, column in enumerate(profile.columns):
        try:
            found[at] = target_labels(column.name, profile.model_copy(update={"columns": (column,)}), max_labels)
        except InputError:
            continue
    return found


def defaults(profile: Profile, target: str | None) -> Form:
    """The form before anything is changed. A target is chosen only by name, as a wrong guess would go unnoticed."""
    wanted = (target.lower(),) if target else _USUAL_TARGETS
    items = [("target", str(at)) for at, column in enumerate(profile.columns) if column.name.lower() in wanted]
    items += [("use", str(at)) for at, column in enumerate(profile.columns) if not column.left_out]
    if profile.rows * len(profile.columns) <= _MOST_CELLS_WITH_BASELINES:
        items.append(("baselines", "on"))
    return Form([*items, ("method", DEFAULT_METHOD), ("scheme", "cv")])


def job_request(form: Form, dataset_id: str, profile: Profile, max_labels: int) -> TrainJob:
    names = [column.name for column in profile.columns]
    target = form.choice("target", names)
    if target is None:
        raise InputError("Choose the column that the rules should predict.")
    method, evaluation, used = (
        form.text("method", DEFAULT_METHOD),
        _scheme(form, names),
        set(form.choices("use", names)),
    )
    params = {}
    if method in METHODS:
        given = form.filled(*params_type(method).model_fields, prefix=f"{method}.")
        params = {name: _value(text) for name, text in given.items()}
    if method == "weighted" and (monotone := _monotone(form, names, target_labels(target, profile, max_labels))):
        params["monotone"] = monotone
    others = [column for column in profile.columns if column.name != target]
    fields = {
        "dataset_id": dataset_id,
        "target": target,
        "method": method,
        "params": params,
        "exclude": [column.name for column in others if not column.left_out and column.name not in used],
        "include": [column.name for column in others if column.left_out and column.name in used],
        "weight": form.choice("weight", names),
        "group": form.choice("group", names),
        "evaluation": evaluation,
        "baselines": bool(form.text("baselines")) and evaluation["kind"] != "none",
    }
    return validated(TrainJob, fields | form.filled("positive", "seed"))


def _scheme(form: Form, names: list[str]) -> dict[str, Any]:
    kind = form.text("scheme", "cv")
    scheme = {"kind": kind, **form.filled(*_SCHEME_FIELDS.get(kind, ()), prefix=f"{kind}.")}
    if kind != "time":
        return scheme
    column = form.choice("time.column", names)
    if column is None:
        raise InputError("To test on the latest rows, choose the column that tells their time.")
    return {**scheme, "column": column}


def _monotone(form: Form, names: list[str], labels: dict[str, int]) -> dict[str, str]:
    raising, lowering = form.choices("raises", names), form.choices("lowers", names)
    if not raising and not lowering:
        return {}
    if len(labels) != 2:
        raise InputError(f"Known directions need a target with two labels, and this one has {len(labels)}.")
    if both := set(raising) & set(lowering):
        raise InputError(f"{min(both)!r} cannot both raise and lower the probability. Keep one direction.")
    positive = positive_label(form.text("positive") or None, labels)
    up, down = sorted(labels, key=lambda label: label != positive)
    return dict.fromkeys(raising, up) | dict.fromkeys(lowering, down)


def _value(text: str) -> object:
    """A number, true or false, or else a word such as `mdl`. The method's own check says if it fits."""
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        return text
    return value if isinstance(value, int | float) else text
