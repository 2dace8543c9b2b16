"""Windows, as far as it can be imitated here: Python without the modules that it lacks there."""

import os
import subprocess
import sys

import pytest

from tests.harness.site import EVORULES


@pytest.fixture
def run(site):
    (site.folder / "sitecustomize.py").write_text("import sys\nsys.modules['fcntl'] = sys.modules['resource'] = None\n")
    path = os.pathsep.join(filter(None, [str(site.folder), os.environ.get("PYTHONPATH")]))
    env = site.environment() | {"PYTHONPATH": path}
    return lambda *command: subprocess.run(command, env=env, capture_output=True, text=True, timeout=120)


@pytest.mark.parametrize("command", ["serve", "worker", "demo"])
def test_a_server_command_says_where_it_runs(run, command):
    result = run(*EVORULES, command)
    assert result.returncode == 1
    assert "WSL 2 or Docker" in result.stderr
    assert "Traceback" not in result.stderr


def test_the_estimator_and_the_client_import(run):
    result = run(sys.executable, "-c", "from evorules import RuleClassifier; import evorules_service.cli.client.api")
    assert (result.returncode, result.stderr) == (0, "")
