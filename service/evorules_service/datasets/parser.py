"""The process that reads tables. For each it takes a line of JSON and the file's bytes, and answers with a line."""

import json
import os
import sys
from typing import Any

from evorules.errors import InputError, SizeError
from evorules.tables.dataset import Dataset
from evorules.tables.profile.schema import Profile
from evorules.tables.reading import ReadLimits, ReadOptions, read_dataset
from evorules_service.http.strict_json import parse_json
from evorules_store.tracebacks import describe_error

_FIELDS_BYTES = 256 * 1024


def main() -> None:
    answers = os.fdopen(os.dup(sys.stdout.fileno()), "w")
    # What a library prints must not pass for an answer, nor reach the log: a panic in Rust quotes the text at fault.
    with open(os.devnull, "w") as nowhere:
        os.dup2(nowhere.fileno(), sys.stdout.fileno())
        os.dup2(nowhere.fileno(), sys.stderr.fileno())
    for line in sys.stdin.buffer:
        order = json.loads(line)
        data = sys.stdin.buffer.read(order["size"])
        if len(data) < order["size"]:
            return
        print(json.dumps(_answer(data, order)), file=answers, flush=True)
        del data


def _answer(data: bytes, order: dict[str, Any]) -> dict[str, Any]:
    try:
        return {"found": {"fields": _fields, "profile": _profile, "reference": _reference}[order["for"]](data, order)}
    except InputError as error:
        remedies = [vars(remedy) for remedy in error.remedies]
        return {
            "error": error.fact,
            "field": error.field,
            "remedies": remedies,
            "too_large": isinstance(error, SizeError),
        }
    except BaseException as error:  # such a panic is no Exception
        return {"fault": describe_error(error)}


def _fields(data: bytes, _: dict[str, Any]) -> dict[str, Any]:
    body = parse_json(data)
    if not isinstance(body, dict) or not isinstance(body.pop("records", None), list):
        raise InputError('records: send a list in this field, as in {"records": [{"age": 31, "risk": "good"}]}.')
    if len(json.dumps(body)) > _FIELDS_BYTES:
        raise InputError("The fields beside `records` are too large to be options. Put all the rows in `records`.")
    return body


def _profile(data: bytes, order: dict[str, Any]) -> dict[str, Any]:
    return _dataset(data, order).profile.model_dump(mode="json")


def _reference(data: bytes, order: dict[str, Any]) -> dict[str, Any]:
    from evorules.assessment.checks import Roles  # most parsers never need these
    from evorules.assessment.drift import reference_from
    from evorules.monitoring.reference import Reference
    from evorules.rules.rule_set import RuleSet

    dataset = _dataset(data, order, Profile.model_validate(order["profile"]))
    rule_set, own = RuleSet.from_dict(order["rule_set"]), Reference.model_validate(order["reference"])
    found = reference_from(rule_set, dataset, own, roles=Roles(weight=order["weight"], count=order["count"]))
    return found.model_copy(update={"by_label": own.by_label}).model_dump(mode="json")


def _dataset(data: bytes, order: dict[str, Any], profile: Profile | None = None) -> Dataset:
    options, limits = ReadOptions(**order["options"]), ReadLimits(**order["limits"])
    return read_dataset(data, order["filename"], options, limits, profile)


if __name__ == "__main__":
    main()
