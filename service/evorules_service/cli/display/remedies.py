"""The service's remedies as the flags that a command takes."""

import json
import shlex
from typing import Any

from evorules.remedies import Remedy, fact_of, worded


def with_flags(message: str, remedies: list[Any]) -> str:
    """A warning's message or a problem's detail, given its `remedies`."""
    known = [Remedy(**remedy) for remedy in remedies]
    return worded(fact_of(message, known), known, _as_flag)


def _as_flag(remedy: Remedy) -> str:
    *within, name = remedy.option.split(".")
    flag = {"types": "--type", "evaluation.column": "--time-column", "evaluation.kind": "--evaluation"}.get(
        remedy.option, f"--{name.replace('_', '-')}"
    )
    key, value = remedy.column, remedy.value
    if within == ["params"]:
        flag, key, value = "--param", name, "VALUE" if value is None else value
    elif value is True:
        value = None
    parts = [part if isinstance(part, str) else json.dumps(part) for part in (key, value) if part is not None]
    return f"use {flag} {shlex.quote('='.join(parts))}" if parts else f"use {flag}"
