"""Headless Chromium, for the tests of the chain browser."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from coreflab.reports.browser import write_browser

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def chromium():
    if not (path := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("needs Chromium: install it so that `chromium` is on PATH")
    with sync_playwright() as playwright:  # it turns off Chromium's background networking itself
        browser = playwright.chromium.launch(
            executable_path=path, args=["--disable-gpu", "--disable-quic"]
        )
        yield browser.new_context()
        browser.close()


@pytest.fixture
def page(chromium):
    """A tab in which any error, dialogue, policy violation or request fails the test."""
    tab, trouble = chromium.new_page(), []
    tab.on("pageerror", trouble.append)
    tab.on("console", trouble.append)
    tab.on("dialog", lambda dialog: (trouble.append(dialog), dialog.dismiss()))
    tab.on("request", lambda request: request.is_navigation_request() or trouble.append(request))
    yield tab
    tab.close()
    assert trouble == []


@pytest.fixture
def browse(page, tmp_path):
    def open_page(response, *, key=None, at=""):
        write_browser(response, tmp_path / "chains.html", key=key)
        page.goto("about:blank")
        page.goto((tmp_path / "chains.html").as_uri() + at)

    return open_page
