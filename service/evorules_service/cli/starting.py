"""The options of evorules train that name rules to start from."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, cast

import typer

from evorules_service.cli.deciding import are_rules, rules_in
from evorules_service.cli.options import panel

if TYPE_CHECKING:
    from evorules_service.cli.client.api import Client

_starting = panel("Starting from rules")


@dataclass(frozen=True)
class Starting:
    start_from: Annotated[
        str | None, _starting("START", "A model's id or alias; or rules as text or JSON, or a file of either.")
    ] = None
    locked: Annotated[
        list[str] | None, _starting("RULE", "The id of a rule that must stay, or all. May be repeated.", "--lock")
    ] = None
    weights_only: Annotated[bool, _starting(None, "Lock every rule, and add none.", "--weights-only")] = False
    recalibrate: Annotated[bool, _starting(None, "Keep the rules and points, and fit the risks.", "--recalibrate")] = (
        False
    )

    def added_to(self, request: dict[str, Any], client: "Client") -> dict[str, Any]:
        if self.start_from is None:
            if self.locked or self.weights_only or self.recalibrate:
                raise typer.BadParameter("--lock, --weights-only and --recalibrate need --start-from.")
            return request
        request = request | {"recalibrate": self.recalibrate}
        is_model = not (are_rules(self.start_from) or self.start_from.lower().endswith((".json", ".txt")))
        is_model = is_model and not Path(self.start_from).is_file()
        start = self.start_from if is_model else rules_in(self.start_from, "start-from")
        if not isinstance(start, list | str):
            raise typer.BadParameter("this is no list of rules. Import a rule set first.", param_hint="--start-from")
        start = start if is_model or isinstance(start, list) else [start]  # a word alone would name a model
        if not self.weights_only:
            return request | {"start_from": start, "locked": "all" if self.locked == ["all"] else self.locked}
        if self.locked or "max_rules" in request["params"]:
            raise typer.BadParameter("--weights-only goes with neither --lock nor max_rules.")
        model = client.get("models", self.start_from) if is_model else None
        params = request["params"] | {"max_rules": len(model["rule_set"]["rules"]) if model else _count(start)}
        start = model["id"] if model else start  # an alias could move in between
        return {"method": "weighted"} | request | {"start_from": start, "locked": "all", "params": params}


def _count(rules: object) -> int:
    """Returns how many rules a list has, of which one text may hold several."""
    from evorules.rules.language.lists import typed_lines  # only now, as the engine takes a while to import
    from evorules.training.given import MAX_GIVEN

    try:
        return len(cast(list[object], typed_lines(rules, "rule", MAX_GIVEN)))
    except ValueError as error:
        raise typer.BadParameter(str(error), param_hint="--start-from") from None
