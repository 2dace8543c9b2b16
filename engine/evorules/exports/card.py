"""The card as CSV."""

import csv
import io

from evorules.errors import InputError
from evorules.rules.card.table import FIELDS
from evorules.rules.phrases import number_text
from evorules.rules.rule_set import RuleSet
from evorules.scoring.formula_signs import escaped


def card_csv(rule_set: RuleSet) -> str:
    """Raises InputError for a model that has no card."""
    if (card := rule_set.card) is None:
        raise InputError("Only a model with weights and two labels has a card. Export it as text.", field="format")
    written = io.StringIO()
    csv.writer(written).writerows(map(_text, row) for row in [FIELDS, *card.flat()])
    return written.getvalue()


def _text(cell: str | float | None) -> str:
    return "" if cell is None else escaped(cell) if isinstance(cell, str) else number_text(round(cell, 6))
