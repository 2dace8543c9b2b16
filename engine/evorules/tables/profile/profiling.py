"""Gives each column its type, and describes it."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from evorules.arrays import Flags, Floats, Indices
from evorules.errors import InputError
from evorules.tables.formats.source import Source
from evorules.tables.options import ReadOptions
from evorules.tables.profile import column_warnings as warn
from evorules.tables.profile import roles
from evorules.tables.profile.duplicates import Duplicates
from evorules.tables.profile.left_out import as_group, choose_group, is_shared, left_out_warning
from evorules.tables.profile.markers import NULL_WORDS, Markers, bare_rows, emptied
from evorules.tables.profile.schema import (
    MAX_LISTED_LABELS,
    ColumnProfile,
    LeftOut,
    Profile,
    ValueCount,
    order_remedies,
)
from evorules.tables.values.categories import Categories, find_categories
from evorules.tables.values.cells import Cells, column_threads
from evorules.tables.values.columns import DateUnit, NumberSpec, Percent
from evorules.tables.values.dates import commonest_zone, counted_dates, date_share, guess_dates, marks_of, unit_of
from evorules.tables.values.notation import Notation, file_mark, settle, settle_typed
from evorules.tables.values.numeric import Mark, Marks, find_marks, is_no_number, number_share, read_texts
from evorules.tables.values.scalars import NO_TIME, parse_number
from evorules.tables.values.signs import Signs
from evorules.warnings import DataWarning

_PREVIEW_ROWS, _PREVIEW_LENGTH, _COMMONEST = 10, 100, 5
_MOST_MERGED = 50_000  # Spellings are compared in Python, which past this takes longer than reading the file.


def profile_table(columns: dict[str, Cells], row_numbers: Indices, source: Source, options: ReadOptions) -> Profile:
    """Numbers come first, since they show the file's decimal mark and what it writes for a missing value.

    Where quotes tell a value from a marker, the marker's cells are emptied in `columns`.
    """
    table = _Profiler(row_numbers, source, options, Duplicates(len(row_numbers)))
    for name in source.quoted if options.missing is None else ():
        if (bare := bare_rows(columns[name], row_numbers, source.quoted[name])).any():
            texts = tuple(columns[name].series().filter(bare).str.strip_chars().unique().sort())
            table.warnings.append(warn.taken_as_missing(name, texts, int(bare.sum()), bare=True))
            table.quotes_keep.add(name)
            columns[name] = emptied(columns[name], bare)
    with column_threads() as threads:
        surveyed = zip(columns, threads.map(table.marks, columns, columns.values()), strict=True)
        marks = {name: found for name, found in surveyed if found}
        in_file = options.decimal or file_mark(found for name, found in marks.items() if name not in source.numbers)
        notations = {name: table.notation(name, found, in_file) for name, found in marks.items()}
        _check_markers(options, notations.values())
        numbers = threads.map(lambda name: table.numbers(name, columns[name], notations[name]), marks)
        profiles = {profile.name: profile for profile in numbers if profile}
        markers = Markers.shown_by(profiles.values(), source) if options.missing is None else Markers(options.missing)
        others = [name for name in columns if name not in profiles]
        for profile in threads.map(lambda name: table.words(name, columns[name], markers), others):
            profiles[profile.name] = profile
    table.settle_group(profiles, columns, markers)
    for name in table.quotes_keep:
        profiles[name] = profiles[name].model_copy(update={"quotes_keep": True})
    for name, notation in notations.items():  # also where the column became text: a model may read it as numbers
        update = {"decimal": notation.decimal, "thousands": notation.thousands, "decimal_guessed": notation.guessed}
        profiles[name] = profiles[name].model_copy(update=update)

    position = {name: at for at, name in enumerate(columns)}
    warnings = [*source.warnings, *sorted(table.warnings, key=lambda warning: position[warning.column or ""])]
    if any(not profile.left_out for profile in profiles.values()) and (repeats := table.duplicates.warning()):
        warnings.append(repeats)
    preview = zip(*(cells.series(_PREVIEW_ROWS).to_list() for cells in columns.values()), strict=True)
    return Profile(
        rows=len(row_numbers),
        columns=tuple(profiles[name] for name in columns),
        warnings=tuple(warnings),
        reading=source.reading.model_copy(update={"decimal": in_file, "missing": markers.texts}),
        preview=tuple(tuple(cell and cell[:_PREVIEW_LENGTH] for cell in row) for row in preview),
    )


@dataclass
class _Profiler:
    row_numbers: Indices
    source: Source
    options: ReadOptions
    duplicates: Duplicates
    warnings: list[DataWarning] = field(default_factory=list)
    quotes_keep: set[str] = field(default_factory=set)
    shared: set[str] = field(default_factory=set)
    """The identifiers that are taken as categories."""
    units: dict[str, DateUnit] = field(default_factory=dict)
    """What the date columns that were first taken for numbers count."""

    def given(self, name: str) -> str | None:
        if name in self.shared:
            return "category"
        return self.options.types.get(name) or ("text" if name in self.source.nested else None)

    def settle_group(self, profiles: dict[str, ColumnProfile], columns: dict[str, Cells], markers: Markers) -> None:
        """Chooses the group among the identifiers that repeat. Others that many rows share become categories."""
        rows = len(self.row_numbers)
        group = choose_group(map(profiles.__getitem__, columns), rows)
        self.shared = {name for name in columns if is_shared(profiles[name], rows)} - {group, *self.options.types}
        self.warnings = [
            as_group(warning) if (warning.code, warning.column) == ("repeated_identifier", group) else warning
            for warning in self.warnings
            if warning.column not in self.shared
        ]
        for name in self.shared:
            profiles[name] = self.categories(name, columns[name], markers)

    def marks(self, name: str, cells: Cells) -> Marks | None:
        """Returns the points and commas that a column's numbers show, or None if the cells are plainly no numbers."""
        if given := self.given(name):
            likely = given == "number"
        else:
            likely = name not in self.source.categories and number_share(cells, self.options.missing or ()) >= 0.4
        return find_marks(cells.texts) if likely else None

    def notation(self, name: str, marks: Marks, in_file: Mark | None) -> Notation:
        if name in self.source.numbers:
            return settle_typed(name, marks, self.options.decimal, in_file)
        return settle(name, marks, self.options.decimal, in_file, self.source.reading.delimiter)

    def numbers(self, name: str, cells: Cells, notation: Notation) -> ColumnProfile | None:
        """Returns the profile of a column of numbers, or None if the cells are in fact codes, dates or categories."""
        given, markers = self.given(name), self.options.missing or ()
        percent: Percent = "fraction" if name in self.source.percents else "whole"
        spec = NumberSpec(
            name=name, decimal=notation.decimal, thousands=notation.thousands, percent=percent, missing_markers=markers
        )
        numbers = read_texts(cells.texts, spec)
        (values, refused, _), signs = numbers, Signs.of(cells.texts, numbers)
        values += 0.0  # so that -0 is 0
        absent = np.isnan(values)
        distinct, counts = _tally(values[~absent], None if cells.codes is None else cells.counts[~absent])
        present, whole = int(counts.sum()), bool((distinct == np.floor(distinct)).all())
        if not given:
            if not _mostly_numbers(cells, refused, len(distinct), present):
                slips = int(cells.counts[refused].sum())
                if len(distinct) > 5 or 0 < slips == _kinds(cells, refused) <= present / 4:
                    self.warnings.append(warn.mostly_numbers(name, cells.cite(refused, self.row_numbers)))
                return None
            are_groups = signs.bounded == np.count_nonzero(~absent)  # such as <30 and >30
            if are_groups or (whole and self._are_codes(name, cells, distinct, present)):
                return None
            if not len(numbers.dressed) and roles.holds_dates(name, distinct[0], distinct[-1]):
                self.units[name] = unit_of(distinct[len(distinct) // 2])
                return None
        by_row = cells.by_row(values)
        left_out = None
        if name not in self.options.types and present:
            left_out = self._number_role(name, by_row, distinct, present, whole)
        if not left_out:
            self.duplicates.add(name, by_row, counts)
        if notation.warning:
            self.warnings.append(notation.warning)
        if refused.any():
            cited = cells.cite(refused, self.row_numbers)
            self.warnings.append(warn.not_numbers(name, int(cells.counts[refused].sum()), cited))
        if percent == "whole":
            percent = "whole" if "%" in signs.units else "unseen"
            self.warnings += filter(None, [warn.of_signs(name, signs)])
        used = cells.distinct(absent & ~refused)
        labels = None
        if len(distinct) <= MAX_LISTED_LABELS and np.count_nonzero(refused) <= 100 * MAX_LISTED_LABELS:
            labels = find_categories(name, cells, (*used, *markers), self.options.case_sensitive)
        return ColumnProfile(
            name=name,
            type="number",
            missing=len(cells) - present,
            distinct=len(distinct),
            left_out=left_out,
            min=distinct[0] if present else None,
            max=distinct[-1] if present else None,
            median=distinct[counts.cumsum().searchsorted(present / 2)] if present else None,
            whole=whole,
            percent=percent,
            currency=signs.currency,
            bounds=signs.bounded > 0,
            missing_markers=used,
            **_labels(labels),
        )

    def words(self, name: str, cells: Cells, markers: Markers) -> ColumnProfile:
        return self.dates(name, cells, markers.texts) or self.categories(name, cells, markers)

    def dates(self, name: str, cells: Cells, markers: tuple[str, ...]) -> ColumnProfile | None:
        """Returns the profile of a column of dates, or None if the cells are no dates."""
        given = self.given(name)
        markers = (*markers, "NA", "NaT", "NULL", "\\N", "0000-00-00", "0000-00-00 00:00:00")
        if not (given.startswith("date") if given else name in self.units or date_share(cells, markers) >= 0.8):
            return None
        unit = self.units.get(name) or (_unit_of_counts(cells, markers) if given else None)
        dates, marks = counted_dates(cells, unit) if unit else guess_dates(name, cells, given), marks_of(cells)
        zone = "+00:00" if unit and unit != "excel" else commonest_zone(marks)
        dated = ~np.isnan(dates.instants)
        others = cells.distinct(~dated)
        used = tuple(text for text in others if text in markers or is_no_number(text))
        refused = ~dated & ~cells.among(("", *used))
        present = int(cells.counts[dated].sum())
        if not given and cells.counts[refused].sum() > present / 4:
            return None
        self.warnings.append(left_out_warning(name, "date"))
        if refused.any():
            self.warnings.append(warn.not_dates(name, cells.cite(refused, self.row_numbers)))
        if dates.fault:
            remedies = () if dates.settled else order_remedies(name)
            self.warnings.append(DataWarning.of("ambiguous_date", dates.fault, *remedies, column=name))
        if zone and sum(mark > NO_TIME for mark in marks) > 1:
            self.warnings.append(warn.mixed_zones(name, zone))
        distinct = len(np.unique(dates.instants[dated]))
        ranged = present and not dates.fault
        few = distinct + len(others) <= MAX_LISTED_LABELS
        return ColumnProfile(
            name=name,
            type="date",
            missing=len(cells) - present,
            distinct=distinct,
            left_out="date",
            earliest=min(cells.texts.filter(dates.instants == np.nanmin(dates.instants))) if ranged else None,
            latest=min(cells.texts.filter(dates.instants == np.nanmax(dates.instants))) if ranged else None,
            missing_markers=used,
            date_order=dates.order,
            date_zone=zone,
            date_unit=unit,
            has_times=2 * marks[NO_TIME] < marks.total(),
            last_year=dates.last_year,
            date_fault=dates.fault if present else f"{name!r} holds no dates that can be read, such as 2024-01-31.",
            **_labels(find_categories(name, cells, used, self.options.case_sensitive) if few else None),
        )

    def categories(self, name: str, cells: Cells, of_file: Markers) -> ColumnProfile:
        guessing, declared = self.options.missing is None, name in self.source.categories
        kept = of_file.values_in(name, cells, self.source, name in self.quotes_keep) if guessing else ()
        markers = tuple(text for text in of_file.texts if text not in kept)
        absent = cells.among(("", *markers))
        distinct = cells.texts.filter(~absent).n_unique()
        found, apart = None, False
        if distinct <= _MOST_MERGED:
            found = find_categories(name, cells, markers, self.options.case_sensitive)
            if apart := declared and bool(found.merged) and self.options.case_sensitive is None:
                found = find_categories(name, cells, markers, True)
            distinct, present, used = len(found.rows), sum(found.rows.values()), found.markers
        else:
            present = int(cells.counts[~absent].sum())
            used = cells.distinct(absent)
        left_out = self._text_role(name, cells, distinct, present)
        if name in self.source.unreadable:
            left_out = "text"
            self.warnings.append(warn.unreadable(name))
        elif left_out:
            nested = left_out == "text" and name in self.source.nested
            self.warnings.append(warn.nested(name) if nested else left_out_warning(name, left_out))
        else:
            found = found or find_categories(name, cells, markers, self.options.case_sensitive)
            distinct = len(found.rows)
            self.duplicates.add(name, found.column.codes, np.array(list(found.rows.values()), np.int64))
            if guessing and used:
                rows = int(cells.counts[cells.among(used)].sum())
                self.warnings.append(warn.taken_as_missing(name, used, rows, bare=False))
            sure = declared or name in self.quotes_keep or not guessing
            suspects = [] if sure else list(filter(NULL_WORDS.fullmatch, found.rows))
            self.warnings += warn.of_categories(name, found, suspects, typed=bool(self.given(name)))
        return ColumnProfile(
            name=name,
            type="text" if left_out in ("text", "identifier") else "category",
            missing=len(cells) - present,
            distinct=distinct,
            left_out=left_out,
            missing_markers=used,
            kept_markers=kept,
            case_sensitive=apart,
            **_labels(found),
        )

    def _are_codes(self, name: str, cells: Cells, distinct: Floats, present: int) -> bool:
        """Whether whole numbers are better read as text."""
        if roles.named_code(name) and not roles.names_rows(name, len(distinct), present):
            return True
        if distinct[0] >= 19_000_101 and distinct[-1] <= 21_001_231 and date_share(cells, ()) == 1:
            return True
        if name in self.source.numbers:
            return bool(distinct[-1] > 2**53 and roles.named_like_identifier(name))
        if distinct[-1] > 2**53 and cells.texts.str.contains(r"^[0-9]{16,}$").mean() > 0.5:  # type: ignore[operator]
            return True  # A float would lose their last digits.
        padded = cells.texts.str.starts_with("0").to_numpy() & (cells.texts != "0").to_numpy()
        if not padded.any():
            return False
        padded &= cells.texts.str.contains(r"^0[0-9]+$").to_numpy()
        lengths = cells.texts.filter(cells.texts.str.contains("^[0-9]+$")).str.len_bytes()
        if not padded.any() or (lengths.n_unique() > 1 and cells.counts[padded].sum() < present / 50):
            return False
        if len(distinct) > 50 and not roles.named_like_identifier(name):
            self.warnings.append(warn.leading_zeros(name, cells.cite(padded, self.row_numbers, most=1)))
        return True

    def _number_role(self, name: str, by_row: Floats, distinct: Floats, present: int, whole: bool) -> LeftOut | None:
        role: LeftOut | None = None
        first = name == self.source.names[0] and self.source.reading.header_row != 0
        unnamed_index = first and name in self.source.unnamed and len(distinct) == present >= 5
        if whole and (roles.names_rows(name, len(distinct), present) or unnamed_index or roles.counts_rows(by_row)):
            role = "identifier" if len(distinct) == present else "group"
        elif whole and roles.numbers_rows(name, distinct, present):
            role = "identifier" if len(distinct) >= roles.NEARLY_ALL * present else "group"
        if role:
            self.warnings.append(left_out_warning(name, role))
        return role

    def _text_role(self, name: str, cells: Cells, distinct: int, present: int) -> LeftOut | None:
        given = self.given(name)
        if not present:
            return "empty"
        if given in ("category", "text"):
            return "text" if given == "text" else None
        if given:
            return "identifier" if distinct == present else "group"
        return roles.text_role(name, [text for text, _ in cells.sample(60)], distinct, present)


def _unit_of_counts(cells: Cells, markers: tuple[str, ...]) -> DateUnit | None:
    """Returns what a column that is said to hold dates counts, if most of its cells are numbers and not 20240131."""
    if date_share(cells, markers) >= 0.5 or number_share(cells, markers) < 0.5:
        return None
    numbers = (parse_number(text, "," if "," in text else ".") for text, _ in cells.sample(60))
    return unit_of(float(np.median([abs(number) for number in numbers if number is not None])))


def _check_markers(options: ReadOptions, notations: Iterable[Notation]) -> None:
    if options.missing_unsure and any(notation.decimal == "," for notation in notations):
        raise InputError(
            "The file has decimal commas, so a comma between digits could be part of a marker. Give a JSON list, such"
            ' as ["-99,9"] for one marker or ["-99", "9"] for two.',
            field="missing",
        )


def _tally(values: Floats, rows: Indices | None) -> tuple[Floats, Indices]:
    if rows is None:
        values.sort()  # in place, since np.unique would copy them twice
        first = np.ones(len(values), np.bool_)
        np.not_equal(values[1:], values[:-1], out=first[1:])
        starts = np.flatnonzero(first)
        return values[starts], np.diff(starts, append=len(values))
    distinct, position = np.unique(values, return_inverse=True)
    return distinct, np.bincount(position, rows).astype(np.int64)


def _mostly_numbers(cells: Cells, refused: Flags, distinct: int, present: int) -> bool:
    """Whether the cells that are no numbers are slips, and not values like the `X` of `1`, `2` and `X`."""
    slips = int(cells.counts[refused].sum())
    if not slips or not present:
        return present > 0
    if distinct <= 20:
        return (slips == 1 and distinct > 3) or (slips <= present / 100 and slips == _kinds(cells, refused))
    return slips <= present / 10 or (slips <= present and distinct > 4 * _kinds(cells, refused))


def _kinds(cells: Cells, which: Flags) -> int:
    return cells.texts.filter(which).n_unique()


def _labels(found: Categories | None) -> dict[str, Any]:
    if not found:
        return {}
    top = found.column.spec.values[:_COMMONEST]
    listed = len(found.rows) <= MAX_LISTED_LABELS and sum(map(len, found.rows)) <= 200 * MAX_LISTED_LABELS
    return {
        "commonest": tuple(ValueCount(value=value[:_PREVIEW_LENGTH], count=found.rows[value]) for value in top),
        "labels": found.rows if listed else None,
    }
