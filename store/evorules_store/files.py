"""Files of any size, in chunks. Each chunk has its own transaction, so a large file keeps nobody waiting."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress

from sqlalchemy import ColumnElement, and_, delete, exists, insert, select, update

from evorules_store.clock import now
from evorules_store.database import Database
from evorules_store.errors import UNAVAILABLE, NotFoundError
from evorules_store.settings import MB
from evorules_store.tables import Chunk, Dataset, File, Job

CHUNK_BYTES = 4 * MB
ABANDONED_SECONDS = 900

_UNUSED = and_(~exists().where(Dataset.file_id == File.id), ~exists().where(Job.result_id == File.id))
_GONE = "The file was deleted, with its dataset, while it was in use."


@contextmanager
def new_file(
    database: Database, dataset_id: str, media_type: str, pieces: Iterable[bytes], size: int = 0
) -> Iterator[File]:
    """Stores pieces of any size. If they or the block raise, the file goes again, unless something points to it.

    Where their total `size` is known, a file that cannot fit is refused before any of it is written.
    """
    with database.write() as session:
        if size > CHUNK_BYTES:
            database.require_room(session, size)
        file = File(dataset_id=dataset_id, media_type=media_type)
        session.add(file)
    try:
        for data in _chunks(pieces):
            _append(database, file, data)
        yield file
    except BaseException:
        with suppress(*UNAVAILABLE):  # then the sweeper finds it
            discard(database, file.id)
        raise


def describe(database: Database, file_id: str) -> File:
    with database.read() as session:
        file = session.get(File, file_id)
    if file is None:
        raise NotFoundError(_GONE)
    return file


def read(database: Database, file: File) -> Iterator[bytes]:
    """Raises NotFoundError, rather than end early, if the file is deleted meanwhile."""
    for position in range(file.chunks):
        with database.read() as session:
            data = session.scalar(select(Chunk.data).where(Chunk.file_id == file.id, Chunk.position == position))
        if data is None:
            raise NotFoundError(_GONE)
        yield data


def discard(database: Database, file_id: str) -> None:
    """Removes a file, unless something points to it."""
    _remove(database, and_(File.id == file_id, _UNUSED))


def discard_dataset(database: Database, dataset_id: str) -> None:
    """Removes the upload and the results of a dataset that has been deleted."""
    _remove(database, File.dataset_id == dataset_id)


def discard_abandoned(database: Database) -> None:
    """Removes what was left by a process that died while it wrote or deleted a file."""
    _remove(database, and_(File.written_at < now() - ABANDONED_SECONDS, _UNUSED))


def _chunks(pieces: Iterable[bytes]) -> Iterator[bytes]:
    buffer = bytearray()
    for piece in pieces:
        buffer += piece
        while len(buffer) >= CHUNK_BYTES:
            yield bytes(buffer[:CHUNK_BYTES])
            del buffer[:CHUNK_BYTES]
    if buffer:
        yield bytes(buffer)


def _append(database: Database, file: File, data: bytes) -> None:
    position = file.chunks
    file.size, file.chunks = file.size + len(data), position + 1
    grow = update(File).where(File.id == file.id).values(size=file.size, chunks=file.chunks, written_at=now())
    with database.write() as session:
        database.require_room(session, len(data))
        if session.scalar(grow.returning(File.id)) is None:
            raise NotFoundError(_GONE)
        session.execute(insert(Chunk).values(file_id=file.id, position=position, data=data))


def _remove(database: Database, which: ColumnElement[bool]) -> None:
    with database.read() as session:
        files = session.scalars(select(File).where(which)).all()
    for file in files:
        for position in reversed(range(1, file.chunks)):
            with database.essential_write(CHUNK_BYTES) as session:
                session.execute(delete(Chunk).where(Chunk.file_id == file.id, Chunk.position == position))
        with database.essential_write(min(file.size, CHUNK_BYTES)) as session:
            session.execute(delete(File).where(File.id == file.id))
    if files:
        database.erase_deleted()
