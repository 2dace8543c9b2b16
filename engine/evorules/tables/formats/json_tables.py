"""JSON and JSON Lines: records, and the other layouts that pandas writes."""

import json
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl

from evorules.arrays import Indices
from evorules.errors import InputError
from evorules.tables.formats.source import Block, Source, check_width, named_source
from evorules.tables.formats.text import Text
from evorules.tables.options import ReadLimits
from evorules.tables.profile.schema import Format, Reading
from evorules.tables.values.scalars import cell_text

_MOST_ABSENT = 20
_SHAPE = 'Send a list of records, such as [{"age": 31, "risk": "good"}], or an object with that list as "records".'


def open_json(text: Text, limits: ReadLimits) -> Source:
    content = text.open().read()
    decoder = json.JSONDecoder(object_pairs_hook=_object)
    start = len(content) - len(content.lstrip())
    document, end = _decode(decoder, content, start, 0)
    kind: Format = "json"
    if content[end:].strip() or _is_record(document):
        kind = "jsonl"
        numbers, records = map(list, zip(*_lines(decoder, content), strict=True))
    else:
        records = _records(document)
        numbers = list(range(1, len(records) + 1))
    del content
    if not records:
        raise InputError(f"The JSON has no records, so the table has no rows. {_SHAPE}")

    keys: dict[str, Any] = {}
    for number, record in zip(numbers, records, strict=True):
        if not isinstance(record, dict):
            raise InputError(f"Row {number} of the JSON is not an object. {_SHAPE}")
        keys |= record
        check_width(len(keys), limits)
    if not keys:
        raise InputError(f"The JSON's records are empty, so the table has no columns. {_SHAPE}")
    source = named_source(list(keys), Reading(format=kind, encoding=text.encoding), limits)
    source.sparse_cells = len(keys) * len(records)
    source.blocks = _blocks(dict(zip(source.names, keys, strict=True)), records, np.array(numbers, np.int64), source)
    return source


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    record = dict(pairs)
    if len(record) < len(pairs):
        seen: set[str] = set()
        twice = next(key for key, _ in pairs if key in seen or seen.add(key))  # type: ignore[func-returns-value]
        raise InputError(f"An object in the JSON has the duplicate key {twice[:100]!r}. Keep one of its values.")
    return record


def _decode(decoder: json.JSONDecoder, content: str, start: int, lines_before: int) -> tuple[Any, int]:
    try:
        return decoder.raw_decode(content, start)
    except InputError:
        raise
    except json.JSONDecodeError as error:
        where = f"line {lines_before + error.lineno}, column {error.colno}"
        raise InputError(f"The file is not valid JSON at {where}: {error.msg.removesuffix(' at')}.") from None
    except (ValueError, RecursionError):
        raise InputError("The JSON is nested too deeply, or holds a number of thousands of digits.") from None


def _lines(decoder: json.JSONDecoder, content: str) -> Iterator[tuple[int, Any]]:
    """Yields the JSON values that follow one another in a text, each with the number of its first line."""
    at, line = 0, 1
    while (start := json.decoder.WHITESPACE.match(content, at).end()) < len(content):  # type: ignore[attr-defined]
        line += content.count("\n", at, start)
        record, at = _decode(decoder, content, start, 0)
        yield line, record
        line += content.count("\n", start, at)


def _is_record(document: Any) -> bool:
    """Whether the document is one flat record, as JSON Lines of a single line is."""
    return bool(document) and isinstance(document, dict) and not any(map(_is_nested, document.values()))


def _is_nested(value: Any) -> bool:
    return isinstance(value, list | dict)


def _records(document: Any) -> list[Any]:
    if isinstance(document, list):
        if document and all(isinstance(row, list) for row in document) and _are_names(document[0]):
            return _zipped(document[0], document[1:])
        return document
    if not isinstance(document, dict) or not document:
        raise InputError(f"The JSON holds no table. {_SHAPE}")
    if isinstance(document.get("records"), list):
        return list(document["records"])
    if _are_names(document.get("columns")) and isinstance(document.get("data"), list):
        return _zipped(document["columns"], document["data"])
    values = list(document.values())
    lists = [value for value in values if isinstance(value, list) and value and isinstance(value[0], dict)]
    if len(lists) == 1:
        return lists[0]
    if all(isinstance(value, list) for value in values) and len(set(map(len, values))) == 1:
        return _zipped(list(document), [list(row) for row in zip(*values, strict=True)])
    if all(isinstance(value, dict) for value in values):  # pandas numbers the rows, at one level or the other
        if all(key.isdigit() for value in values for key in value):
            rows: dict[str, dict[str, Any]] = {}
            for name, column in document.items():
                for key, cell in column.items():
                    rows.setdefault(key, {})[name] = cell
            return list(rows.values())
        if all(map(str.isdigit, document)):
            return values
    raise InputError(f"The JSON holds no table in a layout that is known. {_SHAPE}")


def _are_names(row: Any) -> bool:
    return isinstance(row, list) and all(isinstance(name, str) for name in row) and len(set(row)) == len(row)


def _zipped(names: list[str], rows: list[Any]) -> list[dict[str, Any]]:
    for number, row in enumerate(rows, 1):
        if not isinstance(row, list) or len(row) != len(names):
            raise InputError(f"Row {number} of the JSON is not a list of {len(names)} cells, one for each column.")
    return [dict(zip(names, row, strict=True)) for row in rows]


def _blocks(keys: dict[str, str], records: list[Any], numbers: Indices, source: Source) -> Iterator[Block]:
    """Yields the records as a block, in time that grows only with the cells that are there.

    `keys` has each column's key.
    """
    sparse = any(len(record) < len(keys) for record in records)
    holders: dict[str, list[int]] = defaultdict(list)
    for at, record in enumerate(records if sparse else ()):
        for key in record:
            holders[key].append(at)
    columns, lacking = {}, {}
    for name, key in keys.items():
        rows = holders.pop(key, range(len(records)))
        columns[name] = _column(name, [records[at][key] for at in rows], source)
        if len(rows) < len(records):
            columns[name] = pl.repeat(None, len(records), dtype=pl.String, eager=True).scatter(rows, columns[name])
            lacking[name] = len(records) - len(rows), next((at for at, row in enumerate(rows) if at != row), len(rows))
    if len(lacking) > _MOST_ABSENT:
        source.warn(
            "absent_key", f"{len(lacking):,} keys are absent from some records, and were read as missing there."
        )
    else:
        for name, (count, first) in lacking.items():
            fact = f"The key {keys[name]!r} is absent from {count:,} of the records, first in row {numbers[first]}."
            source.warn("absent_key", f"{fact} It was read as missing there.", column=name, rows=count)
    records.clear()
    yield Block(pl.DataFrame(columns), numbers)


def _column(name: str, cells: list[Any], source: Source) -> pl.Series:
    kinds = set(map(type, cells))
    if float in kinds or kinds <= {int, type(None)}:
        source.numbers.add(name)
    if kinds & {list, dict}:
        source.nested.add(name)
        cells = [json.dumps(cell, ensure_ascii=False) if _is_nested(cell) else cell for cell in cells]
    texts = [(cell if type(cell) is str else cell_text(cell)) or None for cell in cells]
    return pl.Series(texts, dtype=pl.String)
