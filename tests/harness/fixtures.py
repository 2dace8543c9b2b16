"""The harness as pytest fixtures."""

import os

import pytest

from tests.harness.sabotage import SABOTAGE
from tests.harness.servers import PostgreSQL, Redis
from tests.harness.site import Site

DIALECTS = ["sqlite", "postgresql"]

on_sqlite = pytest.mark.parametrize("shared_site", ["sqlite"], indirect=True)
"""For tests of the shared service that cannot tell the databases apart."""


def pytest_configure():
    Site.forked = True
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [str(SABOTAGE), os.environ.get("PYTHONPATH")]))
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # or each new process would spin a thread for every core


@pytest.fixture(scope="session")
def postgresql():
    """Shared: a test that stops the server makes its own."""
    with PostgreSQL() as server:
        yield server


@pytest.fixture
def redis_server(tmp_path):
    with Redis(tmp_path) as server:
        yield server


@pytest.fixture
def site(tmp_path):
    """The default installation, with nothing started."""
    with Site(tmp_path) as site:
        yield site


@pytest.fixture(params=DIALECTS)
def any_site(request, tmp_path):
    """An installation with a migrated database, on SQLite and then on PostgreSQL."""
    with _site_on(request, request.param, tmp_path) as site:
        yield site.migrate()


@pytest.fixture
def database(any_site):
    return any_site.database


@pytest.fixture(scope="session", params=DIALECTS)
def shared_site(request, tmp_path_factory):
    with _site_on(request, request.param, tmp_path_factory.mktemp(request.param)) as site:
        yield site.migrate()


@pytest.fixture(scope="session")
def service(shared_site):
    """A running service with a worker, on each database. It is shared: cancel what you leave running."""
    return shared_site.serve()


@pytest.fixture(scope="session")
def api(service):
    return service.api


@pytest.fixture(scope="session")
def penguins(api):
    """The example, as a dataset of the shared service."""
    return api.upload()


def _site_on(request, dialect, folder):
    url = request.getfixturevalue("postgresql").new_schema() if dialect == "postgresql" else None
    return Site(folder, database_url=url)
