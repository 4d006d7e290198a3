"""The resolver's pipelines, and how it does with less or other input."""

import ast
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any

from matplotlib.figure import Figure

from coreflab.corpus import Kind
from coreflab.corpus.documents import METRIC_PREFIXES, PLURALS
from coreflab.reports.cohorts import SCORES_NOTE, caveats, cohorts
from coreflab.reports.pages import Page
from coreflab.reports.results import file_name, labels
from coreflab.reports.style import canvas
from coreflab.reports.tables import NO_VALUE, Table
from coreflab.tracking import RunRecord

Cell = Callable[[str], str]
"""A metric's value as text, in percent."""
Row = dict[str, str]

_PIPELINES = ("pairs", "exact_gae", "confident_gae")


def _kinds(cell: Cell, metric: str, heading: str = "{}") -> Row:
    """A column for events and one for entities. `metric` has {} where the kind's prefix goes."""
    names = METRIC_PREFIXES.items()
    return {heading.format(PLURALS[kind]): cell(metric.format(prefix)) for kind, prefix in names}


def _listed(params: Mapping[str, Any], name: str) -> list[Any]:
    """A parameter that is a list, which the store keeps as text."""
    try:
        return list(ast.literal_eval(str(params.get(name))))
    except (SyntaxError, TypeError, ValueError):
        return []


def _pipelines(params: Mapping[str, Any], cell: Cell) -> Iterator[Row]:
    for name in _PIPELINES:
        dev = {f"{PLURALS[kind]}, dev": cell(f"{name}_{kind}_dev_score") for kind in PLURALS}
        chosen = {"Chosen, % of seeds": cell(f"{name}_chosen").partition(".")[0]}
        yield {"Pipeline": name} | dev | _kinds(cell, name + "_{}conll_f1") | chosen


def _known_links(params: Mapping[str, Any], cell: Cell) -> Iterator[Row]:
    for fraction in _listed(params, "known_links"):
        share = f"{100 * fraction:g}"
        for system in ("closure", "propagated", "lemma", "resolver"):
            scores = _kinds(cell, f"known_{share}_{system}_{{}}conll_f1")
            yield {"Links known": f"{share}%", "System": system} | scores


def _plain_text(params: Mapping[str, Any], cell: Cell) -> Iterator[Row]:
    if str(params.get("plain_text")) == "True":
        for kind, prefix in METRIC_PREFIXES.items():
            yield {
                "Mentions": PLURALS[kind],
                "Detector precision": cell(f"detector_{prefix}precision"),
                "Detector recall": cell(f"detector_{prefix}recall"),
                "Detector F1": cell(f"detector_{prefix}f1"),
                "CoNLL": cell(f"plain_{prefix}conll_f1"),
                "CoNLL, no singletons": cell(f"plain_{prefix}conll_f1_no_singletons"),
            }


def _transfer(params: Mapping[str, Any], cell: Cell) -> Iterator[Row]:
    for number, corpus in enumerate(_listed(params, "transfer"), start=1):
        lemma = _kinds(cell, f"transfer_{number}_lemma_{{}}conll_f1", "{}, lemma")
        yield {"Corpus": corpus} | _kinds(cell, f"transfer_{number}_{{}}conll_f1") | lemma


_TABLES = {
    "pipelines": (
        "The three pipelines",
        _pipelines,
        "pairs clusters the pair scores. exact_gae and confident_gae give same-lemma or confident "
        "links to a graph autoencoder, and cluster its embeddings. Dev chooses among them.",
    ),
    "known_links": (
        "With some links known",
        _known_links,
        "Every system gets the same links, drawn by the seed, and the corpus's own topics. All "
        "mentions are scored, and the resolver may merge given chains (--given merge).",
    ),
    "plain_text": (
        "From plain text",
        _plain_text,
        "The whole text is resolved, with nothing marked. Mentions are then scored by exact span, "
        "in the sentences that the corpus annotates.",
    ),
    "transfer": (
        "The unchanged model on other corpora",
        _transfer,
        "Mentions are given, and topics predicted for both systems.",
    ),
}


def run_tables(params: Mapping[str, Any], metrics: Mapping[str, float]) -> list[Table]:
    """What the notebook shows of its own run."""

    def cell(metric: str) -> str:
        return f"{100 * metrics[metric]:.1f}" if metric in metrics else NO_VALUE

    tables = (
        Table(name, title, list(rows(params, cell)), [note])
        for name, (title, rows, note) in _TABLES.items()
    )
    return [table for table in tables if table.rows]


def threshold_curves(curves: Mapping[str, Mapping[Kind, Mapping[float, float]]]) -> Figure:
    """Each pipeline's dev score at each threshold."""
    kinds = list(next(iter(curves.values())))
    with canvas(1, len(kinds), size=(8, 3), sharey=True, squeeze=False) as (figure, (panels,)):
        for axes, kind in zip(panels, kinds, strict=True):
            for (name, by_kind), line in zip(curves.items(), ("-", "--", ":"), strict=False):
                scores = [100 * score for score in by_kind[kind].values()]
                axes.plot(list(by_kind[kind]), scores, line, label=name)
            axes.set(title=PLURALS[kind], xlabel="Threshold")
        panels[0].set_ylabel("Dev CoNLL F1")
        panels[-1].legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
    return figure


def pages(records: Sequence[RunRecord]) -> Iterator[Page]:
    for cohort in cohorts((r for r in records if r.params.get("model") == "resolver"), "unseen"):
        tables = []
        for name, (title, rows, note) in _TABLES.items():
            found = [
                {"Model": label} | row
                for label, result in zip(labels(cohort.results), cohort.results, strict=True)
                for row in rows(result.params, partial(result.text, spread=True))
            ]
            if found:
                notes = [note, SCORES_NOTE, *caveats(cohort.results)]
                tables.append(Table(f"resolver_{name}", title, found, notes))
        board = f"../{file_name(cohort.corpus)}/leaderboard_unseen.md"
        link = f"Its main scores are on [the leaderboard]({board}), beside the published ones."
        yield Page(f"{cohort.folder}/resolver", f"The resolver: {cohort.title}", [link, *tables])
