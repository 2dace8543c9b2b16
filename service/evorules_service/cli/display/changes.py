"""What a model changed against the rules that it started from."""

from typing import Any

from evorules_service.cli.display.terminal import heading, say, styled


def show_changes(model: Any) -> None:
    from evorules.evaluation.changes import OTHER_CHANGES  # only now, as the engine takes a while to import

    changes = model["changes"]
    start = model["request"]["start_from"]
    heading(f"Against {start if isinstance(start, str) else 'the given rules'}")
    kept = [f"{rule} (locked)" if rule in changes["locked"] else rule for rule in changes["kept"]]
    say(f"Kept: {', '.join(kept) or 'none'}.", hang=2)
    for change in changes["rule_changes"]:
        for sign, side, colour in (("-", "against_", "red"), ("+", "", "green")):
            if change[f"{side}id"] not in (None, *changes["kept"]):
                say(styled(f"{sign} {change[f'{side}id']}  {change[f'{side}text']}", colour), hang=6)
    if others := [OTHER_CHANGES[name] for name in changes["other_changes"]]:
        say(f"They also differ in: {'; '.join(others)}.")
