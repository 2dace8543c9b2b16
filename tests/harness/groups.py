"""Which tests run in one process of pytest-xdist, so that what they share is started once."""

import pytest

_PACKAGE_FIXTURES = {"browser", "own_postgresql", "locked", "evaluator"}


@pytest.hookimpl(wrapper=True)
def pytest_collection_modifyitems(items):
    sharing = {item.path for item in items if _PACKAGE_FIXTURES.intersection(item.fixturenames)}
    turns = {}
    for item in items:
        package = item.path.parent.name if item.path in sharing else None
        shared = "shared_site" if "shared_site" in item.fixturenames else package
        item.add_marker(pytest.mark.xdist_group(shared or item.module.__name__))
        # The long groups begin at once, and the engine's many short files fill the end.
        turns[item] = item.nodeid.startswith("tests/engine/"), not shared
    yield
    items.sort(key=turns.get)
