"""Logged decisions, and what came of their outcomes."""

import json
from typing import Any

from evorules_service.cli.display.terminal import heading, local_time, note, say, styled, table
from evorules_service.reports.numbers import counted


def show_decisions(page: Any) -> None:
    if not page["items"]:
        note("The log has no such decisions.")
        return
    rows = [
        [each["id"], local_time(each["at"]), _answer(each["prediction"]), each["outcome"] or "", each["model_id"]]
        for each in page["items"]
    ]
    table(["id", "decided", "answer", "outcome", "model"], rows)
    if page["next"] is not None:
        note("There are more: add --all, or raise --limit.")


def show_in_full(page: Any) -> None:
    """Prints the decisions on one id, each with its model, outcome and reasons."""
    if not page["items"]:
        note("The log has no decision on this id.")
    for each in page["items"]:
        say(styled(f"{each['id']}, {local_time(each['at'])}: {_answer(each['prediction'])}", "bold"))
        say(
            f"By the model {each['model_id']}{_put_live(each['put_live'])}",
            f"Outcome: {each['outcome'] or 'not known'}",
        )
        if reasons := each["prediction"]["reasons"]:
            heading("Reasons")
            say(*(f"{at}. {reason}" for at, reason in enumerate(reasons, 1)))
        heading("The record")
        table(["column", "value"], ([name, _value(value)] for name, value in each["record"].items()))
        say("")
    if page["next"] is not None:
        note("There are more: add --all, or raise --limit.")


def show_matching(found: Any) -> None:
    say(f"Matched {counted(found['matched'], 'outcome')} to a logged decision.")
    if found["unknown"]:
        say(f"The log has no decision for {found['unknown']:,}, such as: {', '.join(found['unknown_ids'][:5])}")
    if found["blank"]:
        say(f"Left out {counted(found['blank'], 'row')} without a label.")


def _answer(prediction: Any) -> str:
    score = None if prediction["score"] is None else f"score {prediction['score']:g}"
    return ", ".join(filter(None, (prediction["label"], prediction["band"], score)))


def _put_live(change: Any) -> str:
    if change is None:
        return "."
    key = f" by {change['changed_by']}" if change["changed_by"] else ""
    return f", put live on {local_time(change['created_at'])}{key}" + (f": {change['note']}" if change["note"] else ".")


def _value(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
