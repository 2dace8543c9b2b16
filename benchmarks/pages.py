"""Markdown tables, and their places in the docs."""

import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path


def markdown(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [header, ["---", *["--:"] * (len(header) - 1)], *rows]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def write_tables(page: Path, tables: Mapping[str, str]) -> None:
    """Replaces what stands between `<!-- table NAME -->` and `<!-- end -->`."""
    text = page.read_text(encoding="utf-8")
    for name, table in tables.items():
        place = re.search(rf"<!-- table {name} -->(.*?)<!-- end -->", text, re.DOTALL)
        if place is None:
            raise ValueError(f"{page} has no place for the table {name!r}")
        text = f"{text[: place.start(1)]}\n\n{table}\n\n{text[place.end(1) :]}"
    page.write_text(text, encoding="utf-8")
