"""The gateway and its guards, in front of a real daemon."""

import asyncio
import http.client
import json
import re
import socket
from pathlib import Path

import aiohttp
import grpc
import httpx
import pytest

import doorward.console
from doorward.console.bodies import MAX_JSON_BYTES, MAX_PHOTO_BYTES, SMALL_BYTES
from doorward.console.server import ConsoleServer
from doorward.console.streams import MAX_STREAMS
from doorward.errors import DoorwardError
from doorward.locations import socket_target
from doorward.v1 import admin_pb2, admin_pb2_grpc
from tests.support.daemon import DaemonProcess
from tests.support.people import pair, photo

PAGE = Path(doorward.console.__file__).with_name("page")


@pytest.fixture(scope="module")
def daemon(tmp_path_factory):
    folder = tmp_path_factory.mktemp("console")
    config = folder / "doorward.toml"
    config.write_text('console_hosts = ["Door.Example"]\n')
    with DaemonProcess(folder, "--config", config, "--console", "127.0.0.1:0") as running:
        yield running


@pytest.fixture(scope="module")
def url(daemon):
    return daemon.client.status().console_url.rstrip("/")


@pytest.fixture
def browser(url):
    with httpx.Client(base_url=url, headers={"Origin": url}, trust_env=False) as client:
        yield client


@pytest.fixture
def sign_in(daemon, browser):
    def swap(role="admin", **headers):
        secret = daemon.client.sign_in_code(role=role).code
        return browser.post("/api/SignIn", json={"secret": secret}, headers=headers)

    return swap


def on_socket(browser, talk, **headers):
    """Run `talk(socket)` on the streams' WebSocket, with the browser's cookie."""
    cookie = "; ".join(map("=".join, browser.cookies.items()))
    headers = {"Origin": browser.headers["Origin"], "Cookie": cookie} | headers

    async def run():
        async with (
            asyncio.timeout(30),
            aiohttp.ClientSession(headers=headers) as session,
            session.ws_connect(str(browser.base_url.join("streams"))) as streams,
        ):
            return await talk(streams)

    return asyncio.run(run())


@pytest.mark.parametrize("token", [None, "", "wrong", '"\\303\\251\\012"'])
@pytest.mark.parametrize("method", ["GetStatus", "CreateSignInCode", "ExportAudit"])
def test_nobody_passes_for_the_local_admin(browser, sign_in, method, token):
    [name] = sign_in().cookies
    browser.cookies.clear()
    headers = {} if token is None else {"Cookie": f"{name}={token}"}
    answer = browser.post(f"/api/{method}", json={}, headers=headers)
    assert (answer.status_code, answer.json()["code"]) == (401, "UNAUTHENTICATED")


def test_the_session_lives_in_a_safe_cookie_until_it_is_ended(browser, sign_in):
    answer = sign_in()
    [(name, token)] = answer.cookies.items()
    assert {"HttpOnly", "SameSite=Strict"} <= set(answer.headers["Set-Cookie"].split("; "))
    assert token not in answer.text
    status = browser.post("/api/GetStatus", json={})
    assert status.json()["cameras"] == []
    assert status.headers["Cache-Control"] == "no-store"

    browser.post("/api/SignOut", json={})
    assert not browser.cookies
    replayed = browser.post("/api/GetStatus", json={}, headers={"Cookie": f"{name}={token}"})
    assert replayed.status_code == 401


def test_behind_a_tls_proxy_the_cookie_is_secure(sign_in):
    answer = sign_in(Host="door.example", Origin="https://door.example")
    assert "Secure" in answer.headers["Set-Cookie"].split("; ")


def test_two_consoles_on_one_host_keep_their_cookies_apart(sign_in):
    hosts = "localhost:8750", "localhost:8751"
    [one], [other] = (sign_in(Host=host, Origin=f"http://{host}").cookies for host in hosts)
    assert one != other


def test_the_daemon_checks_the_role(browser, sign_in):
    sign_in("viewer")
    answer = browser.post("/api/ExportAudit", json={})
    assert (answer.status_code, answer.json()["reason"]) == (403, "REFUSAL_REASON_NOT_ALLOWED")


@pytest.mark.parametrize("origin", [None, "null", "http://other.example", "http://127.0.0.1:1"])
def test_another_page_cannot_use_the_session(browser, sign_in, origin):
    sign_in()
    del browser.headers["Origin"]
    headers = {"Origin": origin} if origin else {}
    for method in ("GetStatus", "SignIn", "SignOut"):
        assert browser.post(f"/api/{method}", json={}, headers=headers).status_code == 403
    assert browser.get("/api/GetStatus").status_code == 405


@pytest.mark.parametrize(
    ("host", "status"),
    [
        ("localhost:8750", 200),
        ("[::1]:8750", 200),
        ("door.example", 200),
        ("other.example", 421),
        ("127.0.0.1.other.example", 421),
        ("door.example.other.example", 421),
    ],
)
def test_only_known_names_are_answered(browser, host, status):
    assert browser.get("/", headers={"Host": host}).status_code == status


def test_failed_sign_ins_are_limited_for_each_address(url, sign_in):
    elsewhere = httpx.HTTPTransport(local_address="127.0.0.2")
    with httpx.Client(base_url=url, headers={"Origin": url}, transport=elsewhere) as guesser:
        guesses = [{"secret": "wrong", "clientAddress": f"place-{n}"} for n in range(11)]
        statuses = [guesser.post("/api/SignIn", json=guess).status_code for guess in guesses]
    assert statuses == [401] * 10 + [429]
    assert sign_in().status_code == 200


@pytest.mark.parametrize(
    ("path", "size", "status"),
    [
        ("/api/AddPhotos", SMALL_BYTES + 1, 401),
        ("/api/AddPhotos", MAX_JSON_BYTES + 1, 413),
        ("/photo", SMALL_BYTES + 1, 401),
        ("/photo", MAX_PHOTO_BYTES + 1, 413),
    ],
)
def test_a_large_body_is_refused_unread(browser, url, path, size, status):
    connection = http.client.HTTPConnection(browser.base_url.host, browser.base_url.port, 30)
    connection.request("POST", path, None, {"Origin": url, "Content-Length": size})
    assert connection.getresponse().status == status
    connection.close()


@pytest.mark.parametrize(
    ("method", "body", "status"),
    [
        ("ListSubjects", b"", 400),
        ("ListSubjects", b"[]", 400),
        ("ListSubjects", b'{"query": "\xff"}', 400),
        ("ListSubjects", b'{"pageSize": "many"}', 400),
        ("ListSubjects", b'{"colour": 1}', 400),
        ("ListSubjects", b'{"states": [{}]}', 400),
        ("CheckPhoto", b'{"photo": {"image": 5}}', 400),
        ("SignIn", b'{"secret": 5}', 400),
        ("WatchEvents", b"{}", 404),
        ("Nothing", b"{}", 404),
    ],
)
def test_a_bad_request_gets_a_sentence(browser, sign_in, method, body, status):
    sign_in()
    answer = browser.post(f"/api/{method}", content=body)
    assert answer.status_code == status
    assert answer.json()["message"]


def test_a_photo_goes_as_it_is_up_to_the_limit(browser, sign_in):
    assert browser.post("/photo", content=photo(1)).status_code == 401
    sign_in()
    undecided = browser.post("/photo", content=pair()).json()
    assert "portrait" not in undecided
    request = json.dumps({"photo": {"box": undecided["faces"][0]["box"]}})
    padded = pair().ljust(64 * 10**6, b"\0")
    assert "portrait" in browser.post("/photo", params={"request": request}, content=padded).json()
    assert browser.post("/photo", content=b"").status_code == 400
    assert browser.post("/photo", params={"request": "["}, content=photo(1)).status_code == 400


def test_the_page_is_served_under_a_strict_policy_and_nothing_else_is(browser):
    policy = browser.get("/").headers["Content-Security-Policy"]
    assert "default-src 'none'" in policy
    assert "unsafe" not in policy
    assert browser.get("/main.js").headers["Content-Type"].startswith("text/javascript")
    for path in ("/server.py", "/lib/..%2F..%2Fserver.py", "/lib/"):
        assert browser.get(path).status_code == 404


def test_the_page_names_only_calls_that_the_api_has(browser, sign_in):
    known = {"SignIn", *sign_in().json()["caller"]["allowedCalls"]}
    source = "".join(path.read_text() for path in PAGE.rglob("*.js"))
    named = set(
        re.findall(r'(?:(?:call|may|follow|download)\(|method: |needs: )"([A-Z][a-z]\w+)"', source)
    )
    assert "ReviewMatch" in named
    assert named <= known


def test_streams_need_a_session_and_the_own_page(browser, sign_in):
    with pytest.raises(aiohttp.WSServerHandshakeError, match="401"):
        on_socket(browser, None)
    sign_in()
    with pytest.raises(aiohttp.WSServerHandshakeError, match="403"):
        on_socket(browser, None, Origin="http://other.example")


def test_many_streams_share_a_socket_and_end_with_the_session(browser, sign_in):
    async def talk(streams):
        for number in range(MAX_STREAMS + 1):
            await streams.send_json({"id": number, "method": "WatchEvents"})
        frames = {}
        while len(frames) <= MAX_STREAMS:
            frame = await streams.receive_json()
            frames[frame["id"]] = frame
        assert frames.pop(MAX_STREAMS)["failure"]["code"] == "RESOURCE_EXHAUSTED"
        assert all("heartbeat" in frame["message"] for frame in frames.values())

        browser.post("/api/SignOut", json={})
        while frames:
            if failure := (frame := await streams.receive_json()).get("failure"):
                assert failure["code"] == "UNAUTHENTICATED"
                del frames[frame["id"]]

    sign_in()
    on_socket(browser, talk)


def test_a_slow_page_gets_no_backlog_of_previews_and_a_closed_stream_stops(
    browser, sign_in, doorway
):
    async def talk(streams):
        preview = {"method": "PreviewCamera", "request": {"name": "door"}}
        await streams.send_json({"id": 1, "latest": True, **preview})
        await streams.send_json({"id": 2, **preview})
        ids = []
        while ids.count(2) < 5:
            ids.append((await streams.receive_json())["id"])
        assert ids.count(1) == 1
        await streams.send_json({"id": 1, "ready": True})
        while (frame := await streams.receive_json())["id"] != 1:
            pass
        assert frame["message"]["width"] == 640

        await streams.send_json({"id": 2})
        await streams.send_json({"id": 3, **preview})
        ids = []
        while ids.count(3) < 4:
            ids.append((await streams.receive_json())["id"])
        assert 2 not in ids[ids.index(3) + 2 :]

    sign_in()
    browser.post("/api/CreateCamera", json={"camera": {"name": "door", "url": doorway.url}})
    try:
        on_socket(browser, talk)
    finally:
        browser.post("/api/DeleteCamera", json={"name": "door"})


def test_half_a_file_does_not_pass_for_a_whole_one(tmp_path):
    class Failing(admin_pb2_grpc.AdminServiceServicer):
        async def ExportAudit(self, request, context):
            yield admin_pb2.ExportAuditResponse(data=b"time,author\n")
            await context.abort(grpc.StatusCode.INTERNAL, "The disk failed.")

    async def download():
        target, daemon = socket_target(tmp_path / "socket"), grpc.aio.server()
        admin_pb2_grpc.add_AdminServiceServicer_to_server(Failing(), daemon)
        daemon.add_insecure_port(target)
        console = ConsoleServer(target, "127.0.0.1", 0, tls=None, allowed_hosts=[])
        await asyncio.gather(daemon.start(), console.start())
        try:
            async with httpx.AsyncClient(headers={"Origin": console.url}, trust_env=False) as page:
                await page.post(f"{console.url}/api/ExportAudit", json={})
        finally:
            await asyncio.gather(console.close(), daemon.stop(None))

    with pytest.raises(httpx.RemoteProtocolError, match="incomplete"):
        asyncio.run(download())


def test_a_taken_port_is_explained(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        target = f"unix:{tmp_path}/socket"
        server = ConsoleServer(target, *taken.getsockname(), tls=None, allowed_hosts=[])
        with pytest.raises(DoorwardError, match=r"already in use.*--console"):
            asyncio.run(server.start())
