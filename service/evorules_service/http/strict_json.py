"""JSON that is safe to store and to answer with."""

import re
from typing import Any

import orjson

from evorules.errors import InputError

_ESCAPED_NUL = re.compile(rb"(?<!\\)(?:\\\\)*+\\u0000")


def parse_json(body: bytes) -> Any:
    """Raises InputError for NaN, Infinity, lone surrogates and NUL, as for any other fault."""
    try:
        value = orjson.loads(body.removeprefix(b"\xef\xbb\xbf"))
    except orjson.JSONDecodeError as error:
        detail = f"The body is not valid JSON, at line {error.lineno}, column {error.colno}: {error.msg}."
        if error.doc.startswith(("NaN", "Infinity", "-Infinity"), error.pos):
            detail += " JSON has no NaN or Infinity: send null for a missing value."
        raise InputError(detail) from None
    if b"\\" in body and b"\\u0000" in body and (found := _ESCAPED_NUL.search(body)):
        raise InputError(f"The body has a NUL character (\\u0000) at byte {found.end() - 6:,}. Remove it.")
    return value
