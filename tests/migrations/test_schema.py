from concurrent.futures import ThreadPoolExecutor

from alembic import command
from sqlalchemy import CheckConstraint, MetaData, Table, inspect, text

from evorules_migrations.schema import LATEST_REVISION, alembic_config, current_revision, migrate
from evorules_store.queries import models
from evorules_store.tables import AliasChange, Base, Event, Job
from tests.harness.api import RULE_SET
from tests.harness.site import Site
from tests.store.rows import add_job, count, new_model


def test_the_migrations_and_the_tables_agree(database):
    with database.engine.connect() as connection:
        command.check(alembic_config(connection))


def test_the_check_constraints_agree_too(database):
    # `alembic check` does not compare them.
    inspector = inspect(database.engine)
    for table in Base.metadata.tables.values():
        declared = {check.name: str(check.sqltext) for check in table.constraints if isinstance(check, CheckConstraint)}
        made = {check["name"]: check["sqltext"] for check in inspector.get_check_constraints(table.name)}
        assert made.keys() == declared.keys()
        assert made == declared or database.engine.dialect.name == "postgresql"  # which rewrites their text


def test_migrating_again_changes_nothing(database):
    migrate(database)
    assert current_revision(database) == LATEST_REVISION


def test_processes_may_migrate_at_the_same_time(tmp_path, postgresql):
    for url in (None, postgresql.new_database()):
        with Site(tmp_path, database_url=url) as site, ThreadPoolExecutor() as pool:
            for result in pool.map(site.run, ["migrate"] * 2):
                assert result.returncode == 0, result.stderr
            assert current_revision(site.database) == LATEST_REVISION


def test_models_of_the_first_schema_get_their_summaries(site):
    trained = {"request": {"method": "entropy"}, "evaluation": {"accuracy": {"mean": 0.75}}}
    with site.database.writer.begin() as connection:
        command.upgrade(alembic_config(connection), "0001")
        first = Table("models", MetaData(), autoload_with=connection)
        fixed = {"rule_set": RULE_SET, "text": "", "history": [], "warnings": [], "engine_version": "", "created_at": 0}
        connection.execute(first.insert().values(id="mdl_1", **fixed))
        connection.execute(first.insert().values(id="mdl_2", **fixed, **trained))
    with site.migrate().database.read() as session:
        summaries = [row.summary for row in models.newest(session, 5).items]
    rules = {"target": RULE_SET["target"], "policy": RULE_SET["policy"], "rules": len(RULE_SET["rules"])}
    assert summaries == [{**rules, "method": "entropy", "accuracy": 0.75}, {**rules, "method": None, "accuracy": None}]


def test_jobs_keep_their_events_and_aliases_their_history_when_the_tables_are_copied(site):
    with site.database.writer.begin() as connection:
        command.upgrade(alembic_config(connection), "0009")
    job = add_job(site.database)
    with site.database.write() as session:
        session.add(model := new_model())
        session.add(Event(job_id=job.id, data={"generation": 1}))
        session.flush()
        session.execute(text("INSERT INTO aliases (name, model_id, created_at) VALUES ('a', :id, 0)"), {"id": model.id})
        session.execute(text("INSERT INTO alias_changes VALUES (1, 'a', 'set', 'mdl_1', NULL, 0, 0)"))
    site.migrate()
    assert count(site.database, Event) == count(site.database, AliasChange) == 1
    with site.database.write() as session:
        session.delete(session.get(Job, job.id))
    assert count(site.database, Event) == 0
