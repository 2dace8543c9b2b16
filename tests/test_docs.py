"""The manual's examples run as they are written, and its links lead somewhere."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def examples(page, language):
    return "\n".join(re.findall(rf"^```{language}\n(.*?)^```", (ROOT / page).read_text(), re.DOTALL | re.MULTILINE))


def run(command, folder, **variables):
    shutil.copytree(ROOT / "examples", folder / "examples")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    env = os.environ | {"PATH": path, **variables}
    done = subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.skipif(not shutil.which("curl"), reason="needs curl")
def test_the_readmes_commands_lead_from_a_table_to_a_prediction(site, tmp_path):
    url = site.serve().url
    script = examples("README.md", "sh").replace("http://127.0.0.1:8000", url)
    output = run(["bash", "-euo", "pipefail", "-c", script], tmp_path, EVORULES_URL=url)
    by_curl, by_command = output.split('"label":"Chinstrap"')
    assert "THEN Gentoo" in by_curl
    assert "Gentoo" in by_command


@pytest.mark.skipif(not (shutil.which("curl") and shutil.which("jq")), reason="needs curl and jq")
@pytest.mark.parametrize("pages", [("api", "serving"), ("cli",)], ids="+".join)
def test_the_manuals_commands_lead_to_a_scored_file(site, tmp_path, pages):
    url = site.serve().url
    script = "\n".join(examples(f"docs/{page}.md", "sh") for page in pages).replace("http://127.0.0.1:8000", url)
    output = run(["bash", "-euo", "pipefail", "-c", script], tmp_path, EVORULES_URL=url)
    assert '"detail"' not in output  # curl ends well after a refusal
    header, *rows = (tmp_path / "scored.csv").read_text().splitlines()
    assert ",prediction," in header
    assert len(rows) == 344


def test_the_readmes_python_prints_rules(tmp_path):
    assert "THEN Gentoo" in run([sys.executable, "-c", examples("README.md", "python")], tmp_path)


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
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in PAGES[0].read_text()] == []
