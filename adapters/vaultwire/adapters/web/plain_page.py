"""Pages outside the console. They have no form and no script, so they can decide nothing."""

import base64
import hashlib
from html import escape

from starlette.datastructures import Headers
from starlette.responses import HTMLResponse, Response

from vaultwire.engine.access.consents import CONSENT_TIMEOUT_SECONDS, Consent

_REFRESH_SECONDS = 3
_STYLE = (
    ":root{color-scheme:light dark}body{font:1rem/1.6 system-ui,sans-serif;max-width:34rem;margin:15vh auto;"
    "padding:0 1rem}pre{font-size:1.1rem;padding:1rem;border-radius:.5rem;background:#8882;white-space:pre-wrap}"
)
_STYLE_HASH = base64.b64encode(hashlib.sha256(_STYLE.encode()).digest()).decode()
_POLICY = f"default-src 'none'; style-src 'sha256-{_STYLE_HASH}'; form-action 'none'; frame-ancestors 'none'"


def render_waiting_page(consent: Consent) -> Response:
    options = " --folder NAME" if consent.is_remote else ""
    body = (
        f"<p>A client that calls itself <strong><bdi>{escape(consent.client)}</bdi></strong> asks for access to"
        f" your vault. If you started this, run this on the vault's machine:</p>"
        f"<pre>vaultwire agent approve {consent.code}{options}</pre>"
        "<p><code>--read-only</code> and <code>--folder NAME</code> limit what it may do. To deny it, run"
        f" <code>vaultwire agent deny {consent.code}</code>.</p>"
        "<p>You can also decide under Agents in <code>vaultwire console</code>.</p>"
        "<p>Keep this page open: it finishes the sign-in once you have decided."
        f" It waits {CONSENT_TIMEOUT_SECONDS // 60} minutes.</p>"
    )
    return _render_page(200, "Waiting for your approval", body, {"Refresh": str(_REFRESH_SECONDS)})


def render_ended_page() -> Response:
    return _render_page(404, "This request has ended", "<p>Start the sign-in again from your client.</p>", {})


def render_error_page(status: int, reason: str, request_headers: Headers) -> Response:
    """It links to the page that the browser came from, if that is one of ours."""
    previous = request_headers.get("referer", "")
    way_back = "Your browser's Back button returns to where you were."
    if previous.startswith(f"http://{request_headers.get('host')}/"):
        way_back = f'<a href="{escape(previous)}">← Back</a>'
    headers = {"Retry-After": "1"} if status == 429 else {}
    return _render_page(status, "This request was refused", f"<p>{escape(reason)}</p><p>{way_back}</p>", headers)


def _render_page(status: int, title: str, body: str, headers: dict[str, str]) -> Response:
    return HTMLResponse(
        '<!doctype html><html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">'
        f"<title>{title} · Vaultwire</title><style>{_STYLE}</style><main><h1>{title}</h1>{body}</main></html>",
        status,
        {"Content-Security-Policy": _POLICY, **headers},
    )
