"""How a running fit reports, and how it is stopped."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True, slots=True)
class Step:
    """One step of a search. `done` rises from 0 to 1; `fold` counts from 1, and is None in the final fit.

    `figures` are kept with the model. Every method gives `best_fitness` and `mean_fitness`.
    A step without figures only tells that work goes on.
    """

    done: float
    generation: int = 0
    figures: Mapping[str, float] = field(default_factory=dict)
    fold: int | None = None


Progress = Callable[[Step], None]
"""Called between steps. An exception that it raises stops the work and reaches the caller unchanged."""


def silent(step: Step) -> None:
    """The progress callback of a caller who does not watch."""
