"""One PostgreSQL, Redis, service and worker for all these tests. They cancel their endless jobs."""

import pytest

from tests.harness.processes import wait_until
from tests.harness.servers import PostgreSQL, Redis
from tests.harness.site import Site


@pytest.fixture(scope="package")
def own_postgresql():
    with PostgreSQL() as server:
        yield server


@pytest.fixture(scope="package")
def own_redis(tmp_path_factory):
    with Redis(tmp_path_factory.mktemp("redis")) as server:
        yield server


@pytest.fixture(scope="package")
def cluster(own_postgresql, own_redis, tmp_path_factory):
    """With short leases."""
    urls = {"database_url": own_postgresql.url(), "broker_url": own_redis.url}
    with Site(tmp_path_factory.mktemp("cluster"), lease_seconds=2, **urls) as site:
        yield site.migrate()


@pytest.fixture(scope="package")
def cluster_service(cluster):
    return cluster.serve()


@pytest.fixture(scope="package")
def cluster_worker(cluster):
    """A test that wants no worker, or one of its own, kills it."""
    return cluster.worker()


@pytest.fixture
def worker(cluster_worker):
    return cluster_worker if cluster_worker.popen.poll() is None else cluster_worker.start()


@pytest.fixture(scope="module")
def api(cluster_service):
    wait_until(lambda: cluster_service.api.get("/health/ready").is_success)  # another module may have frozen a server
    return cluster_service.api


@pytest.fixture(scope="module")
def penguins(api):
    return api.upload()
