"""The chain browser: one HTML page that needs no server and no network."""

from coreflab.reports.browser.page import browser_page, show_browser, write_browser

__all__ = ["browser_page", "show_browser", "write_browser"]
