"""From a file to a model in use: in both browsers, and as a team would install the service."""

import csv

from tests.harness.api import answer
from tests.harness.site import Site
from tests.service.ui.proxy import TlsProxy
from tests.service.ui.steps import COMPILING_MILLISECONDS, KEY, loans_csv
from tests.service.ui.walkers import Chromium, firefox


def walk(user, api, folder, name, url):
    table = folder / f"{name}.csv"
    table.write_bytes(loans_csv())
    user.go("/")
    user.attach("Drop a file here", table)
    user.sees("400 rows · 4 columns")
    user.choose("Column to predict", "risk (good, bad)")
    user.press("Options")
    user.fill("Folds", "2.5")
    user.toggle("Compare with standard learners")
    user.press("Options")
    user.press("Train")
    user.sees("This must be a whole number")
    user.fill("Folds", "2")
    user.press("Train")
    user.sees("The rules are ready", COMPILING_MILLISECONDS / 1000)
    user.press("Read the model")
    user.sees("By 2-fold cross-validation")

    user.press("Edit")
    user.press("Remove r2")
    user.sees("Removed: r2")
    user.press("Try a record")
    user.sees("Your unsaved edit")
    user.press("Take the first row of the dataset")
    user.sees(f"curl {url}/v1/models/")
    user.back()
    user.sees("Removed: r2")
    user.press("See what changes")
    user.sees("What differs")
    user.fill("Name of the new model", name)
    user.press("Save as a new model")
    user.sees("Saved as a new model")

    user.press("Use")
    user.sees("Score a file")
    user.fill("Alias", name)
    user.press("Set the alias")
    user.sees("The alias is set")
    model = answer(api.get(f"/v1/models/{name}"))
    assert model["name"] == name
    assert "r2" not in [rule["id"] for rule in model["rule_set"]["rules"]]

    user.go(f"/models/{name}/use")
    user.attach("A new file", table)
    user.press("Score the file")
    user.sees("The scores are ready")
    filename, scores = user.download("Download the scores")
    expected = api.predict(name, *csv.DictReader(table.read_text().splitlines()))["predictions"]
    assert filename == f"{name}-scores.csv"
    assert [row["prediction"] for row in csv.DictReader(scores.splitlines())] == [one["label"] for one in expected]


def test_in_chromium(page, service, tmp_path):
    walk(Chromium(page), service.api, tmp_path, "in-chromium", service.url)


def test_in_firefox(service, tmp_path):
    with firefox(service.url, tmp_path / "downloads") as user:
        walk(user, service.api, tmp_path, "in-firefox", service.url)


def test_behind_a_tls_proxy_with_postgresql_and_a_separate_worker(visit, postgresql, tmp_path):
    with Site(tmp_path, database_url=postgresql.new_schema(), api_key=KEY) as site:
        site.migrate().worker()
        service = site.serve("--no-worker")
        with TlsProxy(service.url, tmp_path) as proxy, visit(proxy.url, ignore_https_errors=True) as page:
            user = Chromium(page)
            user.go("/")
            user.fill("API key", KEY)
            user.press("Sign in")
            user.sees("Drop a file here")
            assert [cookie["secure"] for cookie in page.context.cookies()] == [True]
            walk(user, service.api, tmp_path, "behind-tls", proxy.url)
