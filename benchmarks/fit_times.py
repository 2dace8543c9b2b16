"""A default fit against LightGBM's, from the same data frame and on one thread each."""

from collections.abc import Sequence
from pathlib import Path
from statistics import median
from time import process_time

from sklearn.base import clone
from threadpoolctl import threadpool_limits

from benchmarks.pages import markdown
from benchmarks.peers import lightgbm_model, plain_names
from benchmarks.tables import load
from evorules import RuleClassifier

TABLES = ("adult", "default")
REPEATS = 5


def fit_times(folder: Path, methods: Sequence[str]) -> dict[str, str]:
    """A table for each method, of median processor seconds. The learners take turns, to share any slow spell."""
    rows: dict[str, list[list[str]]] = {method: [] for method in methods}
    models = {"lightgbm": lightgbm_model(), **{method: RuleClassifier(method, n_jobs=1) for method in methods}}
    for table in TABLES:
        frame, labels = load(folder / f"{table}.csv")
        frame = plain_names(frame)
        seconds: dict[str, list[float]] = {name: [] for name in models}
        with threadpool_limits(1):
            for seed in range(REPEATS + 1):
                for name, model in models.items():
                    start = process_time()
                    clone(model).set_params(random_state=seed).fit(frame, labels)
                    seconds[name].append(process_time() - start)
        typical = {name: median(times[1:]) for name, times in seconds.items()}  # the first fit loads the kernels
        for method in methods:
            figures = typical[method], typical["lightgbm"], typical[method] / typical["lightgbm"]
            rows[method].append([table, f"{len(frame):,}", *(f"{figure:.2f}" for figure in figures)])
    return {
        method: markdown(["Table", "Rows", f"`{method}`, s", "LightGBM, s", "Ratio"], rows[method]) for method in rows
    }
