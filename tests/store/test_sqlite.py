import sqlite3
import threading
from contextlib import closing

from sqlalchemy import text


def test_opening_a_new_file_waits_for_another_process_that_is_setting_it_up(site):
    site.settings.data_dir.mkdir()
    with closing(sqlite3.connect(site.settings.database.database, check_same_thread=False)) as other:
        other.executescript("PRAGMA auto_vacuum = FULL; BEGIN IMMEDIATE")
        release = threading.Timer(0.3, other.rollback)
        release.start()
        with site.database.read() as session:
            assert session.scalar(text("PRAGMA journal_mode")) == "wal"
        release.join()
