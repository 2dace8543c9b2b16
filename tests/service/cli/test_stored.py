"""The commands for models, aliases, jobs and datasets that are stored."""

import json
import re
from typing import get_args

import pytest

from evorules.exports import formats
from evorules_service.cli import models
from tests.harness.api import RULE_SET, answer
from tests.harness.fixtures import on_sqlite

pytestmark = on_sqlite


def test_an_export_is_the_apis_file_in_the_format_that_the_options_imply(shell, api, loans):
    def exported(**query):
        return api.get(f"/v1/models/{loans}/export", params=query).text

    assert (get_args(models.Format), get_args(models.Dialect)) == (get_args(formats.Format), get_args(formats.Dialect))
    assert shell.out("export", loans, "-f", "python") == exported(format="python")
    for_sql = {"dialect": "sqlite", "table": "my loans&x=1"}
    assert shell.out("export", loans, *(f"--{name}={value}" for name, value in for_sql.items())) == exported(
        format="sql", **for_sql
    )
    shell.out("export", loans, "-o", "model.PMML")
    assert (shell.folder / "model.PMML").read_text() == exported(format="pmml")
    assert "only for --format sql" in shell.error("export", loans, "-f", "text", "--table", "loans", status=2)


def test_an_exported_rule_set_can_be_edited_and_imported(shell, api, loans):
    answer(api.put("/v1/aliases/cli-parent", json={"model_id": loans}))
    rule_set = json.loads(shell.out("export", "cli-parent"))
    rule_set["rules"][0]["weight"] = 2.5
    shell.write("edit.json", json.dumps(rule_set).encode("utf-16"))  # as PowerShell's > saves it
    edited = shell.json("import", "edit.json", "--parent", "cli-parent")
    assert (edited["rule_set"], edited["parent_id"]) == (rule_set, loans)
    assert "THEN bad +2.5" in shell.out("import", "-", stdin=json.dumps(edited).encode())


@pytest.mark.parametrize(
    ("content", "cause"),
    [('{\n"rules": [,]}', "line 2 column 11"), (json.dumps({**RULE_SET, "labels": ["good"]}), "the label 'bad'")],
)
def test_a_faulty_rule_set_is_refused_with_its_fault(shell, content, cause):
    assert cause in shell.error("import", shell.write("edit.json", content))


def test_an_alias_is_set_listed_rolled_back_and_deleted(shell, api, loans):
    second = api.import_model()["id"]
    shell.out("alias", "set", "cli.live", loans)
    assert shell.out("alias", "set", "cli.live", second) == f"cli.live points to {second}.\n"
    assert re.search(rf"^cli\.live +{second}$", shell.out("alias", "list"), re.M)
    assert second in shell.error("alias", "rollback", "cli.live", "--expect", loans)
    assert shell.json("alias", "rollback", "cli.live", "--expect", second)["model_id"] == loans
    history = re.findall(r"(rollback|set, undone|set) +(mdl_\w+)", shell.out("alias", "show", "cli.live"))
    assert history == [("rollback", loans), ("set, undone", second), ("set", loans)]
    shell.out("alias", "delete", "cli.live")
    assert api.get("/v1/aliases/cli.live").status_code == 404


def test_a_list_has_the_newest_first_and_goes_on_over_pages(shell, api):
    for _ in range(201):
        api.import_model()
    stored = api.items("models")
    assert shell.json("models", "--all") == {"items": stored, "next": None}
    assert shell.json("models", "-n", "201")["items"] == stored[:201]
    result = shell.run("models", "-n", "2")
    assert [line.split()[0] for line in result.stdout.splitlines()] == ["model", stored[0]["id"], stored[1]["id"]]
    assert "--all" in result.stderr


def test_a_dataset_its_job_and_its_model_are_shown_and_deleted_by_their_ids(shell, api):
    printed = shell.out("upload", "penguins.csv")
    assert re.search(r"^body_mass_g +number +2 +94 +2700 to 6300$", printed, re.M)
    dataset = re.search(r"ds_\w+", printed)[0]
    assert re.search(rf"^{dataset} +penguins.csv +344 ", shell.out("datasets"), re.M)
    job = api.wait(api.submit({"id": dataset}))
    assert re.search(rf"train: succeeded\nmodel +{job['model_id']}", shell.out("show", job["id"]))
    assert shell.json("wait", job["id"])["id"] == job["model_id"]
    assert "already succeeded" in shell.error("cancel", job["id"])

    ids = {"datasets": dataset, "jobs": job["id"], "models": job["model_id"]}
    result = shell.run("delete", "mdl_absent", *ids.values(), "--json")
    assert (result.returncode, json.loads(result.stdout)) == (1, {"deleted": list(ids.values())})
    assert "mdl_absent" in result.stderr
    assert {api.get(f"/v1/{resource}/{its_id}").status_code for resource, its_id in ids.items()} == {404}
