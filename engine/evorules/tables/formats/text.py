"""Bytes as text."""

import codecs
import io
import re
from dataclasses import dataclass
from functools import partial
from itertools import islice

import chardet

from evorules.errors import InputError
from evorules.remedies import Remedy
from evorules.warnings import DataWarning

NAME_THE_ENCODING = Remedy("If it is text in another encoding", "encoding")

_UNICODE = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
# What Windows saves in. Each further one, and most of all Big5, makes chardet misread more Western and Turkish files.
_CODE_PAGES = (*(f"cp125{last}" for last in range(7)), "cp932", "gb18030", "cp949")
_EXAMINED_BYTES = 8 << 20
_FOREIGN_WORD = re.compile(r"\w{0,20}[^\0-\x7f]\w{0,20}")


@dataclass(frozen=True)
class Text:
    """Decoded as it is read, so that a large file is not held twice."""

    data: bytes
    encoding: str

    def open(self) -> io.TextIOWrapper:
        """Opens the text at its start, past a byte order mark, with every kind of line end read as a newline."""
        stream = io.TextIOWrapper(io.BytesIO(self.data), self.encoding)
        if stream.read(1) != "\ufeff":
            stream.seek(0)
        return stream


def as_text(data: bytes, encoding: str | None) -> Text:
    if not encoding:
        encoding = chardet.detect(data, include_encodings=_UNICODE + _CODE_PAGES, max_bytes=_EXAMINED_BYTES)["encoding"]
    if encoding is None:
        raise InputError(
            "The file is neither text nor a table in a known format. Send CSV, xlsx, Parquet, ARFF, JSON or JSON"
            " Lines.",
            NAME_THE_ENCODING,
        )
    name = codecs.lookup(encoding).name
    return Text(data, "utf-8" if name == "ascii" else name)


def guessed_code_page(text: Text) -> DataWarning:
    """Returns a warning that quotes some words as they were decoded, since only the user can tell if they are right."""
    pieces = iter(partial(text.open().read, 100_000), "")
    lines = next((piece for piece in pieces if not piece.isascii()), "").split("\n")
    found = (word[0] for line in lines if not line.isascii() for word in _FOREIGN_WORD.finditer(line))
    words = ", ".join(map(repr, list(dict.fromkeys(islice(found, 200)))[:5]))
    fact = f"The file is not in UTF-8, and was read as {text.encoding}, which gives {words}."
    return DataWarning.of("guessed_encoding", fact, Remedy("If that is garbled", "encoding"))
