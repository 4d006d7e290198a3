"""Take the manual's screenshot of the chain browser: `python docs/screenshot.py docs/browser.png`.

It resolves the plain text of fifteen articles of the bundled sample, as articles.md describes.
The sample has no titles or dates, so invented ones are added. Chromium must be on PATH.
"""

import shutil
import sys
from dataclasses import replace
from pathlib import Path

import pandas as pd
from playwright.sync_api import sync_playwright

from coreflab.corpus import load_corpus
from coreflab.reports.browser import browser_page
from coreflab.resolve import resolve

ARTICLES = """
news-01 2025-03-03 Ferry runs aground on Skerrow Reef
news-02 2025-03-04 Passengers tell of ferry evacuation
news-03 2025-03-05 Inquiry opens into ferry grounding
news-04 2025-03-06 Tugs free stranded ferry
news-05 2025-04-17 Faulty radar blamed for ferry stranding
news-11 2025-09-07 Fire destroys Harnwick mill
news-12 2025-09-08 Alder Mill gutted by fire
news-13 2025-09-10 Man arrested over mill fire
news-14 2025-09-11 Families return after mill blaze
news-15 2025-11-20 Man admits setting mill alight
news-41 2025-10-06 Kestrel Bay bus drivers walk out
news-42 2025-10-07 No buses run as strike begins
news-43 2025-10-08 Talks held on third day of bus strike
news-44 2025-10-10 Bus strike ends in pay deal
news-45 2025-10-14 Fares to rise after bus strike
"""


def spreadsheet() -> pd.DataFrame:
    rows = [line.split(maxsplit=2) for line in ARTICLES.strip().splitlines()]
    table = pd.DataFrame(rows, columns=["id", "date", "title"])
    texts = {document.id: document.text for document in load_corpus("sample").documents}
    return table.assign(text=table["id"].map(texts))


def main(target: Path) -> None:
    if not (chromium := shutil.which("chromium")):
        sys.exit("The screenshot needs Chromium. Install it so that `chromium` is on PATH.")
    resolved = replace(resolve(spreadsheet(), fast=True).corpus, name="sample")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        page = browser.new_page(viewport={"width": 1200, "height": 760})
        page.set_content(browser_page(resolved))
        page.wait_for_selector(".timeline")
        page.screenshot(path=target)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
