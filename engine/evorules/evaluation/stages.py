"""Joins the progress of several pieces of work into one run from 0 to 1."""

from dataclasses import replace

from evorules.progress import Progress, Step


def stage(progress: Progress, start: float, end: float, fold: int | None = None) -> Progress:
    """A callback for work that fills `start` to `end` of the whole. It names `fold` in each step, if given."""

    def report(step: Step) -> None:
        done = min(start + (end - start) * float(step.done), end)
        progress(replace(step, done=done, fold=step.fold if fold is None else fold))

    return report
