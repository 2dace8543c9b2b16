"""How often a drift check warns of fresh rows, and names a shifted column: `python -m benchmarks.drift FOLDER`.

A model is trained on half of each table, and batches come from the other half. Most tables are too small for large
batches, so a second model and its batches are both drawn from the whole table with replacement.
"""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from statistics import mean

import numpy as np
import polars as pl
import typer

from benchmarks.pages import markdown
from evorules.arrays import Indices
from evorules.assessment.reading import read_for
from evorules.monitoring.alarms import drift_warnings
from evorules.monitoring.counts import Counts, count, thresholds
from evorules.monitoring.drift import measure_drift
from evorules.monitoring.reference import Reference
from evorules.progress import silent
from evorules.rules.rule_set import RuleSet
from evorules.scoring.lowering import lower
from evorules.scoring.scorer import predict
from evorules.tables.dataset import Dataset
from evorules.tables.reading import read_dataset
from evorules.tables.values.columns import NumberColumn, NumberSpec
from evorules.training.request import TrainingRequest
from evorules.training.run import train
from evorules.warnings import DataWarning

CHECKS = {50: 40, 500: 20, 5000: 5, 50_000: 1}  # of each model, by the rows in a batch
SHIFTED_ROWS = 500
WAYS = ("held out", "drawn with replacement")


class Check:
    """A model of some of a table's rows, against which others are checked, with their labels."""

    def __init__(self, cells: pl.DataFrame, whole: Dataset, rows: Indices) -> None:
        request = TrainingRequest.model_validate({"target": cells.columns[-1], "evaluation": {"kind": "none"}})
        model = train(read_dataset(cells[rows].write_csv().encode(), "table.csv"), request)
        self.rule_set, self.program, self.reference = model.rule_set, lower(model.rule_set), model.reference
        self.table = read_for([model.rule_set], whole, silent)
        self.inputs = {spec.name: self.table.columns[0][spec.name] for spec in self.program.inputs}

    def warnings(
        self, rows: Indices, shifted: str | None = None, by: float = 0, *, approved: bool = False
    ) -> list[DataWarning]:
        """With `approved`, the rows that the model flags have no label."""
        columns = {name: column.take(rows) for name, column in self.inputs.items()}
        if shifted and isinstance(column := columns[shifted], NumberColumn):
            columns[shifted] = NumberColumn(column.spec, column.values + by)
        bins = thresholds(self.program, self.reference.edges)
        y = self.table.y[rows]
        if approved:
            y = np.where(predict(self.rule_set, columns, len(rows)).labels == self.program.positive, -1, y)
        now = count(self.program, columns, len(rows), bins, y)
        return drift_warnings(self.program, measure_drift(self.program, self.reference, now))

    def shifts(self) -> Iterator[tuple[str, float]]:
        """Half a standard deviation, up and down, of each number column that the model uses."""
        for name, column in self.inputs.items():
            if isinstance(column, NumberColumn):
                yield from ((name, sign * float(np.nanstd(column.values)) / 2) for sign in (1, -1))


def halvings(training_rows: int, trials: int, rng: np.random.Generator) -> list[bool]:
    """Whether 50,000 calls warn, when a rule that flagged 0.2% of the training rows now flags 0.1%."""
    rule = {"id": "r1", "label": "fraud", "weight": 9, "conditions": [{"column": "x", "op": ">", "value": 0.5}]}
    columns = [{"name": "x", "type": "number"}]
    fields = {"policy": "weighted", "target": "y", "labels": ["fine", "fraud"], "base": {"fine": 6, "fraud": 0}}
    program = lower(RuleSet.from_dict(fields | {"columns": columns, "rules": [rule]}))

    def counted(rows: int, share: float) -> Counts:
        column = NumberColumn(NumberSpec(name="x"), (rng.random(rows) < share).astype(np.float64))
        return count(program, {"x": column}, rows, thresholds(program, {}))

    pairs = ((Reference(**dict(counted(training_rows, 0.002))), counted(50_000, 0.001)) for _ in range(trials))
    return [bool(drift_warnings(program, measure_drift(program, *pair))) for pair in pairs]


def main(folder: Path, repeats: int = 1, seed: int = 0, verbose: bool = False) -> None:
    rng = np.random.default_rng(seed)
    warned: dict[tuple[str, int], list[bool]] = defaultdict(list)
    named: dict[str, list[bool]] = defaultdict(list)
    for path in sorted(folder.glob("*.csv")) * repeats:
        cells, whole = pl.read_csv(path, infer_schema=False), read_dataset(path.read_bytes(), path.name)
        for way in WAYS:
            again, order = way != "held out", rng.permutation(len(cells))
            training, fresh = (rng.choice(order, len(order) // 2), order) if again else np.array_split(order, 2)
            check = Check(cells, whole, training)
            fresh = np.flatnonzero(np.isin(check.table.rows, fresh))
            for rows, times in CHECKS.items():
                for _ in range(times if again or rows <= len(fresh) else 0):
                    found = check.warnings(batch := rng.choice(fresh, rows, replace=again))
                    warned[way, rows].append(bool(found))
                    chosen = check.warnings(batch, approved=True) if len(check.program.labels) == 2 else None
                    warned[f"{way}, approved", rows] += [] if chosen is None else [bool(chosen)]
                    if verbose and (found or chosen):
                        print(path.stem, way, rows, bool(found), (found or chosen)[0].message)
            for name, by in check.shifts() if again or len(fresh) >= SHIFTED_ROWS else ():
                found = check.warnings(rng.choice(fresh, SHIFTED_ROWS, replace=again), name, by)
                named[way].append(name in {warning.column for warning in found})
                if verbose and not named[way][-1]:
                    print(path.stem, way, "missed", name)

    def share(outcomes: list[bool]) -> str:
        return f"{mean(outcomes):.1%} of {len(outcomes):,}" if outcomes else ""

    lines = [[f"{rows:,} fresh rows warn", *(share(warned[way, rows]) for way in WAYS)] for rows in CHECKS]
    for rows in CHECKS:
        shares = (share(warned[f"{way}, approved", rows]) for way in WAYS)
        lines.append([f"{rows:,} warn, with labels only where the model approved", *shares])
    lines.append([f"A shift in {SHIFTED_ROWS} rows is named", *(share(named[way]) for way in WAYS)])
    print(markdown(["checks", *WAYS], lines))
    caught = [[f"{rows:,}", share(halvings(rows, 100 * repeats, rng))] for rows in (20_000, 50_000, 100_000)]
    print("", markdown(["training rows", "a halving is caught"], caught), sep="\n")


if __name__ == "__main__":
    typer.run(main)
