import pytest

from tests.harness.api import PENGUINS
from tests.service.cli.shell import Shell


@pytest.fixture
def shell_for(tmp_path, request):
    """Makes a Shell for an address, in a folder that has penguins.csv."""

    def make(url):
        shell = Shell(url, tmp_path)
        shell.write("penguins.csv", PENGUINS)
        request.addfinalizer(shell.close)
        return shell

    return make


@pytest.fixture
def shell(shell_for, service):
    return shell_for(service.url)


@pytest.fixture
def loans(api):
    """The id of a model that says `bad` for over 24 months with the purpose car, study or missing."""
    return api.import_model()["id"]


@pytest.fixture
def nothing_is_left(api):
    """Fails a test that adds a dataset or a job."""

    def stored():
        return {item["id"] for resource in ("datasets", "jobs") for item in api.items(resource)}

    before = stored()
    yield
    assert stored() == before
