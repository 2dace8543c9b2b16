"""Parquet. Its cells become text like any other file's, which loses nothing: numbers keep their shortest digits.

PyArrow opens it, since polars gives up on a whole file for one column of intervals, variants or times at +05:30.
"""

import io
import json
import re
from base64 import b64decode
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from evorules.errors import InputError
from evorules.tables.formats.source import Block, Source, check_cells, named_source, too_large
from evorules.tables.options import ReadLimits
from evorules.tables.profile.schema import Reading

_BLOCK_CELLS = 2_000_000
_OFFSET = re.compile(r"([-+])([0-9]{2}):([0-9]{2})")
# pandas counts periods from 1970, as NumPy does its units.
_PERIODS = {"Y-DEC": "Y", "A-DEC": "Y", "M": "M", "D": "D", "h": "h", "H": "h", "min": "m", "T": "m", "s": "s"}
_DAYS = (-90_000_000, 90_000_000)  # from 1970, about as far as polars can write
_FAULTS = (pa.ArrowException, pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError, ValueError)


def open_parquet(data: bytes, limits: ReadLimits) -> Source:
    with _parsing():
        try:
            about = pq.read_metadata(pa.BufferReader(data))
        except pa.ArrowNotImplementedError:
            data = _without_wide_integers(data, limits)
            about = pq.read_metadata(pa.BufferReader(data))
        # Read as a dictionary, a long text that repeats is held once.
        leaves = [about.row_group(0).column(at) for at in range(about.num_columns if about.num_row_groups else 0)]
        coded = [leaf.path_in_schema for leaf in leaves if leaf.has_dictionary_page]
        file = pq.ParquetFile(
            pa.BufferReader(data), metadata=about, read_dictionary=coded, coerce_int96_timestamp_unit="us"
        )
        written = (about.metadata or {}).get(b"ARROW:schema")  # Only this tells a categorical of numbers.
        schema = pa.ipc.read_schema(pa.py_buffer(b64decode(written))) if written else pa.schema([])
        fields = file.schema_arrow
        header = fields.names
    if not header:
        raise InputError("The Parquet file has no columns.")
    source = named_source(header, Reading(format="parquet"), limits)
    check_cells(about.num_rows * len(header), len(data), limits)
    categoricals = {field.name for field in schema if pa.types.is_dictionary(field.type)}
    for name, field in zip(source.names, fields, strict=True):
        kind, extension = field.type, _extension(field)[0]
        if field.name in categoricals:
            source.categories.add(name)
        elif extension == "arrow.json" or pa.types.is_nested(getattr(kind, "storage_type", kind)):
            source.nested.add(name)
        elif not extension and (pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind)):
            source.numbers.add(name)
    source.blocks = _blocks(file, source, limits)
    return source


def _without_wide_integers(data: bytes, limits: ReadLimits) -> bytes:
    """Returns the file with its integers of 128 bits as text. Only polars writes them, and PyArrow cannot open them."""
    table, out = pl.scan_parquet(io.BytesIO(data)), io.BytesIO()
    check_cells(table.select(pl.len()).collect().item() * len(table.collect_schema()), len(data), limits)
    table.cast({pl.Int128: pl.String, pl.UInt128: pl.String}).sink_parquet(out)
    return out.getvalue()


def _blocks(file: pq.ParquetFile, source: Source, limits: ReadLimits) -> Iterator[Block]:
    size, start = 0, 1
    with _parsing():
        for batch in file.iter_batches(max(1000, _BLOCK_CELLS // len(source.names)), use_threads=False):
            columns = zip(source.names, batch.schema, batch.columns, strict=True)
            cells = pl.DataFrame({name: _column(name, field, array, source) for name, field, array in columns})
            size += sum(cells.select(pl.all().str.len_bytes().cast(pl.Int64).sum()).row(0))
            if size > limits.max_unpacked_bytes:
                raise too_large(limits)
            if len(cells):
                yield Block(cells, np.arange(start, start + len(cells)))
            start += len(cells)


def _column(name: str, field: pa.Field, array: pa.Array, source: Source) -> pl.Series:
    """Returns a column as text. One that cannot be made text is noted in the source, and comes as missing."""
    if name not in source.unreadable:
        with suppress(*_FAULTS, KeyError):
            extension, details = _extension(field)
            array = getattr(array, "storage", array)
            if extension == "pandas.period":
                return _periods(pl.Series(array), json.loads(details)["freq"])
            if extension == "arrow.uuid":
                digits = pl.Series(array).bin.encode("hex")
                return digits.str.replace("(.{8})(.{4})(.{4})(.{4})", "${1}-${2}-${3}-${4}-")
            texts = _as_text(array)
            if not (array.type == pa.binary(12) and texts.str.contains("\0").any()):  # which is an interval
                return texts
    source.unreadable.add(name)
    return pl.repeat(None, len(array), dtype=pl.String, eager=True)


def _extension(field: pa.Field) -> tuple[str, bytes]:
    """Returns the name and details of a field's extension type. PyArrow knows pandas' only once pandas used them."""
    if isinstance(field.type, pa.ExtensionType):
        return field.type.extension_name, field.type.__arrow_ext_serialize__()
    notes = field.metadata or {}
    name = getattr(field.type, "extension_name", notes.get(b"ARROW:extension:name", b"").decode(errors="replace"))
    return name, notes.get(b"ARROW:extension:metadata", b"")


def _as_text(array: pa.Array) -> pl.Series:
    if pa.types.is_dictionary(array.type):
        array.validate(full=True)
        return _as_text(array.dictionary).gather(pl.Series(array.indices))
    if pa.types.is_timestamp(array.type) and (offset := _OFFSET.fullmatch(array.type.tz or "")):
        ahead = timedelta(hours=int(offset[1] + offset[2]), minutes=int(offset[1] + offset[3]))
        return _as_text((pl.Series(array.cast(pa.timestamp(array.type.unit))) + ahead).to_arrow()) + offset[0]
    if pa.types.is_decimal256(array.type):
        array = array.cast(pa.string())
    array.validate(full=True)  # polars takes Arrow's word that text is UTF-8
    column = pl.Series("cell", array)
    kind, cell = column.dtype, pl.col("cell")
    if kind.is_nested():
        encoded = pl.struct(cell.alias("v")).struct.json_encode().str.strip_prefix('{"v":').str.strip_suffix("}")
        cell = pl.when(cell.is_not_null()).then(encoded)
    elif kind == pl.Duration:
        cell = cell.dt.to_string("iso")
    elif kind.is_float():
        cell = cell.fill_nan(None)
    elif kind in (pl.Date, pl.Datetime):  # Databases write an infinite date for an end that has not come.
        cell = pl.when(cell.dt.epoch("d").is_between(*_DAYS)).then(cell)
    return column.to_frame().select(cell.cast(pl.String).replace("", None)).to_series()


def _periods(ordinals: pl.Series, frequency: str) -> pl.Series:
    if frequency.startswith("Q"):
        return (ordinals // 4 + 1970).cast(pl.String) + "Q" + (ordinals % 4 + 1).cast(pl.String)
    starts = ordinals.fill_null(0).to_numpy().astype(f"datetime64[{_PERIODS[frequency]}]")
    texts = np.datetime_as_string(starts, "m" if frequency.lower() == "h" else None)
    return pl.Series(texts).set(ordinals.is_null(), None)


@contextmanager
def _parsing() -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except _FAULTS as error:
        cause = str(error).partition("\n")[0][:150]
        raise InputError(f"The Parquet file is damaged ({cause}).") from None
