"""gzip and zip. What an archive would unpack to is measured before any of it is kept."""

import gzip
import io
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile

from evorules.errors import InputError
from evorules.tables.formats.source import too_large
from evorules.tables.options import ReadLimits

PIECE = 1 << 20
_MOST_MEMBERS = 5000
# Counting to the limit takes seconds. A stream that packs this well for this long is judged by its start.
_BOMB_BYTES, _BOMB_RATIO = 128 << 20, 100


def gunzip(data: bytes, limits: ReadLimits) -> bytes:
    with unpacking("gzip"):
        # The size in gzip's trailer wraps at 4 GB and can lie, so the stream is counted.
        with gzip.GzipFile(fileobj=(packed := io.BytesIO(data))) as stream:
            size = 0
            while piece := stream.read(PIECE):
                size += len(piece)
                ratio = size / packed.tell()
                foreseen = ratio * len(data) * 0.9 if size > _BOMB_BYTES and ratio > _BOMB_RATIO else 0
                if max(size, foreseen) > limits.max_unpacked_bytes:
                    raise too_large(limits)
        with gzip.GzipFile(fileobj=io.BytesIO(data)) as stream:
            return stream.read(size)


def open_zip(data: bytes, limits: ReadLimits) -> ZipFile:
    """Returns the archive, once the sizes that it declares are found to be within the limits.

    zipfile reads no more of a member than its declared size, and then fails on the checksum.
    """
    with unpacking("zip"):
        archive = ZipFile(io.BytesIO(data))
    members = archive.infolist()
    if sum(member.file_size for member in members) > limits.max_unpacked_bytes:
        raise too_large(limits)
    if len(members) > _MOST_MEMBERS:
        raise InputError(f"The zip archive holds {len(members):,} files. Send one table.")
    if any(member.flag_bits & 1 or member.compress_type not in (ZIP_STORED, ZIP_DEFLATED) for member in members):
        raise InputError("The zip archive has a password or an unusual compression. Send the table itself.")
    return archive


def only_member(archive: ZipFile) -> tuple[bytes, str]:
    """The one file in the archive, and its name. What macOS adds does not count."""
    names = [name for name in archive.namelist() if not name.endswith(("/", ".DS_Store")) and "__MACOSX/" not in name]
    if len(names) != 1:
        listed = ", ".join(repr(name[:60]) for name in names[:5])
        raise InputError(
            f"The zip archive holds {len(names):,} files ({listed}), not one table. Send the table itself."
        )
    with unpacking("zip"), archive.open(names[0]) as stream:
        return b"".join(pieces(stream)), names[0]


def pieces(stream: IO[bytes]) -> Iterator[bytes]:
    return iter(lambda: stream.read(PIECE), b"")


@contextmanager
def unpacking(kind: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except (BadZipFile, EOFError, OSError, ValueError, RuntimeError, OverflowError, zlib.error):
        raise InputError(f"The {kind} file is damaged or cut short. Make it again, and send it whole.") from None
