"""From an upload's bytes to a dataset. Any bytes give one, or an InputError that names the cause.

Parquet and xlsx are parsed by native code, which a damaged file could crash, so read uploads in a process of their own.
"""

from collections.abc import Iterator
from concurrent.futures import Future, wait

import numpy as np
import polars as pl

from evorules.arrays import Indices
from evorules.errors import InputError
from evorules.tables.dataset import Dataset, Rows
from evorules.tables.formats.opening import open_table
from evorules.tables.formats.source import Block, Source, check_sparse
from evorules.tables.options import ReadLimits, ReadOptions
from evorules.tables.profile.markers import bare_rows, emptied
from evorules.tables.profile.profiling import profile_table
from evorules.tables.profile.schema import ColumnProfile, Profile, no_such_column
from evorules.tables.values.cells import Cells, coded_type, column_threads

__all__ = ["ReadLimits", "ReadOptions", "read_batches", "read_dataset"]

_GUESS, _LIMITS = ReadOptions(), ReadLimits()


def read_dataset(
    data: bytes,
    filename: str,
    options: ReadOptions = _GUESS,
    limits: ReadLimits = _LIMITS,
    profile: Profile | None = None,
) -> Dataset:
    """The format is told from the bytes; `filename` only settles what they leave open.

    With the `profile` of an earlier reading, each column is what it was then.
    """
    source = open_table(data, filename, _known(options, profile) if profile else options, limits)
    if profile:
        columns, row_numbers = _gather(source)
        kept = {each.name: _as_profiled(each, columns[each.name], row_numbers, source) for each in profile.columns}
        return Dataset(kept, row_numbers, profile, options)
    for name in options.types:
        if name not in source.names:
            raise InputError(no_such_column(name, source.names).fact, field="types")
    check_sparse(source.sparse_cells, source.size, limits)
    source.blocks = _bounded(source.blocks, source, limits)
    columns, row_numbers = _gather(source)
    _drop_empty_columns(columns, source)
    return Dataset(columns, row_numbers, profile_table(columns, row_numbers, source, options), options)


def read_batches(
    data: bytes,
    filename: str,
    profile: Profile,
    options: ReadOptions = _GUESS,
    limits: ReadLimits = _LIMITS,
    rows: int = 50_000,
) -> Iterator[Rows]:
    """The rows of `read_dataset(data, filename, options)`, at most `rows` at a time. `profile` is that dataset's, so
    that every batch is read by what the whole file shows.

    Beside the unpacked bytes, CSV and Parquet take the memory of one batch. The other formats are parsed whole.
    """
    source = open_table(data, filename, _known(options, profile), limits)
    for block in source.blocks:
        for start in range(0, len(block.row_numbers), rows):
            cells, numbers = block.cells.slice(start, rows), block.row_numbers[start : start + rows]
            columns = {
                column.name: _as_profiled(column, Cells.of(cells[column.name], block.trimmed), numbers, source)
                for column in profile.columns
            }
            yield Rows(columns, numbers, profile, options)


def _known(options: ReadOptions, profile: Profile) -> ReadOptions:
    return options.model_copy(update=profile.reading.guesses(options))


def _as_profiled(column: ColumnProfile, cells: Cells, row_numbers: Indices, source: Source) -> Cells:
    return (
        emptied(cells, bare_rows(cells, row_numbers, source.quoted.get(column.name, [])))
        if column.quotes_keep
        else cells
    )


def _bounded(blocks: Iterator[Block], source: Source, limits: ReadLimits) -> Iterator[Block]:
    """Yields the blocks, and refuses a text file that turns out too sparse, which its first rows need not show."""
    cells = 0
    for block in blocks:
        cells += block.cells.width * block.cells.height
        if source.reading.encoding:
            check_sparse(cells, source.size, limits)
        yield block


def _gather(source: Source) -> tuple[dict[str, Cells], Indices]:
    """Polars spends 16 bytes on a text, so columns that repeat themselves are coded, each block as the next is read."""
    blocks: list[Future[pl.DataFrame]] = []
    row_numbers, coding, trimmed = [], None, True
    with column_threads() as threads:
        for block in source.blocks:
            coding = coding or _coding(block.cells.head(5000))
            wait(blocks[-1:])
            blocks.append(threads.submit(block.cells.select, coding))
            row_numbers.append(block.row_numbers)
            trimmed &= block.trimmed
        if not blocks:
            raise InputError("The file has a header but no rows below it.")
        whole = pl.concat([coded.result() for coded in blocks])
        blocks.clear()
        columns = [threads.submit(Cells.of, whole.drop_in_place(name), trimmed) for name in source.names]
        return dict(zip(source.names, map(Future.result, columns), strict=True)), np.concatenate(row_numbers)


def _coding(sample: pl.DataFrame) -> list[pl.Expr]:
    distinct = sample.select(pl.all().n_unique()).row(0)
    repeats = [count <= 0.6 * len(sample) + 10 for count in distinct]
    return [pl.nth(at).cast(coded_type() if coded else pl.String) for at, coded in enumerate(repeats)]


def _drop_empty_columns(columns: dict[str, Cells], source: Source) -> None:
    empty = [name for name in source.unnamed if (columns[name].texts == "").all()]
    for name in empty:
        del columns[name]
    if not columns:
        raise InputError("The table is empty: its columns have neither names nor values.")
    source.reading = source.reading.model_copy(update={"empty_columns": len(empty)})
    for name in source.unnamed:
        if name in columns and source.reading.header_row != 0:
            fact = f"Column {source.names.index(name) + 1} has no name in the header, so it is called {name!r}."
            source.warn("unnamed_column", fact, column=name)
