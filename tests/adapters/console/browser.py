"""Headless Chromium and Firefox as the system has them, driven by Playwright, with no traffic of their own."""

import shutil
from contextlib import contextmanager, nullcontext


def _find_program(*names):
    return next(filter(None, map(shutil.which, names)), None)


PROGRAMS = {
    "chromium": _find_program("chromium", "chromium-browser", "google-chrome"),
    "firefox": _find_program("firefox-esr", "firefox"),
}
_CHROMIUM_FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
_CHROMIUM_FLAGS += ["--force-prefers-reduced-motion"]
_FIREFOX_PREFERENCES = {
    "network.dns.disabled": True,  # The tests use only 127.0.0.1, so no service of the browser's can be reached.
    "network.proxy.type": 0,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "dom.ipc.processPrelaunch.enabled": False,
    "ui.prefersReducedMotion": 1,
    "layout.frame_rate": 20,  # Painting without a graphics card is most of what a test costs.
}


@contextmanager
def launch_browser(name="chromium", playwright=None):
    """A thread can run only one Playwright, so a second browser needs to be given that of the first."""
    from playwright.sync_api import sync_playwright

    with nullcontext(playwright) if playwright else sync_playwright() as playwright:
        if name == "firefox":  # This channel speaks WebDriver BiDi, and so needs no patched build.
            options = {"channel": "moz-firefox", "firefox_user_prefs": _FIREFOX_PREFERENCES}
        else:
            options = {"args": _CHROMIUM_FLAGS}
        with playwright[name].launch(executable_path=PROGRAMS[name], **options) as browser:
            yield browser
