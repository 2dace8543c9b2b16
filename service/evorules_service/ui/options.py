"""What the screen calls each option of a request. A control's `name` is the option's dotted path in the API."""

from collections.abc import Iterator, Mapping
from typing import Any

from evorules_service.reports import numbers
from evorules_service.ui import wording

READING = {
    "delimiter": "Delimiter between cells",
    "quote": "Quotes around cells",
    "decimal": "Decimal mark",
    "header_row": "Header row",
    "encoding": "Encoding",
    "sheet": "Sheet of a workbook",
    "case_sensitive": "Letter case",
    "missing": "Marks for a missing value",
    "types": "Types of columns",
}
TRAINING = {
    "target": "Column to predict",
    "method": "Kind of rules",
    "params.max_rules": "Most rules",
    "params.max_size": "Largest size",
    "params.max_conditions": "Most conditions in a rule",
    "params.max_points": "Most points for a rule",
    "params.max_rows": "Most rows to search",
    "params.costs": "Costs of all labels",
    "cutoff": "Cut-off",
    "cutoff.kind": "Set the cut-off by",
    "scale": "A lender's scale",
    "scale.points": "Points at those odds",
    "scale.odds": "Odds against, to 1",
    "scale.double": "Points to double the odds",
    "name": "Name of the model",
    "params.monotone": "Known directions",
    "include": "Columns that the rules may use",
    "exclude": "Columns that the rules may use",
    "features": "Worked-out columns",
    "protected": "Protected columns",
    "favourable": "Favourable label",
    "refit": "Rules to store",
    "evaluation": "How to test the rules",
    "evaluation.kind": "How to test the rules",
    "evaluation.folds": "Folds",
    "evaluation.test_share": "Share to test",
    "evaluation.repeats": "Repeats",
    "evaluation.column": "Column of times",
    "baselines": "Compare with standard learners",
    "positive": "Label of interest",
    "group": "Group rows by",
    "weight": "Row weights",
    "count": "Rows that each line stands for",
    "seed": "Seed",
}
TITLES = READING | TRAINING | {"by": "Split the figures by a column", "against": "Compare with"}
TITLES |= {"bands": "Bands", "overrides": "Overrides", "start_from": "Started from", "locked": "Locked rules"}
TITLES |= {"column_wording": "Columns with a reason of their own", "recalibrate": "Only recalibrated"}

VALUES = {
    "delimiter": {
        ",": "Comma",
        ";": "Semicolon",
        "tab": "Tab",
        "|": "Bar",
        "space": "Space",
        "spaces": "Two spaces or more",
    },
    "quote": {'"': "Double", "'": "Single", "none": "None"},
    "decimal": {".": "Point, as in 1.5", ",": "Comma, as in 1,5"},
    "case_sensitive": {"false": "Oslo and OSLO are one value", "true": "Oslo and OSLO are two values"},
    "types": {
        "number": "Number",
        "category": "Category",
        "identifier": "Identifier",
        "text": "Free text",
        "date": "Date",
        "date_dmy": "Date, day first",
        "date_mdy": "Date, month first",
        "date_ymd": "Date, year first",
    },
    "method": {method: name for method, (name, _) in wording.METHODS.items()},
    "features": {"auto": "Find them", "none": "Use none"},
    "params.costs": {"balanced": "Higher for a rare label"},
    "cutoff.kind": {
        "costs": "The cost of a miss",
        "share": "A budget: most rows to flag (%)",
        "probability": "A probability (%)",
        "precision": "The precision to reach (%)",
        "recall": "The recall to reach (%)",
    },
    "missing_input": {
        "refuse": "Give no answer",
        "match": "Take the condition to hold",
        "pass": "Take the condition not to hold",
    },
    "refit": {"true": "Fitted again on all rows", "false": "The very rules that were tested"},
    "evaluation.kind": {"cv": "Cross-validation", "holdout": "Hold-out", "time": "By time", "none": "No test"},
}
"""The choices of the options that are picked from a list."""

_SHARED_CONTROLS = {
    "include": "use",
    "exclude": "use",
    "evaluation": "evaluation.kind",
    "params.rules": "params.max_rules",
    **{f"cutoff.{kind}": "cutoff" for kind in VALUES["cutoff.kind"]},
}
_AS_CHOSEN = {"exclude": "Columns left out", "include": "Columns added"}
_SUBJECTS = ("kind", "dataset_id", "model", "against", "rule_set")  # a page links to these


def control_of(option: str) -> str:
    return _SHARED_CONTROLS.get(option, option)


def title(option: str) -> str:
    """An option that has no title of its own is called by its name, so a method's new parameter needs no entry."""
    return TITLES.get(option) or TITLES.get(control_of(option)) or _spaced(option.rpartition(".")[2]).capitalize()


def value_text(option: str, value: object) -> str:
    if option == "start_from" and isinstance(value, list):
        return numbers.counted(len(value), "given rule")
    if option in wording.DECISION and isinstance(value, Mapping | list):
        return wording.DECISION[option](value)
    if isinstance(value, Mapping):
        return "; ".join(f"{name}: {value_text(option, part)}" for name, part in value.items())
    if isinstance(value, list | tuple):
        return ", ".join(value_text(option, part) for part in value)
    if isinstance(value, bool):
        return VALUES.get(option, {"true": "Yes", "false": "No"})[str(value).lower()]
    if isinstance(value, int | float):
        return numbers.exact(value)
    return VALUES.get(option, {}).get(str(value), str(value))


def flattened(request: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    """The options that were set, by their dotted paths."""
    for name, value in request.items():
        if name in ("params", "evaluation"):
            yield from flattened({f"{name}.{part}": given for part, given in value.items()})
        elif name not in _SUBJECTS and value not in (None, [], {}) and (name, value) != ("recalibrate", False):
            yield name, value


def described(request: Mapping[str, Any]) -> list[tuple[str, str]]:
    """A stored request, as titles and values."""
    return [(_AS_CHOSEN.get(name) or title(name), value_text(name, value)) for name, value in flattened(request)]


def _spaced(name: str) -> str:
    return name.replace("_", " ")
