import pytest

from tests.harness.servers import PostgreSQL, Redis
from tests.harness.site import Site


@pytest.fixture(scope="module")
def own_postgresql():
    with PostgreSQL() as server:
        yield server


@pytest.fixture(scope="module")
def cluster(own_postgresql, tmp_path_factory):
    """PostgreSQL and Redis, with short leases."""
    folder = tmp_path_factory.mktemp("cluster")
    with Redis(folder) as redis, Site(folder, database_url=own_postgresql.url(), broker_url=redis.url) as site:
        site.given["lease_seconds"] = 2
        yield site.migrate()


@pytest.fixture(scope="module")
def api(cluster):
    return cluster.serve().api


@pytest.fixture(scope="module")
def penguins(api):
    return api.upload()
