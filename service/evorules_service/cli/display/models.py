"""A model: its rules, its figures and its predictions."""

from typing import Any

from rich.text import Text

from evorules_service.cli.display.changes import show_changes
from evorules_service.cli.display.rules import show_rule_set
from evorules_service.cli.display.terminal import heading, local_time, percent, printable, say, styled
from evorules_service.cli.display.warnings import show_warnings


def show_model(model: Any) -> None:
    name = f" ({printable(model['name'])})" if model["name"] else ""
    say(Text.assemble(("Model ", "bold"), (printable(model["id"]), "bold"), f"{name}, {printable(_origin(model))}"), "")
    show_rule_set(model)
    if model["lift"]:
        say("Lift in training: " + ", ".join(f"{rule} {lift:.1f}x" for rule, lift in model["lift"].items()), hang=2)
    if model["changes"]:
        show_changes(model)
    show_figures(model)
    if len(model["front"]) > 1:
        from evorules_service.cli.display.figures import show_front

        show_front(model["front"])
    show_warnings(model["warnings"])


def show_figures(model: Any) -> None:
    evaluation = model["evaluation"]
    if evaluation is None:
        say("", "It has no figures. To measure it on a table:", f"  evorules evaluate {model['id']} FILE")
        return
    # Only now, as the engine takes a while to import.
    from evorules.evaluation.report import Evaluation
    from evorules.rules.rule_set import RuleSet
    from evorules_service.cli.display.figures import show_evaluation

    show_evaluation(Evaluation.model_validate(evaluation), RuleSet.from_dict(model["rule_set"]))


def show_predictions(records: list[dict[str, Any]], predictions: list[Any]) -> None:
    heading("Predictions for new records")
    for record, prediction in zip(records, predictions, strict=True):
        label = prediction["label"]
        say("", ", ".join(f"{name}={'missing' if value is None else value}" for name, value in record.items()))
        say(styled(f"  -> {label} ({percent(prediction['probabilities'][label])})", "bold"))
        say(*(f"     {reason}" for reason in prediction["reasons"]), hang=9)


def _origin(model: Any) -> str:
    when = local_time(model["created_at"])
    if model["request"] is not None and model["job_id"] is None:
        return f"derived {when} from {model['parent_id'] or 'a deleted model'}"
    if model["request"] is not None:
        return f"trained {when} ({model['request']['method']}, seed {model['request']['seed']})"
    return f"imported {when}" + (f", an edit of {model['parent_id']}" if model["parent_id"] else "")
