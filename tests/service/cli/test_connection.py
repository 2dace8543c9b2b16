"""Addresses, keys, and a service that is absent, away or slow."""

import signal
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from tests.harness.fixtures import on_sqlite
from tests.harness.processes import free_port
from tests.service.cli.shell import QUICK

LOANS = "months,purpose\n36,car\n12,tv\n"


@pytest.mark.parametrize("command", ["models", "train penguins.csv -t species", "predict live penguins.csv --json"])
def test_with_no_service_a_command_says_how_to_start_one(shell_for, command):
    url = f"http://127.0.0.1:{free_port()}"
    [line] = shell_for(url).error(*command.split()).splitlines()
    assert url in line
    assert "`evorules serve`" in line


@pytest.mark.parametrize("url", ["127.0.0.1:{port}", "http://127.0.0.1:port", "http://me:hunter2@127.0.0.1:{port}"])
def test_an_address_that_cannot_be_used_is_refused_and_not_repeated(shell_for, url):
    message = shell_for(url.format(port=free_port())).error("models")
    assert "EVORULES_URL must" in message
    assert "hunter2" not in message


def test_another_kind_of_server_is_told_apart(shell_for, tmp_path):
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        shell = shell_for(f"http://127.0.0.1:{server.server_port}")
        messages = [shell.error(*command) for command in (["jobs"], ["export", "live"])]
        server.shutdown()
    assert all("not as evorules does" in message for message in messages)


@on_sqlite
def test_the_option_outranks_the_variable_and_no_proxy_sees_a_local_call(shell_for, service, loans):
    nowhere = f"http://127.0.0.1:{free_port()}"
    proxies = {"http_proxy": nowhere, "no_proxy": "", "NO_PROXY": ""}
    assert shell_for(nowhere).json("show", loans, "--url", f"{service.url}/v1/", **proxies)["id"] == loans


def test_the_key_comes_from_the_environment_and_is_never_printed(shell_for, site):
    key = "a-key-that-is-long-enough-for-a-service"
    shell = shell_for(site.serve("--no-worker", api_key=key).url)
    assert "needs a key. Put one in EVORULES_API_KEY" in shell.error("upload", "penguins.csv")
    for wrong in ("hunter2", "hunter2\nline", "hunter2é"):
        message = shell.error("models", EVORULES_API_KEY=wrong)
        assert ("EVORULES_API_KEY" in message, "hunter2" in message) == (True, False)
    assert shell.json("upload", "penguins.csv", EVORULES_API_KEY=f"{key}\n")["rows"] == 344


def test_train_bears_a_restart_and_past_its_patience_says_how_to_go_on(shell_for, site):
    service = site.serve("--no-worker")
    shell = shell_for(service.url)
    patient = shell.terminal("train", "penguins.csv", "-t", "species", *QUICK)
    hasty = shell.terminal("wait", job := patient.expect(r"job_\w{16}")[0], "--patience", "1")
    hasty.expect("Waiting for a worker")
    patient.expect("No worker is running")
    service.kill()
    assert hasty.end() == 1
    assert f"`evorules wait {job}`" in hasty.text
    patient.expect("The service is away")
    service.start()
    site.worker()
    assert patient.end() == 0
    assert "On unseen rows" in patient.text
    assert [stored["id"] for stored in service.api.items("jobs")] == [job]


def test_an_interrupted_prediction_leaves_no_copy_or_says_where_it_is(shell_for, site):
    service = site.serve("--no-worker")
    shell, api = shell_for(service.url), service.api
    command = ["predict", api.import_model()["id"], shell.write("loans.csv", LOANS)]
    for ending in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        terminal = shell.terminal(*command)
        terminal.expect("Waiting for a worker")
        assert terminal.end(ending) == 130
        assert api.items("datasets") == api.items("jobs") == []

    # Once the whole file is sent, the service will store it, so the command has to stay for its id.
    parsers = service.descendants("datasets.parser")
    assert parsers
    for parser in parsers:
        parser.suspend()
    terminal = shell.terminal(*command)
    terminal.expect("Reading loans.csv")
    terminal.process.send_signal(signal.SIGINT)
    terminal.expect("Ctrl-C again")
    for parser in parsers:
        parser.resume()
    assert terminal.end() == 130
    assert api.items("datasets") == []

    terminal = shell.terminal(*command)
    terminal.expect("Waiting for a worker")
    [dataset] = api.items("datasets")
    service.kill()
    assert terminal.end(signal.SIGINT) == 1
    assert f"`evorules delete {dataset['id']}`" in terminal.text
