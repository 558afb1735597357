"""The SDK's OAuth handlers, with the checks that it omits and without its CORS headers, which allow any origin."""

import re
from functools import partial
from urllib.parse import parse_qsl, urlsplit

from anyio.to_thread import run_sync
from mcp.server.auth.handlers.authorize import AuthorizationHandler
from mcp.server.auth.handlers.register import RegistrationHandler
from mcp.server.auth.handlers.revoke import RevocationHandler
from mcp.server.auth.handlers.token import TokenHandler
from mcp.server.auth.middleware.client_auth import ClientAuthenticator
from mcp.server.auth.provider import construct_redirect_uri
from mcp.server.auth.settings import ClientRegistrationOptions
from starlette.requests import Request
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.routing import Route

from vaultwire.adapters.web.oauth.clients import SCOPE
from vaultwire.adapters.web.oauth.provider import WAITING_PATH, Provider
from vaultwire.adapters.web.plain_page import render_ended_page, render_waiting_page
from vaultwire.adapters.web.site import MCP_PATH, METADATA_PATH, Site, error_response
from vaultwire.engine.access.agents import AgentRegistry


def build_routes(agents: AgentRegistry, site: Site) -> list[Route]:
    provider = Provider(agents, site)
    authenticator = ClientAuthenticator(provider)

    async def authorize(request: Request) -> Response:
        response = await AuthorizationHandler(provider).handle(request)
        location = response.headers.get("location", "")
        if location.startswith("https:"):
            # Anyone can register a web address, so sending errors there unasked would make this an open redirector.
            error = dict(parse_qsl(urlsplit(location).query))
            return error_response(400, error.get("error", "invalid_request"), error.get("error_description", ""))
        return _redirect_to_client(site, request, location) if location.startswith("http:") else response

    async def wait(request: Request) -> Response:
        if (consent := await run_sync(agents.consents.take_decision, request.path_params["ticket"])) is None:
            return render_ended_page()
        if not consent.decided:
            return render_waiting_page(consent)
        return _redirect_to_client(site, request, provider.build_redirect(consent))

    async def token(request: Request) -> Response:
        form = await request.form()
        if not all(site.is_resource(str(resource)) for resource in form.getlist("resource") if resource):
            return error_response(400, "invalid_target", f"The only resource here is {site.resource}.")
        verifier = str(form.get("code_verifier"))
        if form.get("grant_type") == "authorization_code" and not re.fullmatch(r"[\w.~-]{43,128}", verifier, re.ASCII):
            return error_response(400, "invalid_request", "code_verifier must be 43 to 128 of A-Z, a-z, 0-9 and -._~")
        response: Response = await TokenHandler(provider, authenticator).handle(request)
        return response

    return [
        Route(METADATA_PATH, partial(_resource_metadata, site)),
        Route(METADATA_PATH + MCP_PATH, partial(_resource_metadata, site)),
        Route("/.well-known/oauth-authorization-server", partial(_server_metadata, site)),
        Route("/register", RegistrationHandler(provider, ClientRegistrationOptions()).handle, methods=["POST"]),
        Route("/authorize", authorize),
        Route(WAITING_PATH + "/{ticket}", wait),
        Route("/token", token, methods=["POST"]),
        Route("/revoke", RevocationHandler(provider, authenticator).handle, methods=["POST"]),
    ]


def _redirect_to_client(site: Site, request: Request, location: str) -> Response:
    """`iss` tells the client which server is answering (RFC 9207)."""
    return RedirectResponse(construct_redirect_uri(location, iss=site.get_origin(request.headers)), 302)


async def _resource_metadata(site: Site, request: Request) -> Response:
    origin = site.get_origin(request.headers)
    return JSONResponse(
        {
            "resource": origin + MCP_PATH,
            "resource_name": "Vaultwire",
            "authorization_servers": [origin],
            "scopes_supported": [SCOPE],
            "bearer_methods_supported": ["header"],
        }
    )


async def _server_metadata(site: Site, request: Request) -> Response:
    origin = site.get_origin(request.headers)
    return JSONResponse(
        {
            "issuer": origin,
            "authorization_endpoint": f"{origin}/authorize",
            "token_endpoint": f"{origin}/token",
            "registration_endpoint": f"{origin}/register",
            "revocation_endpoint": f"{origin}/revoke",
            "scopes_supported": [SCOPE],
            "response_types_supported": ["code"],
            "grant_types_supported": ["authorization_code", "refresh_token"],
            "code_challenge_methods_supported": ["S256"],
            "token_endpoint_auth_methods_supported": ["none"],
            "revocation_endpoint_auth_methods_supported": ["none"],
            "authorization_response_iss_parameter_supported": True,
        }
    )
