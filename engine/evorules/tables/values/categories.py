"""Reads a whole column as categories: merges the spellings of one value, and codes the rows."""

from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from evorules.tables.values.cells import Cells, coded_type, distinct_texts
from evorules.tables.values.columns import MISSING, CategoryColumn, CategorySpec
from evorules.tables.values.readers import category_reader
from evorules.tables.values.scalars import category_key, loose_key


@dataclass(frozen=True, eq=False)
class Categories:
    """`rows` has the count of each of the spec's values, commonest first. `merged` has each value that was spelled
    in several ways, with those ways. `markers` are the missing markers that occur."""

    column: CategoryColumn
    rows: dict[str, int]
    merged: dict[str, list[str]]
    markers: tuple[str, ...]


def find_categories(name: str, cells: Cells, markers: tuple[str, ...], case_sensitive: bool | None) -> Categories:
    """A value takes its commonest spelling. With `case_sensitive` None, letter case tells values apart only where
    nothing else does, as in `AA`, `Aa` and `aa`."""
    cells = cells.coded()
    texts = [text.strip() for text in cells.texts.to_list()]  # Python takes a few more characters for spaces.
    spelled: Counter[str] = Counter()
    for text, count in zip(texts, cells.counts.tolist(), strict=True):
        spelled[text] += count
    is_marker = category_reader(CategorySpec(name=name, values=(), missing_markers=markers))
    found = tuple(sorted(text for text in spelled if text and is_marker(text) == MISSING))
    for text in ("", *found):
        del spelled[text]

    groups = _group(spelled, bool(case_sensitive))
    if case_sensitive is None and len(groups) == 1 and len(exact := _group(spelled, True)) > 1:
        groups, case_sensitive = exact, True
    totals = {group[0]: sum(spelled[text] for text in group) for group in groups}
    rows = dict(sorted(totals.items(), key=lambda item: (-item[1], item[0])))
    spellings = {text: group[0] for group in groups for text in group[1:]}
    code = {value: at for at, value in enumerate(rows)}
    codes = np.array([code.get(spellings.get(text, text), MISSING) for text in texts], np.int32)
    spec = CategorySpec(
        name=name,
        values=tuple(rows),
        spellings=dict(sorted(spellings.items())),
        case_sensitive=bool(case_sensitive),
        missing_markers=markers,
        had_missing=bool(cells.counts[codes == MISSING].any()),
    )
    merged = {group[0]: group for group in groups if len(group) > 1}
    return Categories(CategoryColumn(spec, cells.by_row(codes)), rows, merged, found)


def read_categories(cells: Cells, spec: CategorySpec) -> CategoryColumn:
    read = _kept_reader(spec.values, tuple(spec.spellings.items()), spec.case_sensitive, spec.missing_markers)
    texts, position = distinct_texts(cells.raw.cast(coded_type()))
    return CategoryColumn(spec, cells.by_row(np.array([*map(read, texts.to_list()), MISSING], np.int32)[position]))


@lru_cache(maxsize=32)
def _kept_reader(
    values: tuple[str, ...], spellings: tuple[tuple[str, str], ...], case_sensitive: bool, markers: tuple[str, ...]
) -> Callable[[object], int]:
    """A file is scored in batches, and a reader of many values takes longer to make than a batch to read."""
    fields = {"spellings": dict(spellings), "case_sensitive": case_sensitive, "missing_markers": markers}
    return category_reader(CategorySpec.model_validate({"name": "cell", "values": values, **fields}))


def _group(spelled: Counter[str], case_sensitive: bool) -> list[list[str]]:
    groups = defaultdict(list)
    for text in sorted(spelled, key=lambda text: (-spelled[text], len(text), text)):
        key = category_key(text, case_sensitive)
        groups[key if case_sensitive else loose_key(key)].append(text)
    return list(groups.values())
