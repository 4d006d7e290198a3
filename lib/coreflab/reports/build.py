"""The whole report: every page that the store's runs allow, and an index."""

from collections.abc import Sequence
from pathlib import Path

from coreflab.atomic import write_text
from coreflab.errors import CoreflabError
from coreflab.reports import embedding_paper, graph_paper, resolver
from coreflab.reports.claims import findings_page
from coreflab.reports.pages import Page
from coreflab.reports.tables import markdown_text
from coreflab.tracking import RunRecord

_PAPERS = (graph_paper, embedding_paper)
"""Each has `pages(records)`, and `findings(records)` for its tables on the findings page."""

_INTRODUCTION = "Written by `coreflab report` from the runs in the store. Edits will be lost."


def report_pages(records: Sequence[RunRecord]) -> list[Page]:
    """Every page, from completed runs alone."""
    pages = [page for paper in _PAPERS for page in paper.pages(records)]
    pages += resolver.pages(records)
    return [findings_page([t for paper in _PAPERS for t in paper.findings(records)]), *pages]


def write_report(pages: Sequence[Page], folder: Path) -> Path:
    """Write the pages into `folder`, and return the path of their index."""
    index = folder / "README.md"
    if index.is_file() and _INTRODUCTION.encode() not in index.read_bytes():
        raise CoreflabError(f"{index} is not a report's, and would be lost. Choose another folder.")
    links = "".join(f"- [{markdown_text(page.title)}]({page.path}.md)\n" for page in pages)
    write_text(index, f"# Results\n\n{_INTRODUCTION}\n\n{links}")
    for page in pages:
        page.write(folder)
    return index
