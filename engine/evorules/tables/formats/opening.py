"""Tells a file's format from its bytes, and opens it."""

import re

from evorules.tables.formats.delimited import open_delimited
from evorules.tables.formats.json_tables import open_json
from evorules.tables.formats.source import Source
from evorules.tables.formats.text import as_text
from evorules.tables.options import ReadLimits, ReadOptions


def open_table(data: bytes, filename: str, options: ReadOptions, limits: ReadLimits) -> Source:
    text = as_text(data, options.encoding)
    if re.match(r"\s*[\[{]", text.open().read(100)):
        return open_json(text, limits)
    return open_delimited(text, options, limits)
