import socket

import pytest

from evorules_store.queries import workers
from evorules_worker import health
from tests.store.rows import write


def test_only_a_heartbeat_from_this_host_is_health(any_site, monkeypatch):
    monkeypatch.setattr(health, "Settings", lambda: any_site.settings)
    write(any_site.database, workers.beat, f"a@other-{socket.gethostname()}", 1)
    with pytest.raises(SystemExit, match="No worker on"):
        health.main()
    write(any_site.database, workers.beat, f"b@{socket.gethostname()}", 1)
    health.main()
