"""`monitor`, and the options for a reference, a challenger and a forced switch."""

import re

import pytest

from tests.harness.api import RULE_SET
from tests.harness.fixtures import on_sqlite

pytestmark = on_sqlite

USUAL = "months,purpose\n" + "12,car\n18,tv\n36,car\n" * 40
LONG = {"months": 36, "purpose": "car"}


@pytest.mark.usefixtures("nothing_is_left")
def test_a_file_serves_as_a_reference_and_the_monitor_names_what_moved(shell, api, loans):
    rival = api.import_model({**RULE_SET, "rules": []})["id"]
    assert f"challenged by {rival}" in shell.out("alias", "set", "cli-watched", loans, "--challenger", rival)
    api.predict("cli-watched", *[LONG] * 60)
    assert "use --keep-reference. (no_reference)" in shell.out("monitor", "cli-watched")

    long = shell.write("long.csv", "months,purpose\n" + "36,car\n" * 60)
    printed = shell.out("evaluate", loans, long, "--reference", shell.write("usual.csv", USUAL), "--keep-reference")
    assert re.search(r"^months +drift: [\d.]+ +36 +33\.3% +100\.0%$", printed, re.M)

    printed = shell.out("monitor", "cli-watched", "--since", "2020-01-01", "--period", "hour")
    assert re.search(r" 1 +60 +100\.0% +months, purpose$", printed, re.M)
    assert re.search(r"^r1 \(drift\) +33\.3% +100\.0% +\+0\.80 +months$", printed, re.M)
    assert "Of 60 records, it gives 60 another label" in printed


def test_a_switch_to_another_target_takes_force(shell, api, loans):
    other = api.import_model({**RULE_SET, "target": "churn"})["id"]
    shell.out("alias", "set", "cli-forced", loans)
    assert "use --force" in shell.error("alias", "set", "cli-forced", other)
    assert shell.json("alias", "set", "cli-forced", other, "--force")["model_id"] == other
