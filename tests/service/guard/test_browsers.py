"""The cookie, requests from other sites, and the security headers."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import expect

from evorules_service.app import create_app
from evorules_service.keys.browsers import COOKIE
from evorules_store.queries import keys
from tests.harness.api import RULE_SET, Api, refusal
from tests.harness.browsers import chromium
from tests.harness.processes import wait_until
from tests.service.guard.locked import ADMIN_KEY, client_of, new_key
from tests.store.rows import write

PAGE = {"Accept": "text/html"}


@pytest.fixture
def visitor(locked):
    with Api(locked.url) as api:
        yield api


def sign_in(api, key=ADMIN_KEY, **fields):
    response = api.post("/sign-in", data={"key": key, **fields}, headers={"Sec-Fetch-Site": "same-origin"})
    assert response.status_code == 303, response.text
    return response


def test_the_cookie_stands_for_the_key_without_holding_it(locked, visitor):
    _, secret = new_key(locked.site, "train")
    cookie = sign_in(visitor, secret).headers["Set-Cookie"]
    assert {"HttpOnly", "SameSite=lax"} <= set(cookie.split("; "))
    assert secret[4:] not in cookie
    token = visitor.cookies[COOKIE].partition(".")[2].encode()
    assert not any(token in path.read_bytes() for path in locked.site.settings.data_dir.glob("*.db*"))
    assert all(visitor.get(path).is_success for path in ("/v1/models", "/docs", "/openapi.json", "/metrics", "/"))
    assert "admin" in refusal(visitor.delete("/v1/aliases/a", headers={"Origin": locked.url}), 403)

    promoted = {"Cookie": f"{COOKIE}=environment.{token.decode()}"}
    refusal(visitor.get("/v1/models", headers=promoted), 401)


def test_the_cookie_is_secure_over_https(visitor):
    headers = {"Origin": "https://rules.example.org", "Host": "rules.example.org"}
    assert "Secure" in visitor.post("/sign-in", data={"key": ADMIN_KEY}, headers=headers).headers["Set-Cookie"]


def test_a_wrong_key_gives_no_cookie(visitor):
    assert visitor.post("/sign-in", data={"key": "wrong"}).status_code == 401
    assert visitor.post("/sign-in", data={"key": "x" * 100_000}).status_code == 413
    assert not visitor.cookies


def test_signing_out_ends_copies_of_the_cookie(locked, visitor):
    sign_in(visitor)
    copy = {"Cookie": f"{COOKIE}={visitor.cookies[COOKIE]}"}
    assert visitor.post("/sign-out", headers={"Origin": locked.url}).status_code == 303
    assert not visitor.cookies
    refusal(visitor.get("/v1/models", headers=copy), 401)


def test_a_cookie_ends_with_its_key(locked, visitor):
    key, secret = new_key(locked.site, "train")
    sign_in(visitor, secret)
    write(locked.site.database, keys.revoke, key.id)
    wait_until(lambda: visitor.get("/v1/models").status_code == 401, seconds=3)


def test_another_process_takes_the_cookie_unless_its_key_has_changed(locked, visitor):
    sign_in(visitor)
    settings = locked.site.settings
    changed = settings.model_validate({**dict(settings), "api_key": "another key"})
    for given, status in ((settings, 200), (changed, 401)):
        with client_of(create_app(given)) as other:
            other.cookies = visitor.cookies
            assert other.get("/v1/models").status_code == status


def test_a_cookie_runs_out_whatever_the_browser_does(locked):
    with client_of(create_app(locked.site.settings.model_copy(update={"sign_in_seconds": 2}))) as client:
        copy = {"Cookie": f"{COOKIE}={sign_in(client).cookies[COOKIE]}"}
        assert client.get("/v1/models", headers=copy).is_success
        wait_until(lambda: client.get("/v1/models", headers=copy).status_code == 401, seconds=5)


def test_a_browser_is_sent_to_sign_in_and_back(visitor):
    assert visitor.get("/models?limit=2", headers=PAGE).headers["Location"] == "/sign-in?next=%2Fmodels%3Flimit%3D2"
    refusal(visitor.get("/v1/models", headers=PAGE), 401)
    assert sign_in(visitor, next="/models?limit=2").headers["Location"] == "/models?limit=2"


@pytest.mark.parametrize("elsewhere", ["https://example.org", "//example.org", "/\\example.org", "/\t/example.org"])
def test_but_never_to_another_site(visitor, elsewhere):
    assert sign_in(visitor, next=elsewhere).headers["Location"] == "/"


@pytest.mark.parametrize(
    "headers",
    [
        {},
        {"Origin": "null"},
        {"Origin": "http://example.org"},
        {"Origin": "http://127.0.0.1:1"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
    ],
    ids=str,
)
def test_the_cookie_changes_nothing_for_another_site(locked, visitor, headers):
    if headers:
        refusal(visitor.post("/sign-in", data={"key": ADMIN_KEY}, headers=headers), 403)
    sign_in(visitor)
    for path in ("/v1/models", "/sign-out"):
        assert "Origin" in refusal(visitor.post(path, json={"rule_set": RULE_SET}, headers=headers), 403)
    assert visitor.post("/v1/models", json={"rule_set": RULE_SET}, headers={"Origin": locked.url}).status_code == 201


@pytest.mark.parametrize("path", ["/", "/docs", "/v1/models", "/nothing", "/health/live"])
def test_answers_and_refusals_have_the_security_headers(locked, visitor, path):
    for api in (locked.api, visitor):
        headers = api.get(path, headers=PAGE).headers
        assert headers["Content-Security-Policy"].startswith("default-src 'none'")
        assert "unsafe" not in headers["Content-Security-Policy"]
        assert (headers["X-Content-Type-Options"], headers["Cache-Control"]) == ("nosniff", "no-store")


def test_in_a_browser_the_docs_work_under_the_policy_and_another_page_cannot_post(locked):
    model = locked.api.import_model()["id"]

    class Elsewhere(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.send_header("Content-Type", "text/html")
            self.end_headers()
            self.wfile.write(f'<form method="post" action="{locked.url}/sign-out"><button>Go</button></form>'.encode())

    with ThreadingHTTPServer(("127.0.0.1", 0), Elsewhere) as elsewhere, chromium() as browser:
        page, complaints, hosts = browser.new_page(), [], set()
        page.on("console", lambda message: message.type == "error" and complaints.append(message.text))
        page.on("request", lambda request: request.url.startswith("http") and hosts.add(request.url.split("/")[2]))
        page.goto(f"{locked.url}/docs")
        page.fill("[name=key]", ADMIN_KEY)
        page.keyboard.press("Enter")
        page.click(".opblock-post [data-path='/v1/models/{ref}/predict']")
        page.click("text=Try it out")
        page.fill("input[placeholder=ref]", model)
        page.fill("textarea", '{"records": [{"months": 30, "purpose": "car"}]}')
        page.click("text=Execute")
        expect(page.locator(".live-responses-table")).to_contain_text(f'"model_id": "{model}"', timeout=30_000)
        assert complaints == []
        assert hosts == {locked.url.removeprefix("http://")}

        # Another port is the same site to SameSite, so the cookie is sent.
        threading.Thread(target=elsewhere.serve_forever, daemon=True).start()
        page.goto(f"http://127.0.0.1:{elsewhere.server_port}")
        with page.expect_response("**/sign-out") as posted:
            page.click("text=Go")
        elsewhere.shutdown()
        assert COOKIE in posted.value.request.header_value("cookie")
        assert posted.value.status == 403
