"""What a decision flags and catches: the cut-offs, the bands, the gains, and each rule's lift."""

from collections.abc import Mapping
from typing import Any

from evorules_service.cli.display.terminal import heading, percent, say, styled, table


def show_trade_offs(figures: Any, where: str = "") -> None:
    """`figures` are a model's evaluation, or an `evaluate` job's."""
    if figures["bands"]:
        _show_ranges(f"Bands{where}", figures["bands"], figures["positive"])
    if figures["cutoffs"]:
        _show_cutoffs(figures["cutoffs"], figures["positive"], where)
        _show_own(figures)
    if len(figures["gains"]) > 1:
        _show_ranges(f"Gains by score{where}", figures["gains"], figures["positive"])


def show_lifts(lifts: Mapping[str, float]) -> None:
    if lifts:
        say("Lift in training: " + ", ".join(f"{rule} {times(lift)}" for rule, lift in lifts.items()), hang=2)


def times(lift: float | None) -> str:
    return "-" if lift is None else f"{lift:.1f}x"


def _show_cutoffs(cutoffs: list[Any], positive: str, where: str) -> None:
    columns = {
        "flagged": [_share(row["flagged"]) for row in cutoffs],
        "precision": [percent(row["precision"]) for row in cutoffs],
        "recall": [percent(row["recall"]) for row in cutoffs],
        "lift": [times(row["lift"]) for row in cutoffs],
        "probability": [f"> {row['probability']:.3g}" for row in cutoffs if row["probability"] is not None],
        "score": [str(row["score"]) for row in cutoffs if row["score"] is not None],
        "cost of a miss": [f"{row['costs'][positive]:g}" for row in cutoffs],
    }
    heading(f"Cut-offs for {positive}{where}")
    _table({title: cells for title, cells in columns.items() if cells})


def _show_own(figures: Any) -> None:
    matrix, own = figures["confusion_matrix"], figures["by_label"][figures["positive"]]
    flagged = sum(row[figures["labels"].index(figures["positive"])] for row in matrix) / sum(map(sum, matrix))
    caught = f", at a precision of {percent(own['precision'])} and a recall of {percent(own['sensitivity'])}"
    say(styled(f"This model flags {_share(flagged)}{caught if flagged else ''}.", "bold"))


def _show_ranges(title: str, ranges: list[Any], positive: str) -> None:
    has_points = any(row["score_from"] is not None for row in ranges)
    columns = {
        "band": [row["band"] for row in ranges if row["band"] is not None],
        "score": [_scores(row["score_from"], row["score_to"]) for row in ranges if has_points],
        "probability": [f"{row['probability_from']:.3g} to {row['probability_to']:.3g}" for row in ranges],
        "rows": [_share(row["share"]) for row in ranges],
        f"rate of {positive}": [percent(row["rate"]) for row in ranges],
        "lift": [times(row["lift"]) for row in ranges],
        "rows so far": [_share(row["flagged"]) for row in ranges],
        "caught so far": [percent(row["recall"]) for row in ranges],
    }
    heading(title)
    _table({name: cells for name, cells in columns.items() if cells})


def _table(columns: Mapping[str, list[str]]) -> None:
    right = [at for at, title in enumerate(columns) if title != "band"]
    table(list(columns), zip(*columns.values(), strict=True), right)


def _scores(lowest: int | None, highest: int | None) -> str:
    if lowest is None or highest is None:
        return f"up to {highest}" if lowest is None else f"from {lowest}"
    return f"{lowest} to {highest}" if lowest < highest else str(lowest) if lowest == highest else "-"


def _share(share: float) -> str:
    return f"{share:.2%}" if share < 0.01 else percent(share)
