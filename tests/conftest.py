import gc
import os

import pytest
from hypothesis import HealthCheck, settings

pytest.register_assert_rewrite("tests.harness")
pytest_plugins = ["tests.harness.fixtures", "tests.harness.groups"]

settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=60, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")


def pytest_collection_finish():
    gc.freeze()  # or each full collection would walk every library again


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    """With FAIL_ON_SKIP set, a test that lacks its server, browser or Java fails instead of skipping."""
    report = yield
    skipped = report.skipped and not hasattr(report, "wasxfail")
    if skipped and os.environ.get("FAIL_ON_SKIP") and not item.get_closest_marker("public_tables"):
        report.outcome = "failed"
        report.longrepr = f"Skipped while FAIL_ON_SKIP is set: {report.longrepr}"
    return report
