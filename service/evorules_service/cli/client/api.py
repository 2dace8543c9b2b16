"""Calls to the API. Each failure is a CommandError, in words for someone at a terminal."""

import json
import os
import re
import time
from collections.abc import Callable
from ipaddress import ip_address
from typing import IO, Any, TypeVar
from urllib.parse import quote

import httpx

from evorules_service.cli.display.remedies import with_flags
from evorules_service.cli.display.terminal import note
from evorules_service.cli.exits import CommandError, ServiceError

T = TypeVar("T")

_PAGE = 200
_RETRY_SECONDS = 0.5
_TIMEOUT = httpx.Timeout(60, connect=5)
# The answer comes once the service has read the whole file, and the service bounds that time itself.
_UPLOAD_TIMEOUT = httpx.Timeout(60, connect=5, read=None)


class Client:
    """A path is given as its segments under /v1. `patience` is how long a service that has answered may be away."""

    def __init__(self, url: str, key: str = "", patience: float = 0) -> None:
        self.url, self.patience = _base_url(url), patience
        self._has_key = bool(key)
        if not (key.isascii() and key.isprintable()):
            raise CommandError("EVORULES_API_KEY has a character that no key has. Set it again.")
        self._http = httpx.Client(
            base_url=self.url,
            headers={"Authorization": f"Bearer {key}"} if key else {},
            timeout=_TIMEOUT,
            # A kept connection may be closed just as it is used, and not every call can be sent twice.
            limits=httpx.Limits(max_keepalive_connections=0),
            trust_env=not _is_local(self.url),  # a proxy must not see tables that are meant for this machine
        )
        self._has_answered = False
        self._away_since: float | None = None

    def get(self, *path: str, **query: str | int) -> Any:
        return self._patiently(lambda: self._call("GET", _path(path), params=query))

    def items(self, *path: str, limit: int | None = None, **query: str) -> dict[str, Any]:
        """The first `limit` items of a list, or all of them, as one page."""
        items: list[Any] = []
        while True:
            page = self.get(*path, **query, limit=_PAGE if limit is None else min(_PAGE, limit - len(items)))
            items += page["items"]
            if page["next"] is None or len(items) == limit:
                return {"items": items, "next": page["next"]}
            query["cursor"] = page["next"]

    def send(self, method: str, *path: str, body: object = None, **query: str) -> Any:
        """Sends a request that changes something. It is not tried again, since the first try may have taken effect."""
        return self._call(method, _path(path), params=query, **({} if body is None else _as_json(body)))

    def submit(self, request: dict[str, Any]) -> Any:
        """Gives one job, however many tries it takes."""
        options = _as_json(request, {"Idempotency-Key": os.urandom(16).hex()})
        return self._patiently(lambda: self._call("POST", "/v1/jobs", **options))

    def cancel(self, job_id: str) -> Any:
        return self._patiently(lambda: self.send("POST", "jobs", job_id, "cancel"))

    def discard(self, *path: str) -> None:
        """Deletes it, unless it is gone already."""
        try:
            self._patiently(lambda: self.send("DELETE", *path))
        except ServiceError as error:
            if error.status != 404:
                raise

    def upload(self, filename: str, content: IO[bytes], fields: dict[str, str]) -> Any:
        files = {"file": (filename, content, "application/octet-stream")}
        return self._call("POST", "/v1/datasets", files=files, data=fields, timeout=_UPLOAD_TIMEOUT)

    def download(self, into: IO[bytes], *path: str, **query: Any) -> None:
        """Leaves `into` at its start."""

        def fetch() -> None:
            into.seek(0)
            into.truncate()
            with self._http.stream("GET", _path(path), params=query) as response:
                self._check(response)
                into.writelines(response.iter_bytes())
            into.seek(0)

        self._patiently(lambda: self._reaching(fetch))

    def lacks_workers(self) -> bool:
        return bool(self._patiently(lambda: self._call("GET", "/health/ready"))["workers"] == 0)

    def _call(self, method: str, path: str, **options: Any) -> Any:
        response = self._reaching(lambda: self._http.request(method, path, **options))
        self._check(response)
        if response.status_code == 204:
            return None
        if not response.headers.get("content-type", "").startswith("application/json"):
            raise self._stranger(response)
        return response.json()

    def _reaching(self, call: Callable[[], T]) -> T:
        try:
            return call()
        except UnicodeEncodeError:
            raise CommandError("an argument has bytes that are no text in this terminal's encoding.") from None
        except httpx.RequestError as error:
            cause = re.sub(r"^\[Errno -?\d+\] ", "", str(error)).removesuffix(".") or "no answer in time"
            if self._has_answered or not isinstance(error, httpx.ConnectError | httpx.ConnectTimeout):
                raise ServiceError(f"the service at {self.url} did not answer ({cause}).") from None
            raise ServiceError(
                f"no service answers at {self.url} ({cause})."
                " Start one with `evorules serve`, or name another with --url or EVORULES_URL."
            ) from None

    def _check(self, response: httpx.Response) -> None:
        status = response.status_code
        if response.is_success:
            self._has_answered = True
        elif response.headers.get("content-type") != "application/problem+json":
            raise self._stranger(response)
        elif status == 401:
            remedy = "does not accept the key in" if self._has_key else "needs a key. Put one in"
            raise ServiceError(f"the service at {self.url} {remedy} EVORULES_API_KEY.", status)
        else:
            problem = json.loads(response.read())
            detail = with_flags(str(problem.get("detail")), problem.get("remedies", []))
            raise ServiceError(re.sub(r"GET /v1/(\w+) lists", r"`evorules \1` lists", detail), status)

    def _stranger(self, response: httpx.Response) -> ServiceError:
        moved = f", and points to {response.headers['location']}" if response.has_redirect_location else ""
        return ServiceError(
            f"{self.url} answered {response.status_code} {response.reason_phrase}, but not as evorules does{moved}."
            " Check --url or EVORULES_URL.",
            response.status_code,
        )

    def _patiently(self, call: Callable[[], T]) -> T:
        """The time away runs on from call to call, so that tidying up does not wait for a second time."""
        while True:
            try:
                result = call()
            except ServiceError as error:
                if error.status not in (None, 502, 503, 504) or not (self._has_answered and self.patience):
                    raise
                if self._away_since is None:
                    self._away_since = time.monotonic()
                    note(f"The service is away. Trying again for up to {self.patience:g} seconds.")
                if time.monotonic() - self._away_since >= self.patience:
                    raise
                time.sleep(_RETRY_SECONDS)
            else:
                if self._away_since is not None:
                    self._away_since = None
                    note("The service is back.")
                return result


def _base_url(text: str) -> httpx.URL:
    try:
        url = httpx.URL(text.strip())
    except (httpx.InvalidURL, UnicodeError):
        url = httpx.URL()
    # The text is not repeated, as it may hold a password.
    if url.scheme not in ("http", "https") or not url.host or url.query or (url.port or 0) > 65535:
        raise CommandError("--url or EVORULES_URL must be an address such as http://127.0.0.1:8000.")
    if url.userinfo:
        raise CommandError("--url or EVORULES_URL must have no user or password. Put the key in EVORULES_API_KEY.")
    return httpx.URL(str(url.copy_with(fragment=None)).rstrip("/").removesuffix("/v1"))


def _is_local(url: httpx.URL) -> bool:
    try:
        return url.host == "localhost" or ip_address(url.host).is_loopback
    except ValueError:
        return False


def _path(segments: tuple[str, ...]) -> str:
    for segment in segments:
        # These would lead to another route even if quoted: servers decode a slash, and proxies resolve dots.
        if "/" in segment or segment in ("", ".", ".."):
            raise CommandError(f"{segment!r} is neither an id nor an alias.")
    return "/v1/" + "/".join(quote(os.fsencode(segment), safe="") for segment in segments)


def _as_json(body: object, headers: dict[str, str] | None = None) -> dict[str, Any]:
    """Returns the arguments that make httpx send a JSON body.

    Its own encoder raises for NaN and lone surrogates, which the service refuses with a better message.
    """
    return {"content": json.dumps(body), "headers": {"Content-Type": "application/json", **(headers or {})}}
