"""The browser that the console is tested in."""

from contextlib import contextmanager

import pytest

# Chromium would otherwise call home, which no test needs.
QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
PATIENCE_MS = 30_000


@contextmanager
def chromium_page(program):
    """A page in Chromium. A script's error, or a breach of the policy, fails the test."""
    playwright = pytest.importorskip("playwright.sync_api")
    chromium, faults = program("chromium"), []

    def note(message):
        if "Content Security Policy" in message.text or "Trusted" in message.text:
            faults.append(message.text)

    playwright.expect.set_options(timeout=PATIENCE_MS)
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=chromium, args=QUIET)
        page = browser.new_page(
            viewport={"width": 1280, "height": 900},
            reduced_motion="reduce",
            ignore_https_errors=True,  # A test's certificate is self-signed.
        )
        page.set_default_timeout(PATIENCE_MS)
        page.on("pageerror", faults.append)
        page.on("console", note)
        yield page
        browser.close()
    assert not faults
