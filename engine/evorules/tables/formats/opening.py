"""Tells a file's format from its bytes, and opens it."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from evorules.errors import InputError
from evorules.tables.formats.archives import gunzip, only_member, open_zip
from evorules.tables.formats.arff import open_arff
from evorules.tables.formats.delimited import open_delimited
from evorules.tables.formats.json_tables import open_json
from evorules.tables.formats.source import Block, Source, check_cells
from evorules.tables.formats.text import NAME_THE_ENCODING, Text, as_text, guessed_code_page
from evorules.tables.formats.workbook import open_workbook
from evorules.tables.options import ReadLimits, ReadOptions

_GZIP, _ZIP = b"\x1f\x8b", (b"PK\x03\x04", b"PK\x05\x06")
_OTHER_FILES = {
    rb"%PDF-": "a PDF document",
    rb"\xd0\xcf\x11\xe0": "an old Office file (xls), or a workbook with a password",
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a": "an image",
    rb"SQLite format 3\0": "an SQLite database",
    rb"ARROW1\0|FEA1\0": "an Arrow or Feather file",
    rb"\x80[\x02-\x05]": "a Python pickle",
    rb"RD[XA][23]\n|X\n\0\0": "an R data file",
    rb"\$FL[23]@|<stata_dta>|\0{12}\xc2\xea\x81\x60": "an SPSS, Stata or SAS file",
    rb"BZh[1-9]1AY|\xfd7zXZ|7z\xbc\xaf|Rar!\x1a|\x28\xb5\x2f\xfd": "an archive other than gzip or zip",
    rb"(?s:.{257})ustar[\0 ]": "a tar archive",
    rb"\x1f\x8b": "an archive inside an archive",
    rb"\{\\rtf": "an RTF document",
}
_MARKUP = re.compile(r"\s*<(?:\?xml|!doctype|html|table[\s>]|head>|body[\s>])", re.I)
_JSON = re.compile(r'\s*(?:\{\s*["}]|\[\s*(?:[\[{]|\]\s*$))')
_ARFF = re.compile(r"(?:\s*+%[^\n]*+\n)*+\s*+@(?:relation|attribute)\b", re.I)
_REMEDY = "Save the table as CSV, xlsx, Parquet, ARFF, JSON or JSON Lines."


def open_table(data: bytes, filename: str, options: ReadOptions, limits: ReadLimits) -> Source:
    """Unpacks a file, tells its format, and returns a source of its rows, in blocks that are never empty.

    Faults further down the file are raised as its blocks are read.
    """
    compression = None
    if data.startswith(_GZIP):
        data, filename, compression = gunzip(data, limits), filename.removesuffix(".gz"), "gzip"
    elif data.startswith(_ZIP) and not _is_document((archive := open_zip(data, limits)).namelist()):
        (data, filename), compression = only_member(archive), "zip"
    with _decoding(options):
        source = _open(data, filename.lower(), options, limits)
    source.reading = source.reading.model_copy(update={"compression": compression})
    source.size = len(data)
    source.blocks = _guarded(source.blocks, len(data), options, limits)
    return source


def _open(data: bytes, filename: str, options: ReadOptions, limits: ReadLimits) -> Source:
    if data.startswith(_ZIP):
        archive = open_zip(data, limits)
        if "xl/workbook.xml" not in archive.namelist():
            kind = "a document other than xlsx" if _is_document(archive.namelist()) else "an archive inside an archive"
            raise InputError(f"The file is {kind}. {_REMEDY}")
        return open_workbook(data, archive, options, limits)
    if data.startswith(b"PAR1") and (data.endswith(b"PAR1") or b"\0" in data[:1000]):
        from evorules.tables.formats.parquet import open_parquet  # PyArrow is large, and nothing else needs it

        return open_parquet(data, limits)
    for signature, kind in _OTHER_FILES.items():
        if re.match(signature, data):
            raise InputError(f"The file is {kind}, which is not read. {_REMEDY}")
    if not data:
        raise InputError("The file is empty.")
    text = as_text(data, options.encoding)
    source = _open_text(text, filename, options, limits)
    if not options.encoding and not text.encoding.startswith("utf"):
        source.warnings.insert(0, guessed_code_page(text))
    return source


def _open_text(text: Text, filename: str, options: ReadOptions, limits: ReadLimits) -> Source:
    start = text.open().read(200_000)
    if start.count("\0") > len(start) / 10:
        raise InputError(f"The file is not text in {text.encoding}: it is full of zero bytes.", NAME_THE_ENCODING)
    if not start.strip():
        raise InputError("The file is empty.")
    if _MARKUP.match(start):
        raise InputError(f"The file is HTML or XML, which is not read. {_REMEDY}")
    broken_json = start.lstrip()[0] in "[{/#`" or "\n" not in start.strip()
    if _JSON.match(start) or (broken_json and filename.endswith((".json", ".jsonl", ".ndjson"))):
        return open_json(text, limits)
    if _ARFF.match(start):
        return open_arff(text, options, limits)
    return open_delimited(text, options, limits)


def _is_document(members: list[str]) -> bool:
    return any(name in ("[Content_Types].xml", "mimetype", "xl/workbook.xml") for name in members)


def _guarded(blocks: Iterator[Block], size: int, options: ReadOptions, limits: ReadLimits) -> Iterator[Block]:
    cells = 0
    with _decoding(options):
        for block in blocks:
            cells += block.cells.width * block.cells.height
            check_cells(cells, size, limits)
            yield block


@contextmanager
def _decoding(options: ReadOptions) -> Iterator[None]:
    try:
        yield
    except UnicodeEncodeError:
        raise InputError("The file holds half of a surrogate pair, such as \\ud83d, which is no character.") from None
    except UnicodeError as error:
        encoding = options.encoding or getattr(error, "encoding", "its encoding").replace("charmap", "its code page")
        near = ""
        if isinstance(error, UnicodeDecodeError):
            near = f" near {error.object[max(0, error.start - 20) : error.end + 20]!r}"
        raise InputError(
            f"The file is not valid text in {encoding}{near}. Save it as UTF-8.", NAME_THE_ENCODING
        ) from None
