import re
import socket
import subprocess
import sys

import pytest

from tests.harness.processes import free_port


@pytest.mark.parametrize("command", [[], ["train"], ["alias", "set"]])
def test_help_imports_nothing_heavy(command):
    python = [sys.executable, "-X", "importtime", "-m", "evorules_service"]
    result = subprocess.run([*python, *command, "--help"], capture_output=True, text=True, check=True)
    modules = set(re.findall(r"\| +(\w+)", result.stderr))
    assert "Usage" in result.stdout
    assert "typer" in modules
    assert not {"celery", "fastapi", "httpx", "numba", "numpy", "polars", "sklearn", "sqlalchemy"} & modules


def test_the_demo_prints_rules_accuracy_and_predictions_and_leaves_the_users_data_alone(site):
    result = site.run("demo", api_key="mine")
    assert (result.returncode, result.stderr) == (0, "")
    assert re.search(r"^r1 +IF .+ THEN ", result.stdout, re.MULTILINE)
    assert float(re.search(r"cross-validated.*\nClassifier +Accuracy.*\nThese rules +([\d.]+)%", result.stdout)[1]) > 90
    assert re.findall(r"-> (\w+)", result.stdout) == ["Adelie", "Chinstrap", "Gentoo"]
    assert not site.settings.data_dir.exists()


def test_without_a_key_serve_refuses_any_address_but_loopback(site):
    result = site.run("serve", "--host", "192.0.2.1")  # reserved for examples, so it could not be bound either
    assert result.returncode == 1
    assert "EVORULES_API_KEY" in result.stderr


def test_a_command_that_cannot_start_says_why_in_one_line(site):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        results = {
            "--port": site.run("serve", "--port", taken.getsockname()[1]),
            "EVORULES_LEASE_SECONDS": site.run("worker", lease_seconds="long"),
            "could not migrate": site.run("migrate", database_url=f"postgresql://a:hunter2@127.0.0.1:{free_port()}/b"),
        }
    for cause, result in results.items():
        [line] = result.stderr.splitlines()
        assert (result.returncode, cause in line, "hunter2" in line) == (1, True, False)
