"""A Redis that speaks TLS, with a certificate for `localhost` from an authority of its own."""

import shutil
import subprocess
from urllib.parse import quote

import pytest

from evorules_worker.broker import Broker
from tests.harness.api import answer
from tests.harness.processes import free_port, wait_until
from tests.harness.servers import Redis
from tests.harness.site import Site


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    if not shutil.which("openssl"):
        pytest.skip("OpenSSL is not installed")
    folder = tmp_path_factory.mktemp("own authority")

    def certify(name, options):
        key = f"-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout {name}.key"
        command = f"openssl req -x509 {key} -out {name}.pem -subj /CN={name} {options}"
        subprocess.run(command.split(), cwd=folder, check=True, capture_output=True)

    for authority in ("ours", "other"):
        certify(authority, "-addext keyUsage=keyCertSign")
    certify("redis", "-CA ours.pem -CAkey ours.key -addext subjectAltName=DNS:localhost -addext basicConstraints=CA:no")
    return folder


@pytest.fixture(scope="module")
def url(folder):
    port = free_port()

    def url(host, query=""):
        return f"rediss://{host}:{port}/0{query.format(quote(str(folder)))}"

    files = ["--tls-cert-file", folder / "redis.pem", "--tls-key-file", folder / "redis.key"]
    with Redis(folder, "--tls-port", port, "--tls-auth-clients", "no", *files):
        yield url


@pytest.mark.parametrize(
    ("host", "query", "complaint"),
    [
        ("localhost", "", "certificate verify failed"),
        ("localhost", "?ssl_ca_certs={}/other.pem", "certificate verify failed"),
        ("127.0.0.1", "?ssl_ca_certs={}/ours.pem", "mismatch"),
        ("localhost", "?ssl_ca_certs={}/absent.pem", "No such file"),
    ],
)
def test_no_message_goes_to_a_server_that_cannot_prove_its_name(tmp_path, url, caplog, host, query, complaint):
    broker = Broker(Site(tmp_path, broker_url=url(host, query)).settings)
    assert not broker.answers()
    caplog.clear()
    assert not broker.send([])
    assert complaint in caplog.text


def test_a_worker_refuses_the_certificate_unless_its_authority_is_named(tmp_path, url):
    with Site(tmp_path, broker_url=url("localhost", "?ssl_ca_certs={}/ours.pem")) as site:
        api = site.serve().api
        assert answer(api.get("/health/ready"))["broker"] == "up"
        job, wary = api.submit(api.upload()), site.worker(broker_url=url("localhost"))
        wait_until(lambda: "certificate verify failed" in wary.log(), what=wary.log)
        assert api.job(job)["status"] == "queued"
        site.worker()
        assert api.model_of(job)
