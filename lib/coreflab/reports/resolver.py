"""The version 1 resolver's pipelines, and how it does with less or other input."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any

from matplotlib.figure import Figure

from coreflab.corpus import Kind
from coreflab.corpus.documents import PLURALS
from coreflab.reports.cohorts import SCORES_NOTE, caveats, cohorts
from coreflab.reports.pages import Page
from coreflab.reports.resolver_tables import (
    CellText,
    Row,
    RunTable,
    by_kind,
    listed,
    plain_text_rows,
    tables_of_run,
)
from coreflab.reports.results import file_name, labels
from coreflab.reports.style import canvas
from coreflab.reports.tables import Table
from coreflab.tracking import RunRecord

_PIPELINES = ("pairs", "exact_gae", "confident_gae")


def _pipelines(params: Mapping[str, Any], cell: CellText) -> Iterator[Row]:
    for name in _PIPELINES:
        dev = {f"{PLURALS[kind]}, dev": cell(f"{name}_{kind}_dev_score") for kind in PLURALS}
        whole_percent = cell(f"{name}_chosen").partition(".")[0]
        chosen = {"Chosen, % of seeds": whole_percent}
        yield {"Pipeline": name} | dev | by_kind(cell, name + "_{}conll_f1") | chosen


def _known_links(params: Mapping[str, Any], cell: CellText) -> Iterator[Row]:
    for fraction in listed(params, "known_links"):
        share = f"{100 * fraction:g}"
        for system in ("closure", "propagated", "lemma", "resolver"):
            scores = by_kind(cell, f"known_{share}_{system}_{{}}conll_f1")
            yield {"Links known": f"{share}%", "System": system} | scores


def _transfer(params: Mapping[str, Any], cell: CellText) -> Iterator[Row]:
    for number, corpus in enumerate(listed(params, "transfer"), start=1):
        lemma = by_kind(cell, f"transfer_{number}_lemma_{{}}conll_f1", "{}, lemma")
        yield {"Corpus": corpus} | by_kind(cell, f"transfer_{number}_{{}}conll_f1") | lemma


_TABLES = [
    RunTable(
        "pipelines",
        "The three pipelines",
        _pipelines,
        "pairs clusters the pair scores. exact_gae and confident_gae give same-lemma or confident "
        "links to a graph autoencoder, and cluster its embeddings. Dev chooses among them.",
    ),
    RunTable(
        "known_links",
        "With some links known",
        _known_links,
        "Every system gets the same links, drawn by the seed, and the corpus's own topics. All "
        "mentions are scored, and the resolver may merge given chains (--given merge).",
    ),
    RunTable(
        "plain_text",
        "From plain text",
        plain_text_rows,
        "The whole text is resolved, with nothing marked. Mentions are then scored by exact span, "
        "in the sentences that the corpus annotates.",
    ),
    RunTable(
        "transfer",
        "The unchanged model on other corpora",
        _transfer,
        "Mentions are given, and topics predicted for both systems.",
    ),
]


def run_tables(params: Mapping[str, Any], metrics: Mapping[str, float]) -> list[Table]:
    """What the notebook shows of its own run."""
    return tables_of_run(_TABLES, params, metrics)


def threshold_curves(curves: Mapping[str, Mapping[Kind, Mapping[float, float]]]) -> Figure:
    """Each pipeline's dev score at each threshold."""
    kinds = list(next(iter(curves.values())))
    with canvas(1, len(kinds), size=(8, 3), sharey=True, squeeze=False) as (figure, (panels,)):
        for axes, kind in zip(panels, kinds, strict=True):
            for (name, own), line in zip(curves.items(), ("-", "--", ":"), strict=False):
                scores = [100 * score for score in own[kind].values()]
                axes.plot(list(own[kind]), scores, line, label=name)
            axes.set(title=PLURALS[kind], xlabel="Threshold")
        panels[0].set_ylabel("Dev CoNLL F1")
        panels[-1].legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
    return figure


def pages(records: Sequence[RunRecord]) -> Iterator[Page]:
    for cohort in cohorts((r for r in records if r.params.get("model") == "resolver"), "unseen"):
        tables = []
        for table in _TABLES:
            found = [
                {"Model": label} | row
                for label, result in zip(labels(cohort.results), cohort.results, strict=True)
                for row in table.rows(result.params, partial(result.text, spread=True))
            ]
            if found:
                notes = [table.note, SCORES_NOTE, *caveats(cohort.results)]
                tables.append(Table(f"resolver_{table.name}", table.title, found, notes))
        board = f"../{file_name(cohort.corpus)}/leaderboard_unseen.md"
        link = f"Its main scores are on [the leaderboard]({board}), beside the published ones."
        yield Page(
            f"{cohort.folder}/resolver", f"The version 1 resolver: {cohort.title}", [link, *tables]
        )
