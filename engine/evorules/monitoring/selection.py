"""Selective labels: outcomes that are known only for the rows that a model let through."""

from collections.abc import Mapping
from typing import NamedTuple

from evorules.monitoring import chance
from evorules.warnings import DataWarning

_MOST_LEFT = 1 / 3  # of an answer's usual share. A lender's staff may approve a few that the model declined
_RATE = 0.001


class Selection(NamedTuple):
    """An `answer` that the labelled rows lack: its `share` of them, and its `usual` one, if that is known."""

    answer: str
    share: float
    usual: float | None

    def warning(self, model: str, consequence: str) -> DataWarning:
        usual = "" if self.usual is None else f", against {self.usual:.1%} as a rule"
        fact = (
            f"The {model} gives {self.answer!r} to {self.share:.1%} of the labelled rows{usual}, so outcomes may be"
            f" known only for the rows that it let through. {consequence}"
        )
        return DataWarning.of("selected_rows", fact, share=self.share)


def selection(usual: Mapping[str, int], labelled: Mapping[str, int]) -> Selection | None:
    """Returns the one of two answers that the labelled rows surely lack. Both mappings count rows by their answer."""
    usual_rows, rows = sum(usual.values()), sum(labelled.values())
    for answer, then in usual.items() if len(usual) == 2 and usual_rows and rows else ():
        now = labelled.get(answer, 0)
        if now / rows < _MOST_LEFT * then / usual_rows and chance.of_another_share(then, usual_rows, now, rows) < _RATE:
            return Selection(answer, now / rows, then / usual_rows)
    return None
