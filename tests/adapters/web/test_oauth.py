import base64
import hashlib
import json
import re
from urllib.parse import parse_qsl, urlsplit

import pytest
from mcp.client.auth import OAuthClientProvider
from mcp.shared.auth import AuthorizationCodeResult, OAuthClientMetadata

from tests.adapters.web.serving import http_client, legacy_request, sdk_client, serving
from tests.support import tool
from vaultwire.adapters.web.oauth import grants, provider
from vaultwire.engine.access import consents
from vaultwire.engine.access.secret_screen import find_credential
from vaultwire.schemas.callers import Caller
from vaultwire.schemas.errors import Refusal

REDIRECT = "http://127.0.0.1:7001/back"  # Redirects are read, never followed.
VERIFIER = "v" * 43


def query_of(response):
    return dict(parse_qsl(urlsplit(response.headers["location"]).query))


def code_on(page):
    return re.search(r"agent approve ([A-Z-]+)", page.text)[1]


class Flow:
    """A client and its browser, step by step."""

    def __init__(self, served, http):
        self.served, self.http = served, http

    async def register(self, **changes):
        answer = await self.http.post(
            "/register", json={"client_name": "My App", "redirect_uris": [REDIRECT]} | changes
        )
        self.client_id = answer.json().get("client_id")
        return answer

    async def ask(self, verifier=VERIFIER, **changes):
        challenge = base64.urlsafe_b64encode(hashlib.sha256(verifier.encode()).digest()).decode().rstrip("=")
        asked = {"client_id": self.client_id, "response_type": "code", "redirect_uri": REDIRECT, "state": "s&t"}
        asked |= {"code_challenge": challenge, "code_challenge_method": "S256", "resource": self.served.url}
        return await self.http.get("/authorize", params=asked | changes)

    async def code(self, verifier=VERIFIER, **rights):
        page = (await self.ask(verifier)).headers["location"]
        await self.served.owner("agent_approve", code=code_on(await self.http.get(page)), **rights)
        return query_of(await self.http.get(page))["code"]

    async def exchange(self, code, **changes):
        sent = {"code": code, "code_verifier": VERIFIER, "redirect_uri": REDIRECT} | changes
        return await self._token(grant_type="authorization_code", **sent)

    async def refresh(self, tokens, **changes):
        return await self._token(grant_type="refresh_token", refresh_token=tokens["refresh_token"], **changes)

    async def sign_in(self, **rights):
        return await self.exchange(await self.code(**rights))

    async def works(self, tokens):
        return await self.served.status_with(tokens["access_token"]) == 200

    async def _token(self, **form):
        return (await self.http.post("/token", data={"client_id": self.client_id} | form)).json()


@pytest.fixture
async def flow(served):
    async with http_client(base_url=served.origin) as http:
        flow = Flow(served, http)
        await flow.register()
        yield flow


class Storage:
    tokens = client = None

    async def get_tokens(self):
        return self.tokens

    async def set_tokens(self, tokens):
        self.tokens = tokens

    async def get_client_info(self):
        return self.client

    async def set_client_info(self, client):
        self.client = client


async def test_the_sdks_client_signs_in_to_the_real_daemon(installed):
    vault = installed({"Work/Kiln.md": "Fire slowly.\n", "Diary.md": "Fire!\n"})
    url, back = vault.json("agent", "list")["url"], {}

    async def browse(address):
        async with http_client() as browser:
            page = (await browser.get(address)).next_request.url
            vault.run("agent", "approve", code_on(await browser.get(page)).lower(), "--folder", "work")
            back.update(query_of(await browser.get(page)))

    async def called_back():
        return AuthorizationCodeResult(**back)

    for host, mode in (("127.0.0.1", "auto"), ("localhost", "legacy")):
        address, storage = url.replace("127.0.0.1", host), Storage()
        metadata = OAuthClientMetadata(client_name="Desk", redirect_uris=[REDIRECT])
        auth = OAuthClientProvider(address, metadata, storage, browse, called_back)
        async with sdk_client(address, mode=mode, auth=auth) as client:
            assert [hit["path"] for hit in (await tool(client, "recall", query="fire"))["hits"]] == ["Work/Kiln.md"]
            first, auth.context.token_expiry_time = storage.tokens, 1
            assert (await tool(client, "status"))["notes"] == 1
            assert storage.tokens.refresh_token != first.refresh_token
    assert [agent["name"] for agent in vault.json("agent", "list")["agents"]] == ["desk", "desk-2"]
    vault.run("stop")
    kept = b"".join(path.read_bytes() for path in vault.root.parent.rglob("*") if path.is_file())
    for secret in (back["code"], storage.tokens.access_token, storage.tokens.refresh_token):
        assert secret[-32:].encode() not in kept
    assert b'"error"' not in next(vault.home.glob("state/*/daemon.log")).read_bytes()


async def test_only_loopback_redirects_register(flow):
    for uri in (
        "https://notes.example/back",
        "http://localhost.notes.example/",
        "http://127.0.0.1@notes.example/",
        "http://user@127.0.0.1/",
        "http://127.0.0.1/back#part",
        "javascript:alert(1)",
        "app://back",
    ):
        assert (await flow.register(redirect_uris=[uri])).json()["error"] == "invalid_redirect_uri"
        flow.client_id = base64.urlsafe_b64encode(json.dumps(["x", "Made up", [uri]]).encode()).decode()
        assert (await flow.ask(redirect_uri=uri)).status_code == 400
    mixed = (await flow.register(redirect_uris=["https://notes.example/back", REDIRECT])).json()
    assert mixed["redirect_uris"] == [REDIRECT] and not mixed.get("client_secret")
    for uri in ("https://notes.example/back", "http://127.0.0.1:7001/other"):
        assert (await flow.ask(redirect_uri=uri)).status_code == 400
    assert (await flow.ask(redirect_uri="http://127.0.0.1:7002/back")).headers["location"].startswith("/authorize/")
    for unknown in ("", "é", "https://notes.example/client.json"):
        assert (await flow.ask(client_id=unknown)).status_code == 400


async def test_a_bad_request_goes_back_to_the_client_and_never_to_the_owner(flow):
    for changes, error in (
        ({"resource": "http://127.0.0.1:1/mcp"}, "invalid_target"),
        ({"code_challenge_method": "plain"}, "invalid_request"),
        ({"code_challenge": "short"}, "invalid_request"),
        ({"response_type": "token"}, "unsupported_response_type"),
    ):
        back = query_of(await flow.ask(**changes))
        assert (back["error"], back["state"], back["iss"]) == (error, "s&t", flow.served.origin)
    assert (await flow.served.owner("agent_list")).waiting == []


async def test_the_page_only_waits_and_shows_the_clients_name_as_text(flow):
    await flow.register(client_name="<form>\x1b[2J\u202e")
    address = (await flow.ask()).headers["location"]
    page = await flow.http.get(address)
    assert "&lt;form&gt;[2J<" in page.text and not re.search("<(form|script|a )", page.text)
    assert "frame-ancestors 'none'" in page.headers["content-security-policy"]
    assert (await flow.http.post(address, data={"approve": "yes"})).status_code == 405
    assert (await flow.exchange(code_on(page)))["error"] == "invalid_grant"
    assert (await flow.http.get(address)).status_code == 200

    await flow.served.owner("agent_deny", code=code_on(page))
    assert query_of(await flow.http.get(address))["error"] == "access_denied"
    assert (await flow.http.get(address)).status_code == 404
    with pytest.raises(Refusal, match="No client is waiting"):
        await flow.served.owner("agent_approve", code=code_on(page))
    assert (await flow.served.owner("agent_list")).agents == []


async def test_waiting_requests_are_few_and_expire(flow, monkeypatch):
    monkeypatch.setattr(consents, "MAX_PENDING", 1)
    address = (await flow.ask()).headers["location"]
    assert query_of(await flow.ask())["error"] == "temporarily_unavailable"
    monkeypatch.setattr(consents, "CONSENT_TIMEOUT_SECONDS", -1)
    assert (await flow.http.get(address)).status_code == 404


async def test_a_client_does_not_get_a_revoked_agents_proposals_by_taking_its_name(flow):
    await flow.served.token("my-app")
    assert flow.served.engine.agent("remember", Caller("agent", "my-app"), text="Likes tea.", claim="tea").proposal
    await flow.served.owner("agent_revoke", name="my-app")
    await flow.sign_in()
    assert [agent.name for agent in (await flow.served.owner("agent_list")).agents] == ["my-app-2"]


async def test_only_the_owner_makes_a_client_an_existing_agent(flow):
    token = await flow.served.token("my-app", read_only=True)
    await flow.sign_in()
    with pytest.raises(Refusal, match="has its rights already"):
        await flow.code(name="my-app", folders=["Work"])
    tokens = await flow.sign_in(name="my-app")
    agents = (await flow.served.owner("agent_list")).agents
    assert [(each.name, each.read_only, each.oauth_clients) for each in agents] == [
        ("my-app", True, ["My App"]),
        ("my-app-2", False, ["My App"]),
    ]
    assert await flow.works(tokens) and await flow.served.status_with(token) == 200
    assert all(find_credential(each) for each in (token, tokens["access_token"], tokens["refresh_token"]))


async def test_a_code_is_bound_and_works_once(flow, monkeypatch):
    other = (await Flow(flow.served, flow.http).register()).json()["client_id"]
    for changes, error in (
        ({"code_verifier": "w" * 43}, "invalid_grant"),
        ({"client_id": other}, "invalid_grant"),
        ({"redirect_uri": "http://127.0.0.1:7002/back"}, "invalid_request"),
        ({"resource": "http://127.0.0.1:1/mcp"}, "invalid_target"),
    ):
        assert (await flow.exchange(await flow.code(), **changes))["error"] == error
    assert (await flow.exchange(await flow.code("v"), code_verifier="v"))["error"] == "invalid_request"

    tokens = await flow.exchange(code := await flow.code())
    assert await flow.works(tokens)
    assert (await flow.exchange(code))["error"] == "invalid_grant"
    assert not await flow.works(tokens)

    code = await flow.code(name="gone")
    await flow.served.owner("agent_revoke", name="gone")
    await flow.served.token("gone")
    assert (await flow.exchange(code))["error"] == "invalid_grant"

    monkeypatch.setattr(provider, "CODE_SECONDS", -1)
    assert (await flow.sign_in())["error"] == "invalid_grant"


async def test_refresh_tokens_rotate_and_reusing_one_revokes_the_grant(flow):
    first = await flow.sign_in()
    async with http_client(first["access_token"]) as http:
        session = await flow.served.session(http)
    assert (await flow.refresh(first, resource="http://127.0.0.1:1/mcp"))["error"] == "invalid_target"
    second = await flow.refresh(first)
    assert not await flow.works(first) and await flow.served.status_with(second["refresh_token"]) == 401
    async with http_client(second["access_token"]) as http:
        assert (await http.post(flow.served.url, json=legacy_request("ping"), headers=session)).status_code == 200
    assert (await flow.refresh(first))["error"] == "invalid_grant"
    assert not await flow.works(second) and (await flow.refresh(second))["error"] == "invalid_grant"


async def test_tokens_expire(flow, monkeypatch):
    monkeypatch.setattr(grants, "ACCESS_SECONDS", 0)
    tokens = await flow.sign_in()
    assert not await flow.works(tokens)
    monkeypatch.setattr(grants, "REFRESH_SECONDS", -1)
    assert (await flow.refresh(await flow.refresh(tokens)))["error"] == "invalid_grant"


async def test_a_token_is_good_only_at_the_address_that_it_was_issued_for(engine):
    vault = engine()
    async with serving(vault) as first, serving(vault) as second, http_client(base_url=first.origin) as http:
        flow = Flow(first, http)
        await flow.register()
        tokens = await flow.sign_in()
        assert await flow.works(tokens) and await second.status_with(tokens["access_token"]) == 401


@pytest.mark.parametrize("how", ["access_token", "refresh_token", "agent_revoke", "agent_rotate"])
async def test_revocation_ends_both_tokens(flow, how):
    tokens, others = await flow.sign_in(name="one"), await flow.sign_in()
    if how in tokens:
        assert (await flow.http.post("/revoke", data={"client_id": flow.client_id, "token": tokens[how]})).is_success
    else:
        await flow.served.owner(how, name="one")
    assert not await flow.works(tokens) and (await flow.refresh(tokens))["error"] == "invalid_grant"
    assert await flow.works(others)
