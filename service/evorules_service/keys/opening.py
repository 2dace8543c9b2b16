"""Where a service may listen."""

from contextlib import closing
from ipaddress import ip_address

from evorules_store.database import Database
from evorules_store.errors import UNAVAILABLE, cause
from evorules_store.queries import keys
from evorules_store.settings import Settings, variable


def is_loopback(host: str) -> bool:
    """Whether a host is this machine, by its text alone. What another name resolves to is up to that name's owner."""
    try:
        return host == "localhost" or ip_address(host).is_loopback
    except ValueError:
        return False


def refusal_to_listen(settings: Settings, host: str) -> str | None:
    """Why not, if `host` can be reached from elsewhere and callers would need no key."""
    if is_loopback(host) or settings.api_key is not None:
        return None
    remedy = f"Set {variable('api_key')}, run `evorules keys create`, or leave out --host."
    try:
        with closing(Database(settings.database)) as database, database.read() as session:
            if keys.ever_made(session):
                return None
    except UNAVAILABLE as error:
        return f"listening on {host!r} needs an API key, and the database gave none ({cause(error)}). {remedy}"
    return f"with no API key, anyone who can reach {host!r} could use the service. {remedy}"
