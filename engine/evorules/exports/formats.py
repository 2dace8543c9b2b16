"""The formats in which a rule set can leave."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, get_args

from evorules.errors import InputError
from evorules.exports.card import card_csv
from evorules.exports.pmml.document import pmml_document
from evorules.exports.python import python_module
from evorules.exports.sql.dialects import DIALECTS
from evorules.exports.sql.query import sql_query
from evorules.rules.rule_set import RuleSet
from evorules.scoring.outputs import Output

Format = Literal["text", "card", "json", "sql", "pmml", "python"]
Dialect = Literal["postgresql", "sqlite", "duckdb"]


@dataclass(frozen=True)
class Export:
    """A file, to be saved as UTF-8. `suffix` starts with a point."""

    content: str
    media_type: str
    suffix: str


def export(
    rule_set: RuleSet,
    format: Format,
    dialect: Dialect = "postgresql",
    table: str = "records",
    outputs: Sequence[Output] | None = None,
) -> Export:
    """Returns the rule set in another language or format.

    `dialect` and `table` are for `sql`, and `outputs` for `sql` and `pmml`. Raises InputError for what the format
    cannot express faithfully.
    """
    if outputs is not None and format not in ("sql", "pmml"):
        raise InputError("Only SQL and PMML have outputs to choose from.", field="outputs")
    match format:
        case "text":
            return Export(f"{rule_set}\n", "text/plain; charset=utf-8", ".txt")
        case "card":
            return Export(card_csv(rule_set), "text/csv; charset=utf-8", ".csv")
        case "json":
            content = json.dumps(rule_set.to_dict(), indent=2, ensure_ascii=False)
            return Export(f"{content}\n", "application/json", ".json")
        case "sql":
            if dialect not in DIALECTS:
                raise InputError(f"{dialect!r} is not a dialect. Choose one of: {', '.join(DIALECTS)}.")
            query = sql_query(rule_set, DIALECTS[dialect], table, outputs)
            return Export(query, "application/sql; charset=utf-8", ".sql")
        case "pmml":
            return Export(pmml_document(rule_set, outputs), "application/xml", ".pmml")
        case "python":
            return Export(python_module(rule_set), "text/x-python; charset=utf-8", ".py")
    raise InputError(f"{format!r} is not a format. Choose one of: {', '.join(get_args(Format))}.")
