"""A model: its rules, its figures and its predictions."""

import re
from typing import Any

from rich.text import Text

from evorules_service.cli.display.figures import show_labels, show_scores
from evorules_service.cli.display.terminal import count, heading, local_time, percent, printable, say, styled
from evorules_service.cli.display.warnings import show_warnings

# A name that has one of these words in it is always in quotes.
_QUOTED = r'"(?:\\.|[^"\\])*"'
_PARTS = re.compile(rf"{_QUOTED}|(?P<cyan>\b(?:IF|AND|THEN)\b)|(?P<dim>\[[\d,]+ of [\d,]+\]$)")
_RULE_START = re.compile(rf'(?:{_QUOTED}|[^"]+?)  +(?=IF )')


def rule_line(line: str) -> Text:
    """A rule as the engine words it, with its keywords and its answer set off."""
    text, answer_at = styled(line), None
    for part in _PARTS.finditer(text.plain):
        if part.lastgroup:
            text.stylize(part.lastgroup, *part.span())
        if part[0] == "THEN":
            answer_at = part.end()
    if answer_at is not None:
        text.stylize("bold", answer_at, len(re.sub(r"  \[[\d,]+ of [\d,]+\]$", "", text.plain)))
    return text


def show_model(model: Any) -> None:
    say(Text.assemble(("Model ", "bold"), (printable(model["id"]), "bold"), f", {printable(_origin(model))}"), "")
    show_rules(model)
    show_figures(model)
    show_warnings(model["warnings"])


def show_rules(model: Any) -> None:
    after_rules = False
    for line in model["text"].split("\n"):
        if start := _RULE_START.match(line):
            after_rules = True
            say(rule_line(line), hang=start.end() + len("IF "))
        else:
            say(styled(line, "dim" if after_rules else ""))


def show_figures(model: Any) -> None:
    evaluation = model["evaluation"]
    if evaluation is None:
        say("", "It has no figures. To measure it on a table:", f"  evorules evaluate {model['id']} FILE")
        return
    folds = evaluation["folds"]
    how = {"cv": f"cross-validated in {folds} folds", "holdout": count(folds, "random hold-out"), "time": "the latest"}
    grouped = "" if evaluation["group"] is None else f", grouped by {evaluation['group']}"
    weighted = "" if evaluation["weight"] is None else f", weighted by {evaluation['weight']}"
    heading(f"On unseen rows ({how[evaluation['kind']]}{grouped}{weighted})")
    baselines = [(baseline["title"], baseline) for baseline in evaluation["baselines"]]
    show_scores([("Rules", evaluation), *baselines], evaluation, spread=folds > 1)
    show_labels(evaluation)


def show_predictions(records: list[dict[str, Any]], predictions: list[Any]) -> None:
    heading("Predictions for new records")
    for record, prediction in zip(records, predictions, strict=True):
        label = prediction["label"]
        say(", ".join(f"{name} {'missing' if value is None else value}" for name, value in record.items()))
        say(styled(f"  -> {label} ({percent(prediction['probabilities'][label])})", "bold"))
        say(*(rule_line(f"     {reason}") for reason in prediction["reasons"]), hang=8)


def _origin(model: Any) -> str:
    when = local_time(model["created_at"])
    if model["request"] is not None:
        return f"trained {when} ({model['request']['method']}, seed {model['request']['seed']})"
    return f"imported {when}" + (f", an edit of {model['parent_id']}" if model["parent_id"] else "")
