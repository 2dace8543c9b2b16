"""Points, times and conditions as a reader would say them."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from evorules.rules.checks import RISING, Check
from evorules.rules.conditions import Comparison, Condition, is_stepped
from evorules.rules.definition import thousandths
from evorules.rules.phrases import number_text
from evorules_service.reports.numbers import amount, counted, exact, fixed, percent

_COMPARED = {">": "above ", ">=": "at least ", "<": "below ", "<=": "at most "}

NOTICES = {
    "reread": "The file was read again, as a new dataset. The earlier reading is still in the list of datasets.",
    "read-alike": "Nothing was corrected, so this is the same dataset.",
    "deleted": "It was deleted.",
    "saved": "Saved as a new model. The model that it came from is unchanged.",
    "saved-before": "This was stored already, so no second copy was made.",
    "imported": "The rules were imported as a new model.",
    "pointed": "The alias is set. Calls by its name now get this model.",
    "logging": "The log is set. Every call to this alias is now kept before it is answered.",
    "log-ended": "The log has ended. The decisions in it stay until their days are up.",
    "rolled-back": "The alias was rolled back to its earlier model.",
}
NOTICES |= {"decided": NOTICES["saved"], "decided-before": NOTICES["saved-before"]}
NOTICES |= {"filled": NOTICES["saved"], "filled-before": NOTICES["saved-before"]}
NO_SOURCE = "Imported, or an edit of a deleted model"
METHODS = {
    "weighted": ("Scorecard", "Each rule adds points to a label. It gives probabilities, and suits most tables."),
    "entropy": ("Majority vote", "Each rule gives one vote. All the rules evolve together."),
    "covering": ("Decision list", "The first rule that matches decides. Rules evolve one after another."),
}
POLICIES = {"weighted": "Scorecard", "majority": "Majority vote", "first_match": "Decision list"}
LEFT_OUT = {
    "identifier": "an identifier",
    "group": "an identifier that repeats",
    "date": "a date",
    "text": "free text",
    "empty": "empty",
    "logged": "the time of the decision",
}


@dataclass(frozen=True)
class Clause:
    """What a rule asks of one column. `words` alternate: our own wording, a value, our own wording, and so on."""

    column: str
    words: list[str]
    or_missing: bool
    missing_steps: int = 0


def clauses(conditions: Sequence[Condition]) -> list[Clause]:
    """A lower and an upper threshold that follow each other on one column are said as one range."""
    said, left = [], list(conditions)
    while left:
        condition = left.pop(0)
        test = condition.test
        options = [option for option in test.options if option[0].op != "missing"]
        or_missing = test.passes_missing and bool(options)
        if isinstance(condition, Comparison) and is_stepped(condition):
            said.append(Clause(test.column, _words(options) + _further(condition), or_missing, condition.missing_steps))
            continue
        after = left[0].test if left and not is_stepped(left[0]) else None
        if after and after.column == test.column and len(test.thresholds) == len(after.thresholds) == 1:
            ends = sorted((*options[0], *after.options[0]), key=lambda check: check.op not in RISING)
            if (ends[0].op in RISING) != (ends[1].op in RISING):
                options, or_missing = [tuple(ends)], left.pop(0).test.passes_missing and or_missing
        said.append(Clause(test.column, _words(options or test.options), or_missing))
    return said


def _further(condition: Comparison) -> list[str]:
    way = "up" if condition.rising else "down"
    return [", and again every ", exact(condition.step or 0), f" {way} to ", exact(condition.thresholds[-1])]


def _words(options: Sequence[tuple[Check, ...]]) -> list[str]:
    words: list[str] = []
    for option in options:
        for at, (op, threshold, values) in enumerate(option):
            if op in ("missing", "present"):
                words.append("is missing" if op == "missing" else "is not missing")
            elif not values:
                joint = " and " if at else ", or " if words else "is "
                words += [joint + _COMPARED[op], exact(threshold)]
            opening, closing = ("is ", " or ") if op == "in" else ("is neither " if values[1:] else "is not ", " nor ")
            for number, value in enumerate(values, 1):
                words += [opening if number == 1 else closing if number == len(values) else ", ", value]
    return words


def points(number: float) -> str:
    """Returns points as text, to the thousandth, in which scores are added."""
    return exact(thousandths(number) / 1000)


def signed(number: float) -> str:
    return f"{'+' * (thousandths(number) > 0)}{points(number)}"


def why_no_rules(request: Mapping[str, Any]) -> str:
    params = request.get("params") or {}
    limits = {"max_rules": "rule", "rules": "rule", "max_size": "condition"}
    if given := [counted(params[name], unit) for name, unit in limits.items() if params.get(name)]:
        return f"Nothing within the limit of {' and '.join(given)} did better than chance. A higher limit may."
    return "No pattern stood out from chance."


def moment(when: float | datetime) -> str:
    time = when if isinstance(when, datetime) else datetime.fromtimestamp(when, UTC)
    return f"{time.day} {time:%b %Y, %H:%M} UTC"


def size(count: int) -> str:
    unit = min(max(count.bit_length() - 1, 0) // 10, 3)
    return f"{count / 1024**unit:.{3 if count < 1000 * 1024**unit else 4}g} {('bytes', 'KB', 'MB', 'GB')[unit]}"


def duration(seconds: float) -> str:
    return f"{seconds:.1f} s" if seconds < 60 else f"{seconds // 60:.0f} min {int(seconds % 60)} s"


def _cutoff(asked: Any) -> str:
    ((kind, value),) = asked.items()
    if kind == "costs":
        return "; ".join(f"A miss of {label} costs {exact(cost)}" for label, cost in value.items())
    return f"Flag at most {100 * value:g}% of the rows" if kind == "share" else f"A {kind} of {100 * value:g}%"


def _band(band: Any) -> str:
    if band.get("score") is not None:
        return f"{band['name']} from the score {exact(band['score'])}"
    return f"{band['name']} from {100 * band['from']:g}%" if band.get("from") else str(band["name"])


DECISION: dict[str, Callable[[Any], str]] = {
    "cutoff": _cutoff,
    "scale": "{0[points]:g} points at {0[odds]:g} to 1, and {0[double]:g} more to double that".format,
    "bands": lambda bands: ", ".join(map(_band, bands)),
    "overrides": lambda overrides: ", ".join(each.get("reason") or each["id"] for each in overrides),
    "column_wording": ", ".join,
}
"""The parts of a stored request's decision."""

FILTERS: dict[str, Callable[..., Any]] = {
    "amount": amount,
    "counted": counted,
    "duration": duration,
    "exact": exact,
    "fixed": fixed,
    "json": json.dumps,
    "moment": moment,
    "percent": percent,
    "points": points,
    "signed": signed,
    "size": size,
    "typed": number_text,
    "whole": "{:,}".format,
}
