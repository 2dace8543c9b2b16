import random

import pytest
from sqlalchemy import update

from evorules_store import files
from evorules_store.errors import NotFoundError
from evorules_store.queries import datasets
from evorules_store.sqlite_disk import RESERVE_BYTES
from evorules_store.tables import Chunk, File
from tests.store.rows import add_dataset, add_result, count, write


def remove(database, dataset):
    write(database, datasets.delete, dataset.id)
    files.discard_dataset(database, dataset.id)


@pytest.fixture
def small_chunks(monkeypatch):
    monkeypatch.setattr(files, "CHUNK_BYTES", 10)


def test_pieces_of_any_size_come_back_in_even_chunks(database, small_chunks):
    pieces = [random.Random(size).randbytes(size) for size in (0, 3, 7, 10, 25, 1)]
    with files.new_file(database, "ds_1", "text/csv", pieces) as file:
        chunks = list(files.read(database, files.describe(database, file.id)))
    assert b"".join(chunks) == b"".join(pieces)
    assert [len(chunk) for chunk in chunks] == [10, 10, 10, 10, 6]


def test_a_file_that_breaks_off_leaves_nothing(database, small_chunks):
    def pieces():
        yield b"x" * 35
        raise OSError("cut")

    with pytest.raises(OSError, match="cut"), files.new_file(database, "ds_1", "text/csv", pieces()):
        pass
    assert count(database, File) == count(database, Chunk) == 0


def test_a_file_that_is_deleted_while_it_is_read_does_not_pass_for_whole(database, small_chunks):
    dataset = add_dataset(database, b"x" * 35)
    reading = files.read(database, files.describe(database, dataset.file_id))
    next(reading)
    remove(database, dataset)
    with pytest.raises(NotFoundError):
        next(reading)


def test_only_old_files_that_nothing_points_to_are_abandoned(database):
    add_result(database, add_dataset(database), b"result")
    with files.new_file(database, "ds_1", "text/csv", [b"old"]) as old, database.write() as session:
        session.execute(update(File).values(written_at=0))
    with files.new_file(database, "ds_2", "text/csv", [b"being written"]):
        files.discard_abandoned(database)
    assert count(database, File) == 3
    with pytest.raises(NotFoundError):
        files.describe(database, old.id)


def test_deleting_a_dataset_takes_its_rows_out_of_sqlites_files(site):
    def on_disk():
        return b"".join(path.read_bytes() for path in site.settings.data_dir.iterdir())

    database = site.migrate().database
    add_dataset(database, b"kept row\n")
    dataset = add_dataset(database, b"secret row\n" * 500_000)
    add_result(database, dataset, b"secret result\n")
    assert b"secret row" in on_disk()
    remove(database, dataset)
    assert b"secret" not in on_disk()
    assert b"kept row" in on_disk()
    assert len(on_disk()) < RESERVE_BYTES + 500_000


def test_only_the_owner_can_read_the_data(site):
    add_dataset(site.migrate().database)
    folder = site.settings.data_dir
    assert {path.stat().st_mode & 0o077 for path in [folder, *folder.iterdir()]} == {0}
