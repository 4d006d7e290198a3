"""The resolver beside the published systems, and how it does with less or other input."""

import ast
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from matplotlib.figure import Figure

from coreflab.corpus import Kind
from coreflab.corpus.documents import METRIC_PREFIXES, PLURALS
from coreflab.reports.pages import Page
from coreflab.reports.results import Cohort, Result, cohorts, labels
from coreflab.reports.style import canvas
from coreflab.reports.tables import NO_VALUE, Table
from coreflab.tracking import RunRecord

Cell = Callable[[str], str]
"""A metric's value as text, in percent."""
Row = dict[str, str]

_PUBLISHED = {
    "same lemma": ("76.5", "67.4"),
    "Barhom et al. 2019": ("79.5", "71.2"),
    "Cattan et al. 2021": ("81.0", NO_VALUE),
    "Held et al. 2021": ("85.7", "82.0"),
    "Min et al. 2024, with GPT-4": ("86.7", NO_VALUE),
}
_PIPELINES = ("pairs", "exact_gae", "confident_gae")
_SCORED_PART = ("topics", "score_on", "split_seed")
_UNITS = "CoNLL F1 in percent, with singletons; mean ± standard deviation over seeds."


def _kinds(cell: Cell, metric: str, heading: str = "{}") -> Row:
    """A column for events and one for entities. `metric` has {} where the kind's prefix goes."""
    names = METRIC_PREFIXES.items()
    return {heading.format(PLURALS[kind]): cell(metric.format(prefix)) for kind, prefix in names}


def _pipelines(params: Mapping[str, Any], cell: Cell) -> Iterator[Row]:
    for name in _PIPELINES:
        dev = {f"{PLURALS[kind]}, dev": cell(f"{name}_{kind}_dev_score") for kind in PLURALS}
        chosen = {"Chosen, % of seeds": cell(f"{name}_chosen").partition(".")[0]}
        yield {"Pipeline": name} | dev | _kinds(cell, name + "_{}conll_f1") | chosen


def _known_links(params: Mapping[str, Any], cell: Cell) -> Iterator[Row]:
    for fraction in ast.literal_eval(str(params["known_links"])):
        share = f"{100 * fraction:g}"
        for system in ("closure", "propagated", "lemma", "resolver"):
            scores = _kinds(cell, f"known_{share}_{system}_{{}}conll_f1")
            yield {"Links known": f"{share}%", "System": system} | scores


def _plain_text(params: Mapping[str, Any], cell: Cell) -> Iterator[Row]:
    if str(params["plain_text"]) == "True":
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
    for number, corpus in enumerate(ast.literal_eval(str(params["transfer"])), start=1):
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
        tables = [_beside_published(cohort)]
        for name, (title, rows, note) in _TABLES.items():
            found = [
                {"Model": label} | row
                for label, result in zip(_labels(cohort), cohort.results, strict=True)
                for row in rows(result.params, result.percent)
            ]
            if found:
                tables.append(Table(f"resolver_{name}", title, found, [note, _UNITS]))
        yield Page(f"{cohort.folder}/resolver", f"The resolver: {cohort.title}", tables)


def _labels(cohort: Cohort) -> list[str]:
    """Without `transfer`, which changes what is scored and not the model."""
    return [re.sub(r", transfer=\[.*?\]", "", label) for label in labels(cohort.results)]


def _beside_published(cohort: Cohort) -> Table:
    rows, baselines = [], []
    for label, result in zip(_labels(cohort), cohort.results, strict=True):
        cell = result.percent
        rows.append(
            {"System": label, "Source": f"{len(result.runs)} seed(s)"}
            | _kinds(cell, "{}conll_f1")
            | _kinds(cell, "{}conll_f1_no_singletons", "{}, no singletons")
            | {"Train CPU s": result.cell("train_cpu_seconds", ",.0f")}
            | {"Features CPU s, at most": f"{max(result.values('features_cpu_seconds')):,.0f}"}
        )
        setting = [f"{k}={v}" for k, v in result.settings.items() if k in _SCORED_PART]
        lemma = {"System": ", ".join(["lemma", *setting]), "Source": "the same runs"}
        lemma |= _kinds(Result(result.runs[:1]).percent, "lemma_{}conll_f1")
        baselines += [lemma] * (lemma not in baselines)
    rows += baselines
    notes = [
        _UNITS,
        "Mentions are given, without their types. Later seeds find the features cached.",
    ]
    if cohort.params["corpus"] == "ecbplus":
        for system, scores in _PUBLISHED.items():
            columns = dict(zip((PLURALS["event"], PLURALS["entity"]), scores, strict=True))
            rows.append({"System": system, "Source": "published"} | columns)
        notes.append(
            "The published figures are for the test topics, and were read in later papers and "
            "summaries, not in the originals."
        )
    notes += cohort.notes(cohort.results)
    return Table("resolver", "New topics, with no link known", rows, notes)
