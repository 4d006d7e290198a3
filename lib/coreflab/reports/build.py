"""The whole report: every page that the store's runs allow, and an index."""

from collections.abc import Sequence
from pathlib import Path

from coreflab.atomic import write_text
from coreflab.errors import CoreflabError, warn
from coreflab.reports import article_resolver, embedding_paper, graph_paper, leaderboard, resolver
from coreflab.reports.evidence import Comparer, LoadPredictions
from coreflab.reports.graph_paper import chain_gae
from coreflab.reports.pages import Page
from coreflab.reports.results import SCORES, why_untabled
from coreflab.reports.tables import markdown_text
from coreflab.tracking import RunRecord

_INTRODUCTION = "Written by `coreflab report` from the runs in the store. Edits will be lost."


def report_pages(
    records: Sequence[RunRecord], predictions: LoadPredictions | None = None
) -> list[Page]:
    """Every page, from completed runs alone. A model's run that has no row is named in a warning.

    With `predictions`, such as `Store().predictions`, differences are tested in pairs.
    """
    for record in records:
        is_model = "model" in record.params or any(score in record.metrics for score in SCORES)
        if is_model and not record.is_trial and (cause := why_untabled(record)):
            model = record.params.get("model", "no model")
            warn(f"Run {record.run_id} ({model}) is left out of the report: {cause}.")
    comparer = Comparer(predictions)
    findings = [
        *graph_paper.findings(records, comparer),
        *embedding_paper.findings(records, comparer),
    ]
    return [
        Page("findings", "Findings: the papers' claims on ECB+", findings),
        *leaderboard.pages(records),
        *graph_paper.pages(records),
        *chain_gae.pages(records, comparer),
        *embedding_paper.pages(records, comparer),
        *article_resolver.pages(records),
        *resolver.pages(records),
    ]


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
