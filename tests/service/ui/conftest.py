"""A browser on the shared service. Whatever it reports, or asks of another host, fails the test."""

import re
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

from tests.harness.browsers import chromium
from tests.harness.site import Site
from tests.service.ui.steps import loans_csv

_PATIENCE_MILLISECONDS = 30_000


@pytest.fixture(scope="package")
def service(tmp_path_factory):
    """On SQLite alone: `test_main_path.py` takes the pages to PostgreSQL."""
    with Site(tmp_path_factory.mktemp("pages")) as site:
        yield site.serve()


@pytest.fixture(scope="package")
def api(service):
    return service.api


@pytest.fixture(scope="package")
def penguins(api):
    return api.upload()


@pytest.fixture(scope="package")
def browser():
    """Not for the whole session, since Playwright holds the thread's event loop while it is open."""
    expect.set_options(timeout=_PATIENCE_MILLISECONDS)
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="package")
def visit(browser):
    """`with visit(url) as page`. A test that means to meet a status other than 422 adds it to `page.refusals`."""

    @contextmanager
    def visit(url, **options):
        with browser.new_context(base_url=url, **options) as context:
            page, complaints = context.new_page(), []
            page.set_default_timeout(_PATIENCE_MILLISECONDS)
            page.refusals = {422}

            def heard(message):
                if not any(re.match(f"Failed to load resource.*{status}", message.text) for status in page.refusals):
                    complaints.append(message.text)

            page.on("console", heard)  # where the browser tells of a breach of the content security policy, too
            page.on("pageerror", complaints.append)
            page.on("dialog", lambda dialog: (complaints.append(dialog.message), dialog.dismiss()))
            page.on("request", lambda request: request.url.startswith(url) or complaints.append(request.url))
            yield page
        assert complaints == []

    return visit


@pytest.fixture
def page(visit, service):
    with visit(service.url) as page:
        yield page


@pytest.fixture(scope="package")
def loans(api):
    return api.upload(loans_csv(), "loans.csv")


@pytest.fixture(scope="package")
def scorecard(api, loans):
    """A model of the default method, with its figures."""
    return api.model_of(api.submit(loans, {}, target="risk"))
