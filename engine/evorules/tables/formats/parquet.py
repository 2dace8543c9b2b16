"""Parquet. Its cells become text like any other file's, which loses nothing: numbers keep their shortest digits."""

import io
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import polars as pl

from evorules.errors import InputError
from evorules.tables.formats.source import Block, Source, check_cells, named_source, too_large
from evorules.tables.options import ReadLimits
from evorules.tables.profile.schema import Reading

_BLOCK_CELLS = 2_000_000


def open_parquet(data: bytes, limits: ReadLimits) -> Source:
    with _parsing():
        table = pl.scan_parquet(io.BytesIO(data))
        schema = table.collect_schema()
        if not schema:
            raise InputError("The Parquet file has no columns.")
        source = named_source(schema.names(), Reading(format="parquet"), limits)
        rows = table.select(pl.len()).collect().item()
    check_cells(rows * len(schema), len(data), limits)
    texts = []
    for at, (name, kind) in enumerate(zip(source.names, schema.dtypes(), strict=True)):
        texts.append(_as_text(pl.nth(at), kind).alias(name))
        if kind.is_numeric():
            source.numbers.add(name)
        elif kind.is_nested():
            source.nested.add(name)
        elif isinstance(kind, pl.Categorical | pl.Enum):
            source.categories.add(name)
    source.blocks = _blocks(table.select(texts), rows, max(1000, _BLOCK_CELLS // len(schema)), limits)
    return source


def _as_text(column: pl.Expr, kind: pl.DataType) -> pl.Expr:
    if kind.is_nested():
        encoded = pl.struct(column.alias("v")).struct.json_encode().str.strip_prefix('{"v":').str.strip_suffix("}")
        return pl.when(column.is_not_null()).then(encoded)
    if kind == pl.Duration:
        return column.dt.to_string("iso")
    if kind.is_float():
        column = column.fill_nan(None)
    return column.cast(pl.String).replace("", None)


def _blocks(table: pl.LazyFrame, rows: int, step: int, limits: ReadLimits) -> Iterator[Block]:
    size = 0
    for start in range(0, rows, step):
        with _parsing():
            cells = table.slice(start, step).collect()
            size += sum(cells.select(pl.all().str.len_bytes().cast(pl.Int64).sum()).row(0))
        if size > limits.max_unpacked_bytes:
            raise too_large(limits)
        if len(cells):
            yield Block(cells, np.arange(start + 1, start + 1 + len(cells)))


@contextmanager
def _parsing() -> Iterator[None]:
    try:
        yield
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        cause = str(error).partition("\n")[0][:150]
        raise InputError(
            f"The Parquet file is damaged or has a column that is not text or numbers ({cause})."
        ) from None
