"""How a running fit reports, and how it is stopped."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace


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


def stage(progress: Progress, start: float, end: float, fold: int | None = None) -> Progress:
    """Returns a callback for work that fills `start` to `end` of the whole. It names `fold` in each step, if given."""

    def report(step: Step) -> None:
        done = min(start + (end - start) * float(step.done), end)
        progress(replace(step, done=done, fold=step.fold if fold is None else fold))

    return report
