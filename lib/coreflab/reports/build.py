"""The whole report: every page that the store's runs allow, and an index."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import pandas as pd

from coreflab.atomic import together, write_text
from coreflab.errors import warn
from coreflab.replacing import NOT_OURS, lost_columns, protect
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


def write_report(pages: Sequence[Page], folder: Path, *, force: bool = False) -> Path:
    """Write the pages into `folder`, and return the path of their index.

    Only `force` lets them replace files that are no report's, or columns that someone has added.
    """
    index, is_report = folder / "README.md", holds_report(folder, force=force)
    links = "".join(f"- [{markdown_text(page.title)}]({page.path}.md)\n" for page in pages)
    with together() as written:
        write_text(index, f"# Results\n\n{_INTRODUCTION}\n\n{links}")
        for page in pages:
            page.write(folder)
        if not force:
            for file in written:
                protect(file.path, partial(_loss, new=file.temporary, is_report=is_report))
    return index


def holds_report(folder: Path, *, force: bool) -> bool:
    """Whether an earlier report is there. A folder with some other README is refused."""
    index = folder / "README.md"
    is_report = index.is_file() and _INTRODUCTION.encode() in index.read_bytes()
    if not force:
        protect(index, lambda _: None if is_report else NOT_OURS)
    return is_report


def _loss(path: Path, new: Path, is_report: bool) -> str | None:
    if not is_report:
        return NOT_OURS
    if path.suffix == ".csv":
        return lost_columns(*(list(pd.read_csv(each, nrows=0)) for each in (path, new)))
    return None
