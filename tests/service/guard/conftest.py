import pytest

from tests.harness.site import Site
from tests.service.guard.locked import ADMIN_KEY


@pytest.fixture(scope="package")
def locked(tmp_path_factory):
    """A service that asks for keys and has no worker. Its `api` holds the admin key, and `site` is its site."""
    with Site(tmp_path_factory.mktemp("locked"), api_key=ADMIN_KEY) as site:
        service = site.serve("--no-worker")
        service.site = site
        yield service
