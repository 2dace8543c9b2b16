"""The database on a small disk of its own, which really fills."""

import fcntl
import random
from contextlib import ExitStack, suppress
from types import SimpleNamespace

import psycopg
import pytest
from sqlalchemy import update

from evorules_store import files
from evorules_store.decision_log.removal import expire
from evorules_store.errors import DiskFullError
from evorules_store.queries import datasets, workers
from evorules_store.settings import MB
from evorules_store.tables import Alias, Chunk, File, Worker
from tests.faults.callers import Callers
from tests.harness.api import QUICK, RULE_SET, answer, refusal
from tests.harness.disks import SmallDisk, random_table
from tests.harness.fixtures import DIALECTS
from tests.harness.processes import wait_until
from tests.harness.servers import PostgreSQL
from tests.harness.site import Site
from tests.store.rows import add_dataset, count, write

RECORD = {"months": 30, "purpose": "car"}


def post(api, megabytes):
    return api.post("/v1/datasets", files={"file": ("notes.csv", random_table(megabytes))})


def delete(api, resource, item):
    response = api.delete(f"/v1/{resource}/{item['id']}")
    assert response.status_code == 204, response.text


@pytest.fixture(scope="module", params=DIALECTS)
def installed(request, tmp_path_factory):
    with ExitStack() as stack:
        disk = stack.enter_context(SmallDisk())
        server = stack.enter_context(PostgreSQL(disk=disk.path)) if request.param == "postgresql" else None
        settings = {"database_url": server.url()} if server else {"data_dir": disk.path / "data"}
        site = stack.enter_context(Site(tmp_path_factory.mktemp("full"), lease_seconds=2, **settings)).migrate()
        service = site.serve("--no-worker")
        yield SimpleNamespace(disk=disk, server=server, site=site, service=service, api=service.api)


@pytest.fixture
def on(installed):
    """With 40 MB free, the reserve included."""
    installed.disk.leave(40 if installed.server else 28)
    yield installed
    installed.disk.leave(1024)
    for dataset in installed.api.items("datasets"):
        delete(installed.api, "datasets", dataset)
    assert "Traceback" not in installed.service.log()
    assert not installed.server or "PANIC" not in installed.server.log()


def test_an_upload_that_cannot_fit_is_refused_and_leaves_nothing(on):
    before = on.disk.used()
    assert "disk is too full" in refusal(post(on.api, 47), 507)
    assert on.disk.used() < before + MB
    assert count(on.site.database, File) == 0
    assert answer(on.api.get("/health/ready"))["disk"] == "ok"
    assert answer(post(on.api, 10), 201)


def test_a_result_that_outgrows_the_disk_gives_its_room_back_at_once(on):
    def stored():
        """PostgreSQL keeps the files of its log, to use them again."""
        log = sum(path.stat().st_size for path in on.disk.path.glob("data/pg_wal/0*"))
        return on.disk.used() - log

    before, endless = stored(), iter(lambda: random.Random(0).randbytes(MB), None)
    with pytest.raises(DiskFullError), files.new_file(on.site.database, "ds_1", "text/csv", endless):
        pass
    assert count(on.site.database, Chunk) == 0
    assert stored() < before + MB
    assert answer(post(on.api, 5), 201)


def test_once_uploads_have_filled_it_deleting_the_oldest_makes_room_for_another(on):
    stored = []
    while (response := post(on.api, 5)).status_code == 201:
        stored.append(response.json())
    assert "disk is too full" in refusal(response, 507)
    assert len(stored) >= 2
    for _ in range(4):  # so that PostgreSQL's log has time to grow
        delete(on.api, "datasets", stored.pop(0))
        delete(on.api, "datasets", stored.pop(0))
        stored += [answer(post(on.api, 3), 201), answer(post(on.api, 3), 201)]


def test_when_another_program_fills_it_models_answer_a_job_says_why_and_deleting_works(on):
    def fill():
        # PostgreSQL itself stops at a checkpoint without room, which no client can prevent.
        on.disk.leave(3) if on.server else on.disk.fill()

    def fill_between_writes():
        """In the middle of one it would take the room for small writes, and the job could not say why it failed."""
        with suppress(BlockingIOError), (on.disk.path / "data/evorules.db-spare").open("rb") as spare:
            fcntl.flock(spare, fcntl.LOCK_EX | fcntl.LOCK_NB)
            fill()
            return True

    api = on.api
    large, other = answer(post(api, 9), 201), answer(post(api, 5), 201)
    dataset, model, unwanted = api.upload(), api.import_model(), api.import_model()
    before, job, cancelled = api.predict(model["id"], RECORD), api.submit(dataset), api.submit(dataset)
    fill() if on.server else wait_until(fill_between_writes)
    assert "disk is too full" in refusal(post(api, 30), 507)
    assert "disk" in refusal(api.post("/v1/models", json={"rule_set": RULE_SET}), 507)
    assert "disk" in refusal(
        api.post("/v1/jobs", json={"dataset_id": dataset["id"], "target": "species", **QUICK}), 507
    )
    assert answer(api.get("/health/ready"))["disk"] == "full"
    assert api.predict(model["id"], RECORD) == before
    assert answer(api.post(f"/v1/jobs/{cancelled['id']}/cancel"))

    worker = on.site.worker(lease_seconds=1)
    failed = api.wait(job)
    assert (failed["status"], "disk is too full" in failed["error"]) == ("failed", True)
    for resource, item in [("jobs", job), ("models", unwanted), ("datasets", large), ("datasets", other)]:
        fill()
        delete(api, resource, item)
    assert count(on.site.database, File) == 1

    on.disk.leave(60)
    wait_until(lambda: answer(api.get("/health/ready"))["disk"] == "ok")
    assert api.model_of(api.submit(dataset))
    assert worker.stop() == 0


def test_a_program_that_fills_the_disk_during_writes_leaves_the_room_to_delete(tmp_path):
    with SmallDisk() as disk, Site(tmp_path, data_dir=disk.path / "data") as site:
        api = site.migrate().serve("--no-worker").api
        large, dataset, model = answer(post(api, 9), 201), api.upload(), api.import_model()
        job = api.submit(dataset)
        answer(api.put("/v1/aliases/live", json={"model_id": model["id"]}))
        site.database.erase_deleted()  # or the write-ahead log would have room to reuse
        disk.leave(5)
        with site.database.disk.writing():
            disk.fill()
        assert answer(api.post(f"/v1/jobs/{job['id']}/cancel"))
        unwanted = [("aliases", {"id": "live"}), ("models", model), ("jobs", job), ("datasets", dataset)]
        for resource, item in [*unwanted, ("datasets", large)]:
            with site.database.disk.writing():  # a heartbeat that outlasts the deletion
                disk.fill()
                delete(api, resource, item)
                disk.fill()
        assert count(site.database, Chunk) == 0


def test_small_writes_go_on_when_the_disk_fills_while_the_write_ahead_log_is_long(tmp_path):
    with SmallDisk() as disk, Site(tmp_path, data_dir=disk.path / "data") as site:
        database = site.migrate().database
        database.erase_deleted()
        add_dataset(database, bytes(int(3.5 * MB)))
        disk.leave(1)
        for number in range(20):
            disk.fill()
            write(database, workers.beat, f"worker {number}", 1)
        assert count(database, Worker) == 20


def test_a_role_without_special_rights_is_refused_in_time_and_can_delete(tmp_path):
    with SmallDisk() as disk, PostgreSQL(disk=disk.path) as server:
        with psycopg.connect(server.url(), autocommit=True) as connection:
            connection.execute("CREATE ROLE plain LOGIN; ALTER DATABASE postgres OWNER TO plain")
        with Site(tmp_path, database_url=server.url().replace("evorules@", "plain@")) as site:
            database, content = site.migrate().database, random.Random(0).randbytes(5 * MB)
            disk.leave(50)
            first = add_dataset(database, content)
            with pytest.raises(DiskFullError):
                add_dataset(database, content * 10)
            write(database, datasets.delete, first.id)
            files.discard_dataset(database, first.id)
            assert count(database, Chunk) == 0
        assert "PANIC" not in server.log()


def test_the_default_service_starts_on_a_disk_without_a_free_byte(tmp_path):
    with SmallDisk() as disk, Site(tmp_path, data_dir=disk.path / "data") as site:
        dataset = add_dataset(site.migrate().database, bytes(9 * MB))
        site.database.erase_deleted()
        disk.leave(1)
        with site.database.disk.writing():
            disk.fill()
        site.database.close()
        disk.fill()
        delete(site.serve("--no-worker").api, "datasets", {"id": dataset.id})
        assert count(site.database, Chunk) == 0


def test_logged_calls_fill_the_disk_only_to_its_reserve_and_each_answer_has_its_entry(on):
    bulky = RECORD | {"scan": random.Random(0).randbytes(50_000).hex()}
    callers = Callers(on.api, "filling", on.api.import_model()["id"], bulky)
    with callers.calling():
        wait_until(lambda: callers.statuses[507] > 20, what=lambda: callers.statuses)
    assert callers.statuses[200] > 10
    assert on.api.delete("/v1/aliases/filling/decisions", params={"id": callers.answered.popitem()[0]}).is_success
    on.disk.leave(1024)
    answered = callers.statuses[200]
    wait_until(lambda: callers.call() or callers.statuses[200] > answered)
    assert callers.wrong(on.site.database) == []


@pytest.mark.parametrize(("dialect", "in_a_call"), [("sqlite", 1), ("postgresql", 200)])
def test_logged_decisions_expire_on_a_full_disk_be_they_large_or_many(dialect, in_a_call, tmp_path):
    with ExitStack() as stack:
        disk = stack.enter_context(SmallDisk())
        short_log = PostgreSQL("min_wal_size=32MB", disk=disk.path)
        server = stack.enter_context(short_log) if dialect == "postgresql" else None
        settings = {"database_url": server.url()} if server else {"data_dir": disk.path / "data"}
        site = stack.enter_context(Site(tmp_path, **settings)).migrate()
        api, scan = site.serve("--no-worker").api, random.Random(0).randbytes(250_000 // in_a_call).hex()
        logged = {"model_id": api.import_model()["id"], "log": {"id": "ref", "days": 1}}
        answer(api.put("/v1/aliases/live", json=logged))
        for call in range(150):
            records = [RECORD | {"scan": scan, "ref": f"{call}.{at}"} for at in range(in_a_call)]
            answer(api.post("/v1/models/live/predict", json={"records": records}))
            if server and call % 10 == 9:  # or its log would have as much room to reuse as the decisions take
                with psycopg.connect(server.url(), autocommit=True) as admin:
                    admin.execute("CHECKPOINT")
        with site.database.write() as session:
            session.execute(update(Alias).values(log_days=0))
        site.database.erase_deleted()
        disk.leave(20 if server else 0)
        assert expire(site.database) == 150 * in_a_call


def test_postgresql_is_guarded_under_a_limit_on_temporary_files_or_says_that_it_is_not(tmp_path):
    with SmallDisk() as disk, PostgreSQL("temp_file_limit=1MB", disk=disk.path) as server:
        with psycopg.connect(server.url(), autocommit=True) as admin:
            admin.execute("CREATE ROLE plain LOGIN")
            admin.execute("CREATE DATABASE managed OWNER plain")
        url = server.url("managed").replace("evorules@", "plain@")
        with Site(tmp_path, database_url=url) as site:
            service = site.migrate().serve("--no-worker")
            disk.leave(40)
            assert "disk is too full" in refusal(post(service.api, 30), 507)
            assert answer(post(service.api, 3), 201)
            assert answer(service.api.get("/health/ready"))["disk"] == "ok"

            with psycopg.connect(server.url(), autocommit=True) as admin:
                admin.execute("REVOKE TEMPORARY ON DATABASE managed FROM PUBLIC, plain")
            service.stop()
            service.start()
            assert answer(service.api.get("/health/ready"))["disk"] == "unchecked"
            assert "disk is unchecked" in service.log()
        assert "PANIC" not in server.log()
