"""The card as CSV."""

import polars as pl

from evorules.errors import InputError
from evorules.rules.card.table import FIELDS
from evorules.rules.phrases import number_text
from evorules.rules.rule_set import RuleSet
from evorules.scoring.spreadsheet import safe_csv


def card_csv(rule_set: RuleSet) -> str:
    """Raises InputError for a model that has no card."""
    if (card := rule_set.card) is None:
        raise InputError("Only a model with weights and two labels has a card. Export it as text.", field="format")
    rows = [FIELDS, *card.flat()]
    columns = [pl.Series([*map(_text, cells)], dtype=pl.String) for cells in zip(*rows, strict=True)]
    return safe_csv(columns)[0].decode()


def _text(cell: str | float | None) -> str | None:
    return cell if cell is None or isinstance(cell, str) else number_text(round(cell, 6))
