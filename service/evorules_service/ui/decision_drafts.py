"""A decision while it is chosen, as it was typed. All of it travels in the form that `decision.html` draws."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import Any, Self

from evorules.decisions.deriving import DecidedModel, Derivation, Wording
from evorules.errors import InputError, LimitError
from evorules.rules.definition import MAX_BANDS, MAX_OVERRIDES, Band, ColumnWording, Override
from evorules.rules.phrases import number_text
from evorules.tables.values.columns import NumberSpec, Spec
from evorules_service.ui import decision_controls
from evorules_service.ui.decision_controls import CUTOFF_CONTROLS, SCALE_CONTROLS, as_percent, share_of
from evorules_service.ui.forms import Form, item_at, number, validated
from evorules_service.ui.open_rules import OpenCondition, Tested, as_before, keep_order_of_values, subjects


@dataclass
class OpenBand:
    name: str = ""
    start: str = ""
    score: str = ""


@dataclass
class OpenOverride:
    id: str
    label: str
    band: OpenBand | None = None
    code: str = ""
    reason: str = ""
    conditions: list[OpenCondition] = field(default_factory=list)
    missing: str = "refuse"


@dataclass
class DecisionDraft:
    """`columns` are all that an override may test. `typed` has the controls whose names never shift."""

    parent: DecidedModel
    columns: Sequence[Spec]
    typed: dict[str, str]
    bands: list[OpenBand]
    overrides: list[OpenOverride]

    @classmethod
    def of(cls, parent: DecidedModel, columns: Sequence[Spec]) -> Self:
        rule_set = parent.rule_set
        typed = dict(decision_controls.items(parent.decision.cutoff, parent.decision.scale, rule_set.label_of_interest))
        for at, rule in enumerate(rule_set.rules):
            typed |= {f"r{at}.{name}": text for name in Wording.model_fields if (text := getattr(rule, name))}
        for at, name in enumerate(_worded_columns(parent)):
            wording = rule_set.column_wording.get(name, ColumnWording())
            typed |= {f"w{at}.{part}": text for part, text in wording if text}
        bands = {band.name: _opened(band) for band in rule_set.bands}
        draft = cls(parent, columns, typed, list(bands.values()), [])
        specs = {spec.name: spec for spec in draft.subjects}
        for each in rule_set.overrides:
            conditions = [OpenCondition.of(condition, specs[condition.column]) for condition in each.conditions]
            band = bands.get(each.band or "")
            draft.overrides.append(
                OpenOverride(each.id, each.label, band, each.code or "", each.reason or "", conditions, each.missing)
            )
        return draft

    @classmethod
    def posted(cls, form: Form, parent: DecidedModel, columns: Sequence[Spec]) -> Self:
        wording = [f"r{at}.{name}" for at in range(len(parent.rule_set.rules)) for name in Wording.model_fields]
        wording += (
            f"w{at}.{name}" for at in range(len(_worded_columns(parent))) for name in ColumnWording.model_fields
        )
        most_overrides = max(MAX_OVERRIDES, len(parent.rule_set.overrides))
        if len(form.all("band")) > MAX_BANDS or len(form.all("override")) > most_overrides:
            raise LimitError(f"A model has at most {MAX_BANDS} bands and {MAX_OVERRIDES:,} overrides.")
        places = range(len(form.all("band")))
        bands = [OpenBand(*(form.text(f"b{at}.{name}") for name in ("name", "from", "score"))) for at in places]
        draft = cls(
            parent, columns, form.filled(*CUTOFF_CONTROLS, *SCALE_CONTROLS, "name", "positive", *wording), bands, []
        )
        draft.overrides = [draft._posted_override(form, at) for at in range(len(form.all("override")))]
        return draft

    @property
    def subjects(self) -> list[Tested]:
        return subjects(self.parent.rule_set, self.columns)

    @property
    def worded_columns(self) -> list[str]:
        return _worded_columns(self.parent)

    @property
    def must_confirm_positive(self) -> bool:
        """Whether a scale or bands would be refused unless the user says that the label of interest is the risk."""
        return self.parent.positive_is_toss_up

    def form(self) -> Form:
        """What the page's controls show, but for the conditions."""

        def items() -> Iterator[tuple[str, str]]:
            yield from self.typed.items()
            for at, band in enumerate(self.bands):
                yield from ((f"b{at}.name", band.name), (f"b{at}.from", band.start), (f"b{at}.score", band.score))
            for at, each in enumerate(self.overrides):
                yield from (
                    (f"o{at}.code", each.code),
                    (f"o{at}.reason", each.reason),
                    (f"o{at}.missing", each.missing),
                )
                yield f"o{at}.label", str(self.parent.rule_set.labels.index(each.label))
                yield from ((f"o{at}.band", str(place)) for place, band in enumerate(self.bands) if band is each.band)

        return Form(items())

    def act(self, action: str, position: str, form: Form) -> None:
        """What a button does. `position` counts from 0, with a point between an override's and its condition's."""
        first, _, second = position.partition(".")
        if action == "choose":
            self.typed |= dict(zip(CUTOFF_CONTROLS, position.split("=", 1), strict=False))
        elif action == "add-band" and len(self.bands) < MAX_BANDS:
            self.bands += [OpenBand()] if self.bands else [OpenBand("low"), OpenBand("high", "50")]
        elif action == "remove-band":
            del self.bands[item_at(first, range(len(self.bands)))]
            self.bands = self.bands if self.bands[1:] else []  # one band alone would say nothing
        elif action == "add-override" and len(self.overrides) < MAX_OVERRIDES:
            self.overrides.append(self._new_override(self._new_condition(form, "new_column")))
        elif action == "remove-override":
            del self.overrides[item_at(first, range(len(self.overrides)))]
        elif action == "add-condition":
            item_at(first, self.overrides).conditions.append(self._new_condition(form, f"o{first}.new_column"))
        elif action == "remove-condition":
            conditions = item_at(first, self.overrides).conditions
            del conditions[item_at(second, range(len(conditions)))]
            self.overrides = [each for each in self.overrides if each.conditions]

    def request(self, *, to_save: bool) -> Derivation:
        """Returns a request for what differs from the parent. Raises InputError for the control at fault."""
        rule_set, form, before = (
            self.parent.rule_set,
            Form(self.typed.items()),
            self.of(self.parent, self.columns).typed,
        )
        fields: dict[str, Any] = {}
        if any(self.typed.get(name) != before.get(name) for name in CUTOFF_CONTROLS):
            fields["cutoff"] = decision_controls.cutoff_of(form, rule_set.label_of_interest)
        if (scale := decision_controls.scale_of(form)) != self.parent.decision.scale:
            fields["scale"] = scale
        bands = self._bands()
        overrides = [self._override(at, bands) for at in range(len(self.overrides))]
        if bands != list(rule_set.bands):
            fields["bands"] = bands
        if overrides != list(rule_set.overrides):
            fields |= {"overrides": overrides, "columns": list(self.columns)}
        if wording := dict(self._wording()):
            fields["wording"] = wording
        if by_column := dict(self._column_wording()):
            fields["column_wording"] = by_column
        if self.must_confirm_positive and (scale or bands):
            if to_save and "positive" not in self.typed:
                raise InputError("Tick this if it is so. If not, train again with the other label.", field="positive")
            fields["positive"] = rule_set.label_of_interest
        return validated(Derivation, fields)

    def _posted_override(self, form: Form, at: int) -> OpenOverride:
        """Reads an override from the form.

        Its id and columns come as JSON, which no browser alters, since a column's position changes with the list.
        """
        own, specs, labels = (
            f"o{at}",
            {json.dumps(spec.name): spec for spec in self.subjects},
            self.parent.rule_set.labels,
        )
        if not specs.keys() >= set(form.all(f"{own}.column")):
            raise InputError("An override tests a column that is no longer known. Choose “Start again”.")
        conditions = [
            OpenCondition.posted(form, f"{own}.c{place}", specs[name])
            for place, name in enumerate(form.all(f"{own}.column"))
        ]
        sent, ids = form.all("override")[at], {json.dumps(each.id): each.id for each in self.parent.rule_set.overrides}
        label, band = form.choice(f"{own}.label", labels) or labels[-1], form.choice(f"{own}.band", self.bands)
        texts = form.text(f"{own}.code"), form.text(f"{own}.reason")
        return OpenOverride(
            ids.get(sent, sent.strip('"')), label, band, *texts, conditions, form.text(f"{own}.missing", "refuse")
        )

    def _new_override(self, condition: OpenCondition) -> OpenOverride:
        rule_set = self.parent.rule_set
        taken = {*(rule.id for rule in rule_set.rules), *(each.id for each in rule_set.overrides)}
        taken |= {each.id for each in self.overrides}
        new_id = next(f"k{place}" for place in count(1) if f"k{place}" not in taken)
        return OpenOverride(new_id, rule_set.label_of_interest or rule_set.labels[-1], conditions=[condition])

    def _new_condition(self, form: Form, control: str) -> OpenCondition:
        spec = item_at(form.text(control), self.subjects)
        return OpenCondition(spec, ">" if isinstance(spec, NumberSpec) else "in")

    def _bands(self) -> list[Band]:
        bands: list[Band] = []
        olds = [band.name for band in self.parent.rule_set.bands]
        for at, band in enumerate(self.bands):
            name = as_before(band.name, olds[at] if at < len(olds) else None)
            if not name.strip() or name in (earlier.name for earlier in bands):
                raise InputError("Give this band a name of its own.", field=f"b{at}.name")
            if at and band.score:
                if band.start:
                    raise InputError("A band starts at a probability or at a score. Clear one.", field=f"b{at}.score")
                bands.append(validated(Band, {"name": name, "score": number(band.score, f"b{at}.score")}, f"b{at}."))
                continue
            start = share_of(band.start, f"b{at}.from") if at else 0.0
            if at and start <= bands[-1].start:
                fact = f"This must be above {as_percent(bands[-1].start)}, where the band before it begins."
                raise InputError(fact, field=f"b{at}.from")
            bands.append(validated(Band, {"name": name, "from": start}, f"b{at}."))
        return bands

    def _override(self, at: int, bands: list[Band]) -> Override:
        """What a form cannot send back exactly is taken from the override as it was."""
        each = self.overrides[at]
        old = next((own for own in self.parent.rule_set.overrides if own.id == each.id), None)
        keep_order_of_values(each.conditions, old.conditions if old else ())
        fields = {
            "id": each.id,
            "label": each.label,
            "band": next((band.name for band, own in zip(bands, self.bands, strict=True) if own is each.band), None),
            "code": as_before(each.code, old.code if old else None) or None,
            "reason": as_before(each.reason, old.reason if old else None) or None,
            "conditions": [condition.to_dict(f"o{at}.c{place}") for place, condition in enumerate(each.conditions)],
            "missing": each.missing,
        }
        return validated(Override, fields, f"o{at}.")

    def _wording(self) -> Iterator[tuple[str, Wording]]:
        for at, rule in enumerate(self.parent.rule_set.rules):
            olds = {name: getattr(rule, name) for name in Wording.model_fields}
            texts = {name: as_before(self.typed.get(f"r{at}.{name}", ""), old) or None for name, old in olds.items()}
            if texts != olds:
                yield rule.id, validated(Wording, texts, f"r{at}.")

    def _column_wording(self) -> Iterator[tuple[str, ColumnWording]]:
        for at, name in enumerate(self.worded_columns):
            olds = dict(self.parent.rule_set.column_wording.get(name, ColumnWording()))
            texts = {part: as_before(self.typed.get(f"w{at}.{part}", ""), old) or None for part, old in olds.items()}
            if texts != olds:
                yield name, validated(ColumnWording, texts, f"w{at}.")


def _worded_columns(model: DecidedModel) -> list[str]:
    """The columns and features that can be a reason. Only a scorecard of two labels has any."""
    rules = model.rule_set.rules if model.rule_set.scale else ()
    return list(dict.fromkeys(condition.column for rule in rules for condition in rule.conditions))


def _opened(band: Band) -> OpenBand:
    if band.score is None:
        return OpenBand(band.name, as_percent(band.start))
    return OpenBand(band.name, score=number_text(band.score))
