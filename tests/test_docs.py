"""The manual's examples run as they are written, and its links lead somewhere."""

import csv
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.harness.site import Site

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def examples(page, language):
    return "\n".join(re.findall(rf"^```{language}\n(.*?)^```", (ROOT / page).read_text(), re.DOTALL | re.MULTILINE))


def run(command, folder, **variables):
    shutil.copytree(ROOT / "examples", folder / "examples")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    env = os.environ | {"PATH": path, **variables}
    done = subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    if not (shutil.which("curl") and shutil.which("jq")):
        pytest.skip("needs curl and jq")
    with Site(tmp_path_factory.mktemp("manual")) as site:
        yield site.serve()


def test_the_readmes_commands_lead_from_a_table_to_a_prediction(service, tmp_path):
    url = service.url
    script = examples("README.md", "sh").replace("http://127.0.0.1:8000", url)
    output = run(["bash", "-euo", "pipefail", "-c", script], tmp_path, EVORULES_URL=url)
    by_command, by_curl = output.split('"model_id"')
    assert "Gentoo" in by_command
    assert '"label":"Chinstrap"' in by_curl


@pytest.mark.parametrize("pages", [("api", "serving"), ("cli", "monitoring")], ids="+".join)
def test_the_manuals_commands_lead_to_a_scored_file(service, tmp_path, pages):
    url = service.url
    script = "\n".join(examples(f"docs/{page}.md", "sh") for page in pages).replace("http://127.0.0.1:8000", url)
    output = run(["bash", "-euo", "pipefail", "-c", script], tmp_path, EVORULES_URL=url)
    assert '"detail"' not in output  # curl ends well after a refusal
    header, *rows = (tmp_path / "scored.csv").read_text().splitlines()
    assert ",prediction," in header
    assert len(rows) == 344


def guide(name, service, folder):
    script = examples(f"docs/guides/{name}.md", "sh").replace("http://127.0.0.1:8000", service.url)
    return run(["bash", "-euo", "pipefail", "-c", script], folder, EVORULES_URL=service.url)


def test_the_credit_guide_leads_to_the_same_safe_answers_from_the_api_and_from_sql(service, tmp_path):
    output = guide("credit-scorecard", service, tmp_path)
    lines = output.splitlines()
    assert " ".join(examples("README.md", "text").split()) in " ".join(output.split())
    risky, blank, minor, no_age, misspelled = map(json.loads, lines[-9:-4])
    assert risky[1:] == ["decline", ["Recent late payments", "The term is long", "The home is rented"]]
    assert (blank[0], blank[3]) == (risky[0], "unseen_missing")  # the median term is a long one too
    assert minor[0] > 560
    assert minor[1:] == ["decline", ["Under 18"]]
    assert "'age': it is missing, and the override k1 needs it" in no_age
    assert "lacks 'age'" in misspelled
    assert [line.split()[4:] for line in lines[-4:]] == [
        [str(risky[0]), "decline", "LATE", "TERM", "HOME", "None"],
        [str(blank[0]), "decline", "LATE", "TERM", "HOME", "None"],
        [str(minor[0]), "decline", "AGE", "None", "None", "None"],
        ["None"] * 6,
    ]


def test_the_clinical_guide_leads_to_a_checklist_with_the_wards_rule(service, tmp_path):
    output = guide("clinical-checklist", service, tmp_path)
    model = json.loads((tmp_path / "checklist.json").read_text())
    points = {rule["id"]: rule["points"] for rule in model["rule_set"]["rules"]}
    assert points["shock"] > 0
    assert 3 <= len(points) <= 5
    assert max(map(abs, points.values())) <= 3
    risks = [int(risk) for risk in re.findall(r"^total -?\d+: (\d+)%$", output, re.MULTILINE)]
    assert risks == sorted(risks)
    assert risks[0] < 10 < 40 < risks[-1]
    mean, low, high = map(float, re.search(r"^AUC (\S+) from (\S+) to (\S+)$", output, re.MULTILINE).groups())
    assert 0.6 < low < mean < high


def test_the_alerts_guide_leads_with_the_cutoffs_and_keeps_to_the_budget(service, tmp_path):
    output = guide("alerts", service, tmp_path)
    assert output.index("Cut-offs for yes") < output.index("accuracy")
    with (tmp_path / "alerts.csv").open(encoding="utf-8-sig") as file:
        alerts = [row["fraud"] for row in csv.DictReader(file) if row["prediction"] == "yes"]
    assert 100 < len(alerts) < 240  # 2% of the month before
    assert alerts.count("yes") > 0.08 * len(alerts)  # against 1% of all payments
    assert output.splitlines()[-3:] == ["A 20 0 None", "A 30 0 1.5", "A 400 1 16.0"]


def test_the_logs_guide_leads_through_a_year_to_a_better_model(service, tmp_path):
    output = " ".join(guide("decision-log", service, tmp_path).split())
    assert re.search(r"A-777, .{5,30}: bad, decline, score \d+ By the model mdl_", output)
    assert "Approved by the credit committee Outcome: not known Reasons 1. late_payments" in output
    assert output.count("Matched 3,000 outcomes") == 2
    assert "The risks are too low" in output
    assert "drift:" not in output
    assert "The challenger is better." in output
    assert "set mdl_" in output.partition("logged by application_id for 2,557 days")[2]
    assert "ranked better on the autumn's loans" in output


def test_the_readmes_python_prints_rules(tmp_path):
    assert "THEN Gentoo" in run([sys.executable, "-c", examples("README.md", "python")], tmp_path)


def test_the_librarys_examples_lead_to_sql(tmp_path):
    assert 'FROM "tumours"' in run([sys.executable, "-c", examples("docs/python.md", "python")], tmp_path)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_a_file_and_a_heading(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists()
        assert not anchor or anchor in anchors(target)


def test_the_readme_lists_every_page():
    assert [page.name for page in PAGES[1:] if f"({page.relative_to(ROOT)})" not in PAGES[0].read_text()] == []
