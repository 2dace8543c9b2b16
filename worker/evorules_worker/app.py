"""The Celery app. A message only says "look at job X"; all else is in the database."""

from typing import Any
from urllib.parse import parse_qsl, urlencode, urlsplit

from celery import Celery
from kombu.entity import Queue

from evorules_store.settings import Settings
from evorules_worker.queues import QUEUES

TASK = "evorules.run_job"
_SOCKET_SECONDS = 2


def create_celery(settings: Settings) -> Celery:
    app = Celery("evorules", include=["evorules_worker.tasks"], set_as_current=False)
    app.conf.update(
        task_queues=[Queue(queue, routing_key=queue) for queue in QUEUES.values()],  # type: ignore[no-untyped-call]
        accept_content=["json"],
        task_ignore_result=True,
        # The sweeper sends a lost message again, so neither retries nor late acknowledgement are needed.
        task_publish_retry=False,
        task_acks_late=False,
        broker_connection_timeout=_SOCKET_SECONDS,
        broker_connection_max_retries=None,
        broker_connection_retry_on_startup=True,
        # With remote control on, a worker crashes if Redis dies while it holds a message.
        worker_enable_remote_control=False,
        worker_pool="evorules_worker.prefork:TaskPool",
        # The parent has threads and connections, which a fork would copy in mid-use.
        worker_pool_start_method="spawn",
        worker_proc_alive_timeout=120,  # a new process imports numba first
        worker_lost_wait=1,
        worker_prefetch_multiplier=0,  # a message is taken only from an open queue, which leaves the rest to others
        worker_concurrency=settings.worker_concurrency + 1,
        **(
            _database_broker(settings)
            if settings.broker_url is None
            else _redis(settings.broker_url.get_secret_value())
        ),
    )
    return app


def _verified(url: str) -> str:
    """Returns a broker's URL with certificates checked by default, since kombu would take any.

    The settings go in the URL, as its TLS parameters replace all other ones.
    """
    parts = urlsplit(url)
    if parts.scheme != "rediss":
        return url
    parameters = {"ssl_cert_reqs": "required", "ssl_check_hostname": "true", **dict(parse_qsl(parts.query))}
    return parts._replace(query=urlencode(parameters)).geturl()


def _redis(given: str) -> dict[str, Any]:
    url = _verified(given)
    return {
        # Not `broker_url`, which another project's CELERY_BROKER_URL would override.
        "broker_read_url": url,
        "broker_write_url": url,
        "broker_transport_options": {
            "socket_timeout": _SOCKET_SECONDS,
            "socket_connect_timeout": _SOCKET_SECONDS,
            "socket_keepalive": True,  # or a worker would listen for ever to a host that has vanished
            "queue_order_strategy": "evorules_worker.queues:OpenQueuesInTurn",
            "polling_interval": 0.1,  # how long it waits on those before it asks again
        },
    }


def _database_broker(settings: Settings) -> dict[str, Any]:
    return {
        "broker_read_url": "database",
        "broker_write_url": "database",
        "broker_transport": "evorules_worker.transport:Transport",
        "broker_transport_options": {"database": settings.database, "concurrency": settings.worker_concurrency},
    }
