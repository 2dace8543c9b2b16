"""Fills numba's cache, so that no job has to compile: `python -m evorules_worker.warming`.

A worker runs this once as it starts, in a process that then ends and gives its memory back. So does an image's build.
"""

from evorules_worker.orphans import end_with_parent


def warm_up() -> None:
    """Trains each method on a tiny table, the default first."""
    from evorules.methods.registry import DEFAULT_METHOD, METHODS  # only once it is sure to end with its parent
    from evorules.tables.reading import read_dataset
    from evorules.training.request import TrainingRequest
    from evorules.training.run import train

    table = read_dataset(_tiny_table(), "warm.csv")
    for method in sorted(METHODS, key=lambda name: name != DEFAULT_METHOD):
        train(table, TrainingRequest.model_validate({"target": "y", "method": method, "evaluation": {"kind": "none"}}))


def _tiny_table() -> bytes:
    rows = (f"{row % 13},{'abc'[row % 3]},{'yes' if row % 13 > 5 and row % 3 else 'no'}" for row in range(120))
    return "\n".join(["number,category,y", *rows]).encode()


if __name__ == "__main__":
    end_with_parent()
    warm_up()
