import pytest
from playwright.sync_api import expect, sync_playwright

from support.browsing import BROWSER_FLAGS, LAPTOP

expect.set_options(timeout=40_000)


@pytest.fixture(scope="module")
def browser(chromium):
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=BROWSER_FLAGS)


@pytest.fixture
def page(browser, viewer):
    """Fails the test on any console error, and on any request that leaves the viewer's server."""
    page = browser.new_page(viewport=LAPTOP, reduced_motion="reduce")
    page.set_default_timeout(40_000)
    faults, origin = [], viewer.url.partition("/?")[0]
    page.on("console", lambda message: message.type == "error" and faults.append(message.text))
    page.on("pageerror", lambda error: faults.append(error.stack))
    page.on("request", lambda sent: sent.url.startswith(f"{origin}/") or faults.append(sent.url))
    page.visit = lambda fragment="": page.goto(f"{viewer.url}#{fragment}")
    yield page
    struck = page.evaluate("window.struck")
    page.close()
    assert (faults, struck) == ([], None)
