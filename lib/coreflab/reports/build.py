"""The whole report: every page that the store's runs allow, and an index."""

import shutil
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import pandas as pd

from coreflab.atomic import together, write_text
from coreflab.replacing import NOT_OURS, lost_columns, protect
from coreflab.reports import article_resolver, bi_encoder, embedding_paper, graph_paper, leaderboard
from coreflab.reports.pages import Page
from coreflab.reports.tables import markdown_text
from coreflab.tracking import Comparer, Store, scored_runs

_INTRODUCTION = "Written by `coreflab report` from the runs in the store. Edits will be lost."


def report_pages(frame: pd.DataFrame, store: Store | None = None) -> list[Page]:
    """Every page, from rows of `Store().frame()`. With the `store`, tests are paired."""
    runs, comparer = scored_runs(frame), Comparer(store)
    findings = [*graph_paper.findings(runs, comparer), *embedding_paper.findings(runs, comparer)]
    return [
        Page("findings", "Findings", "The papers' claims, tested on ECB+", findings),
        *leaderboard.pages(runs),
        *graph_paper.pages(runs, comparer),
        *embedding_paper.pages(runs, comparer),
        *bi_encoder.pages(runs, comparer),
        *article_resolver.pages(runs),
    ]


def write_report(
    pages: Sequence[Page], folder: Path, *, exports: bool = True, force: bool = False
) -> Path:
    """Write the pages into `folder`, and return the path of their index.

    Only `force` lets them replace files that are no report's, or columns that someone has added.
    """
    index, is_report = folder / "README.md", holds_report(folder, force=force)
    sections: dict[str, str] = {}
    for page in pages:
        sections.setdefault(page.section, f"## {markdown_text(page.section)}\n\n")
        sections[page.section] += f"- [{markdown_text(page.title)}]({page.path}.md)\n"
    # An index without sections is of release 0.2.0 or before, whose tables had other columns.
    is_earlier = is_report and b"\n## " not in index.read_bytes()
    with together() as written:
        write_text(index, "\n".join([f"# Results\n\n{_INTRODUCTION}\n", *sections.values()]))
        for page in pages:
            page.write(folder, exports=exports)
        for file in written:
            if is_earlier and file.path.suffix == ".csv" and file.path.is_file():
                shutil.copy2(file.path, file.path.with_suffix(".earlier.csv"))
            elif not force:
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
