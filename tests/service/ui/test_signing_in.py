"""The pages of a service that has keys."""

import json
import subprocess

import pytest
from playwright.sync_api import expect

from tests.harness.api import answer
from tests.harness.site import Site
from tests.service.ui.steps import KEY, complains, download, follow, id_in, says, submit


@pytest.fixture(scope="module")
def locked_site(tmp_path_factory):
    with Site(tmp_path_factory.mktemp("locked"), api_key=KEY) as site:
        yield site


@pytest.fixture(scope="module")
def locked(locked_site):
    return locked_site.serve("--no-worker")


@pytest.fixture
def page(visit, locked):
    with visit(locked.url) as page:
        yield page


def sign_in(page, key):
    page.get_by_label("API key").fill(key)
    submit(page, "Sign in")


def test_signing_in_leads_to_the_page_that_was_asked_for_and_signing_out_ends_it(page, locked):
    model = locked.api.import_model()
    page.refusals.add(401)
    page.goto(f"/models/{model['id']}/use")
    sign_in(page, "wrong")
    complains(page, "This key is not known")
    sign_in(page, KEY)

    assert download(page, "button", "Download").strip() == model["text"]
    [cookie] = page.context.cookies()
    assert (cookie["httpOnly"], cookie["sameSite"]) == (True, "Lax")
    assert KEY not in cookie["value"] + page.content()

    submit(page, "Sign out")
    page.goto("/models")
    expect(page.get_by_role("heading")).to_have_text("Sign in")


def test_when_a_sign_in_has_ended_the_page_says_that_nothing_was_done_and_keeps_the_form(page, locked):
    model = locked.api.import_model()
    page.goto(f"/models/{model['id']}/use")
    sign_in(page, KEY)
    page.get_by_label("Alias", exact=True).fill("interrupted")
    page.context.clear_cookies()
    submit(page, "Set the alias")
    says(page, "nothing was done")
    sign_in(page, KEY)
    expect(page.get_by_label("Alias", exact=True)).to_have_value("interrupted")
    assert locked.api.get("/v1/aliases/interrupted").status_code == 404

    page.context.clear_cookies()
    submit(page, "Download")
    says(page, "nothing was done")
    sign_in(page, KEY)
    follow(page, "Report")


def test_the_curl_command_takes_the_key_from_the_environment(page, locked, locked_site):
    page.goto(f"/models/{locked.api.import_model()['id']}/try")
    sign_in(page, KEY)
    submit(page, "Predict")
    command = page.locator("#curl").text_content()
    assert KEY not in command
    ran = subprocess.run(["sh", "-c", command], env=locked_site.environment(), capture_output=True, check=True)
    assert json.loads(ran.stdout)["predictions"][0]["label"] == "good"


def test_only_an_admin_moves_an_alias(page, locked, locked_site):
    key = locked_site.run("keys", "create", "--scope", "train", "--name", "analyst").stdout.strip()
    for model in (locked.api.import_model(), locked.api.import_model()):
        answer(locked.api.put("/v1/aliases/production", json={"model_id": model["id"]}))
    page.goto(f"/models/{model['id']}/use")
    sign_in(page, key)
    says(page, "Only an admin key may set an alias")
    page.goto("/aliases/production")
    says(page, "Only an admin key may move an alias")

    form, own = {"name": "other", "from": model["id"]}, {"Origin": locked.url}
    for path in (f"/models/{model['id']}/alias", "/aliases/production/rollback", "/aliases/production/delete"):
        assert page.request.post(path, form=form, headers=own).status == 403
    assert page.request.post(f"/models/{model['id']}/try", form=form, headers=own).status == 200


def test_a_form_from_another_origin_changes_nothing(page, locked):
    model = locked.api.import_model()
    page.goto("/sign-in")
    sign_in(page, KEY)
    assert page.request.post(f"/models/{model['id']}/delete", headers={"Origin": "null"}).status == 403
    answer(locked.api.get(f"/v1/models/{model['id']}"))


def test_a_job_without_a_worker_says_so_and_its_page_outlasts_a_restart(page, locked):
    page.goto("/")
    sign_in(page, KEY)
    submit(page, "Use the example")
    submit(page, "Train")
    says(page, "No worker is running")

    page.refusals.add("ERR_CONNECTION")
    locked.stop()
    says(page, "The service does not answer")
    locked.start()
    answer(locked.api.post(f"/v1/jobs/{id_in(page)}/cancel"))
    says(page, "The job was cancelled")
