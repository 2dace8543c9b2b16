"""The first release kept a model's label of interest only in its reference."""

from alembic import command

from evorules_migrations.schema import alembic_config
from evorules_store.queries import models
from tests.compatibility.test_stored_percentages import store
from tests.harness.api import RULE_SET
from tests.harness.site import Site


def test_a_model_whose_first_label_was_of_interest_scores_towards_it(tmp_path):
    first = RULE_SET["labels"][0]
    documents = {"rule_set": RULE_SET, "warnings": [], "history": [], "reference": {"positive": first}}
    with Site(tmp_path) as site:
        with site.database.writer.begin() as connection:
            command.upgrade(alembic_config(connection), "0001")
        with site.database.write() as session:
            store(session, "models", documents, text="", engine_version="0.1.0")
        with site.migrate().database.read() as session:
            rule_set = models.to_rule_set(models.get(session, "old"))
    assert (rule_set.positive, rule_set.scale.positive) == (first, 0)
