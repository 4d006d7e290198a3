"""Take the manual's screenshot of the chain browser: `python docs/screenshot.py docs/browser.png`.

It resolves the invented articles of screenshot.csv with the default model, and corrects nothing.
Chromium must be on PATH.
"""

import shutil
import sys
from dataclasses import replace
from pathlib import Path

from playwright.sync_api import sync_playwright

from coreflab.reports.browser import browser_page
from coreflab.resolve import resolve


def main(target: Path) -> None:
    if not (chromium := shutil.which("chromium")):
        sys.exit("The screenshot needs Chromium. Install it so that `chromium` is on PATH.")
    resolved = replace(resolve(Path(__file__).with_suffix(".csv")).corpus, name="news")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        page = browser.new_page(viewport={"width": 1200, "height": 800})
        page.set_content(browser_page(resolved))
        page.wait_for_selector(".timeline")
        page.screenshot(path=target)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
