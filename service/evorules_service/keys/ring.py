"""The valid keys and cookies, in memory, so that checking one never waits for the database."""

import asyncio
import logging
import secrets
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from evorules_service.keys.access import Caller
from evorules_store.database import Database
from evorules_store.errors import UNAVAILABLE
from evorules_store.queries import keys
from evorules_store.settings import Settings, variable

logger = logging.getLogger(__name__)

ENVIRONMENT = Caller("environment", variable("api_key"), "admin")

_REST_SECONDS = 0.05  # between readings, however many wrong keys are sent
_PATIENCE_SECONDS = 1


class KeyRing:
    """Follows the database, and keeps what it has while that is down."""

    def __init__(self, settings: Settings) -> None:
        # A connection of its own: a revocation must not queue behind busy routes.
        self._database = Database(settings.database)
        given = settings.api_key
        self._given = {} if given is None else {keys.digest(given.get_secret_value().encode()): ENVIRONMENT}
        # One that looks like a stored key is no admin until the database has been asked about it.
        self._callers = {} if given and keys.FORM.fullmatch(given.get_secret_value()) else self._given
        self._digests = {caller.id: digest for digest, caller in self._callers.items()}
        self._cookies: dict[str, float] = {}
        self._wanted, self._next_reading = asyncio.Event(), asyncio.Event()
        self.is_read = False
        """Until then, nobody knows whether the database has keys."""
        self.is_locked = given is not None
        """Whether callers need a key. It never turns false, even if the database is emptied."""

    def holder_of_key(self, key: bytes) -> Caller | None:
        # The time of a look-up can tell only of the hash, which is no help in finding a key.
        return self._callers.get(keys.digest(key))

    def holder_of_cookie(self, cookie: str) -> Caller | None:
        if self._cookies.get(self.cookie_digest(cookie), 0) <= time.monotonic():
            return None
        return self._callers.get(self._digests.get(cookie.partition(".")[0], ""))

    def new_cookie(self, caller: Caller) -> str:
        return f"{caller.id}.{secrets.token_hex(24)}"

    def cookie_digest(self, cookie: str) -> str:
        """Returns a cookie's digest. It depends on the key too, so a cookie ends when EVORULES_API_KEY is changed."""
        return keys.digest(f"{self._digests.get(cookie.partition('.')[0])} {cookie}".encode())

    async def catch_up(self) -> None:
        """Waits, but not for long, for a reading that begins after this call."""
        self._wanted.set()
        with suppress(TimeoutError):
            await asyncio.wait_for(self._next_reading.wait(), _PATIENCE_SECONDS)

    @asynccontextmanager
    async def following(self) -> AsyncIterator[None]:
        await self._read()
        task = asyncio.create_task(self._follow())
        try:
            yield
        finally:
            task.cancel()
            self._database.close()

    async def _follow(self) -> None:
        while True:
            await asyncio.sleep(_REST_SECONDS)
            with suppress(TimeoutError):
                async with asyncio.timeout(keys.FOLLOW_SECONDS - _REST_SECONDS):
                    await self._wanted.wait()
            self._wanted.clear()
            reading, self._next_reading = self._next_reading, asyncio.Event()
            await self._read()
            reading.set()

    async def _read(self) -> None:
        try:
            is_locked, stored, cookies = await asyncio.to_thread(self._query)
        except UNAVAILABLE:
            return
        except Exception:
            logger.exception("Could not read the API keys.")
            return
        self._callers = self._given | stored
        self._digests = {caller.id: digest for digest, caller in self._callers.items()}
        self._cookies = {digest: time.monotonic() + seconds for digest, seconds in cookies.items()}
        self.is_locked |= is_locked
        self.is_read = True

    def _query(self) -> tuple[bool, dict[str, Caller], dict[str, float]]:
        with self._database.read() as session:
            if not (self.is_locked or keys.ever_made(session)):
                return False, {}, {}
            # Users of the command line keep their own key in that variable. It must keep its scope, and stay revoked.
            self._given = {digest: ENVIRONMENT for digest in self._given if not keys.is_stored(session, digest)}
            stored = {key.digest: Caller(key.id, key.name, key.scope) for key in keys.valid(session)}
            return True, stored, keys.signed_in(session)
