"""The options of evorules train that name rules to start from."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any

import typer

from evorules_service.cli.deciding import document
from evorules_service.cli.options import panel

if TYPE_CHECKING:
    from evorules_service.cli.client.api import Client

_starting = panel("Starting from rules")


@dataclass(frozen=True)
class Starting:
    start_from: Annotated[
        str | None, _starting("START", "A model's id or alias; or a JSON list of rules, or a .json file of one.")
    ] = None
    locked: Annotated[
        list[str] | None, _starting("RULE", "The id of a rule that must stay, or all. May be repeated.", "--lock")
    ] = None
    weights_only: Annotated[bool, _starting(None, "Lock every rule, and add none.", "--weights-only")] = False

    def added_to(self, request: dict[str, Any], client: "Client") -> dict[str, Any]:
        if self.start_from is None:
            if self.locked or self.weights_only:
                raise typer.BadParameter("--lock and --weights-only need --start-from.")
            return request
        is_list = self.start_from.lstrip().startswith("[") or self.start_from.lower().endswith(".json")
        start = document(self.start_from, "start-from") if is_list else self.start_from
        if is_list and not isinstance(start, list):
            raise typer.BadParameter("this is no list of rules. Import a rule set first.", param_hint="--start-from")
        if not self.weights_only:
            return request | {"start_from": start, "locked": "all" if self.locked == ["all"] else self.locked}
        if self.locked or "max_rules" in request["params"]:
            raise typer.BadParameter("--weights-only goes with neither --lock nor max_rules.")
        model = None if is_list else client.get("models", start)
        params = request["params"] | {"max_rules": len(model["rule_set"]["rules"] if model else start)}
        start = model["id"] if model else start  # an alias could move in between
        return {"method": "weighted"} | request | {"start_from": start, "locked": "all", "params": params}
