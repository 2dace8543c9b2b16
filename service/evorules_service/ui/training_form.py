"""The form that starts a training job: what it offers, and the request that it stands for."""

import hashlib
import json
from collections.abc import Container, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from pydantic import BaseModel
from pydantic.fields import FieldInfo

from evorules.decisions.request import Asked
from evorules.errors import InputError
from evorules.methods.registry import DEFAULT_METHOD, METHODS, params_type
from evorules.tables.labels import named_label
from evorules.tables.profile.schema import ColumnProfile, Profile
from evorules.training.schemes import CrossValidation, Holdout, NoEvaluation, TimeSplit
from evorules.training.target import rarer_label, target_labels
from evorules_service.datasets.schemas import Dataset
from evorules_service.ui import decision_controls, naming, options
from evorules_service.ui.forms import Form, validated, with_point

_USUAL_TARGETS = ("target", "class", "label", "outcome", "y")
# The baselines take many times as long as the rules, so they are ticked only where that is some seconds.
_MOST_CELLS_WITH_BASELINES = 100_000
_SCHEMES: dict[str, type[BaseModel]] = {
    "cv": CrossValidation,
    "holdout": Holdout,
    "time": TimeSplit,
    "none": NoEvaluation,
}
_COLUMN_CONTROLS = ("target", "weight", "count", "group", "evaluation.column")


@dataclass
class Setting:
    """One control for a parameter, however many methods have it. `fields` are its name and details in each."""

    control: str
    fields: dict[str, tuple[str, FieldInfo]] = field(default_factory=dict)

    @property
    def is_switch(self) -> bool:
        return all(info.annotation is bool for _, info in self.fields.values())


def settings() -> dict[str, Setting]:
    found: dict[str, Setting] = {}
    for method in METHODS:
        for name, info in params_type(method).model_fields.items():
            control = options.control_of(f"params.{name}")
            found.setdefault(control, Setting(control)).fields[method] = name, info
    return found


def possible_targets(profile: Profile, max_labels: int) -> dict[int, dict[str, int]]:
    """Returns, by position, the columns that a job would accept as its target, each with its labels' rows."""
    found = {}
    for at, column in enumerate(profile.columns):
        try:
            found[at] = target_labels(column.name, profile.model_copy(update={"columns": (column,)}), max_labels)
        except InputError:
            continue
    return found


def is_usual(column: ColumnProfile) -> bool:
    """Whether the rules may use it unless told otherwise. A date is used through its hour and its weekday."""
    return not column.left_out or (column.left_out == "date" and not column.date_fault)


def defaults(profile: Profile, target: str | None) -> Form:
    """The form before anything is changed. A target is chosen only by name, as a wrong guess would go unnoticed."""
    wanted = (target.lower(),) if target else _USUAL_TARGETS
    items = [("target", str(at)) for at, column in enumerate(profile.columns) if column.name.lower() in wanted]
    items += [("use", str(at)) for at, column in enumerate(profile.columns) if is_usual(column)]
    if profile.rows * len(profile.columns) <= _MOST_CELLS_WITH_BASELINES:
        items.append(("baselines", "true"))
    return Form([*items, ("method", DEFAULT_METHOD), ("evaluation.kind", "cv")])


def filled_from(request: Mapping[str, Any], profile: Profile, max_labels: int) -> Form:
    """The form that stands for an earlier request."""
    positions = {column.name: str(at) for at, column in enumerate(profile.columns)}

    positive = _positive(request["positive"], target_labels(request["target"], profile, max_labels))
    asked = Asked.model_validate({name: request.get(name) for name in Asked.model_fields})

    def items() -> Iterator[tuple[str, str | None]]:
        yield from decision_controls.items(asked.cutoff, asked.scale, positive)
        for at, column in enumerate(profile.columns):
            if column.name in request["include"] or (is_usual(column) and column.name not in request["exclude"]):
                yield "use", str(at)
        for option, value in options.flattened(request):
            if option in _COLUMN_CONTROLS:
                yield option, positions.get(value)
            elif option == "protected":
                yield from ((option, positions.get(name)) for name in value)
            elif option == "params.monotone":
                for name, label in value.items():
                    yield "raises" if label == positive else "lowers", positions.get(name)
            elif option not in ("include", "exclude", *Asked.model_fields) and (option, value) != ("refit", True):
                yield options.control_of(option), value if isinstance(value, str) else json.dumps(value)

    return Form(items())


def key_of(dataset: Dataset, like: str) -> str:
    """Returns the name under which a browser keeps the form. Readings of one file with the same columns share it."""
    same = [dataset.sha256, like, *(column.name for column in dataset.columns)]
    return hashlib.sha256(json.dumps(same).encode()).hexdigest()


def without_controls(request: Mapping[str, Any]) -> dict[str, Any]:
    """The options of an earlier request that the form does not ask for. They are kept as they are."""
    return {name: value for name, value in request.items() if name not in (*options.TRAINING, "params")}


def _roles(form: Form) -> set[str]:
    """The positions of the columns that have another job than being tested by the rules."""
    by_time = form.text("evaluation.kind") == "time"
    chosen = {form.text(control) for control in _COLUMN_CONTROLS if by_time or control != "evaluation.column"}
    return chosen.union(form.all("protected"))


def request_fields(form: Form, profile: Profile, max_labels: int, included: Container[str] = ()) -> dict[str, Any]:
    """Returns the fields of the training request that a form asks for.

    `included` are the columns that the earlier request named so, which a tick alone does not tell.
    """
    names = [column.name for column in profile.columns]
    target = form.choice("target", names)
    if target is None:
        raise InputError("Choose the column that the rules should predict.", field="target")
    method, evaluation = form.text("method", DEFAULT_METHOD), _scheme(form, names)
    labels = target_labels(target, profile, max_labels)
    monotone = _monotone(form, names, labels)
    used, taken = set(form.choices("use", names)), _roles(form)
    others = [column for at, column in enumerate(profile.columns) if str(at) not in taken]
    ticked = [column for column in others if column.name in used]
    cutoff = decision_controls.cutoff_of(form, _positive(form.text("positive"), labels))
    decision = {"cutoff": cutoff, "scale": decision_controls.scale_of(form), "name": naming.typed_name(form)}
    return {
        "target": target,
        "method": method,
        "params": _params(form, method, monotone),
        "exclude": [column.name for column in others if is_usual(column) and column.name not in used],
        "include": [column.name for column in ticked if not is_usual(column) or column.name in included],
        "weight": form.choice("weight", names),
        "count": form.choice("count", names),
        "group": form.choice("group", names),
        "evaluation": evaluation,
        "baselines": form.text("baselines") == "true" and evaluation["kind"] != "none",
        **{name: given for name, given in decision.items() if given is not None},
        "protected": form.choices("protected", names),
        "features": _value(form.text("features")) or None,
        **form.filled("positive", "favourable", "seed"),
        **(form.filled("refit") if evaluation["kind"] in ("holdout", "time") else {}),  # it is hidden for the others
    }


def _params(form: Form, method: str, monotone: dict[str, str]) -> dict[str, Any]:
    """What the chosen method cannot use is refused, and not dropped."""
    offered, kind, params = settings(), params_type(method), {}
    given = {control: _value(with_point(text, control)) for control, text in form.filled(*offered).items()}
    for control, value in (given | ({"params.monotone": monotone} if monotone else {})).items():
        fields = offered[control].fields
        if method not in fields:
            chosen, *able = (f"“{options.value_text('method', name)}”" for name in (method, *fields))
            raise InputError(f"{chosen} cannot use this. Clear it, or choose {' or '.join(able)}.", field=control)
        params[fields[method][0]] = value
    validated(kind, params, "params.")
    return params


def _scheme(form: Form, names: list[str]) -> dict[str, Any]:
    kind = _SCHEMES.get(form.text("evaluation.kind"), CrossValidation)
    typed = form.filled(*kind.model_fields, prefix="evaluation.")
    fields: dict[str, Any] = {"kind": "cv"} | {
        name: with_point(own, f"evaluation.{name}") for name, own in typed.items()
    }
    if kind is TimeSplit:
        fields["column"] = form.choice("evaluation.column", names)
        if fields["column"] is None:
            raise InputError("Choose the column that tells the time of each row.", field="evaluation.column")
    return validated(kind, fields, "evaluation.").model_dump()


def _monotone(form: Form, names: list[str], labels: dict[str, int]) -> dict[str, str]:
    raising, lowering = form.choices("raises", names), form.choices("lowers", names)
    if not raising and not lowering:
        return {}
    if len(labels) != 2:
        fact = f"Known directions need a target with two labels, and this one has {len(labels)}."
        raise InputError(fact, field="params.monotone")
    if both := set(raising) & set(lowering):
        fact = f"{min(both)!r} cannot both raise and lower the probability. Keep one direction."
        raise InputError(fact, field="params.monotone")
    positive = _positive(form.text("positive"), labels)
    up, down = sorted(labels, key=lambda label: label != positive)
    return dict.fromkeys(raising, up) | dict.fromkeys(lowering, down)


def _positive(asked: str | None, labels: Mapping[str, int]) -> str | None:
    return named_label(asked or None, labels, "positive") or rarer_label(labels)


def _value(text: str) -> object:
    """What it is as JSON, or else a word such as `mdl`. The method's own check says if it fits."""
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text
