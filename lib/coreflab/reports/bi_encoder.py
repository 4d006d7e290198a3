"""The bi-encoder's page for each corpus."""

from collections.abc import Iterator

import pandas as pd

from coreflab.reports import graph_experiments
from coreflab.reports.pages import Page, Part
from coreflab.reports.queries import cohorts


def pages(runs: pd.DataFrame) -> Iterator[Page]:
    for cohort in cohorts(runs[(runs["model"] == "bi_encoder") & (runs["protocol"] == "unseen")]):
        parts: list[Part] = [*graph_experiments.parts(cohort.runs)]
        title = f"The bi-encoder on {cohort.title}"
        yield Page(f"{cohort.folder}/bi_encoder", "Our models", title, parts)
