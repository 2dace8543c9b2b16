"""Bytes as text."""

import codecs
import io
from dataclasses import dataclass

import chardet

from evorules.errors import InputError

# Left to choose among all encodings, chardet often misreads cp1252. Others come by the `encoding` field.
_DETECTED = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")


@dataclass(frozen=True)
class Text:
    """Decoded as it is read, so that a large file is not held twice."""

    data: bytes
    encoding: str

    def open(self) -> io.TextIOWrapper:
        """From the start, past a byte order mark, with every kind of line end as a newline."""
        stream = io.TextIOWrapper(io.BytesIO(self.data), self.encoding)
        if stream.read(1) != "\ufeff":
            stream.seek(0)
        return stream


def as_text(data: bytes, encoding: str | None) -> Text:
    encoding = encoding or chardet.detect(data, include_encodings=_DETECTED, max_bytes=len(data))["encoding"]
    if encoding is None:
        raise InputError(
            "The file is neither text nor a table in a known format. Send CSV, xlsx, Parquet, ARFF, JSON or JSON"
            " Lines; if it is text, give its `encoding`."
        )
    name = codecs.lookup(encoding).name
    return Text(data, "utf-8" if name == "ascii" else name)
