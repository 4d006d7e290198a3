"""The resolver for whole articles: its scores inside and across them, and what each idea gives."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from statistics import fmean
from typing import Any

from matplotlib.figure import Figure

from coreflab.corpus.documents import METRIC_PREFIXES, PLURALS
from coreflab.evaluation.reliability import BINS
from coreflab.parameters.resolver import ABLATIONS
from coreflab.reports.cohorts import SCORES_NOTE, caveats, cohorts
from coreflab.reports.pages import Page, Plot
from coreflab.reports.resolver_tables import (
    CellText,
    Row,
    RunTable,
    by_kind,
    listed,
    plain_text_rows,
    tables_of_run,
)
from coreflab.reports.results import Result, file_name
from coreflab.reports.style import PALETTE, canvas
from coreflab.reports.tables import NO_VALUE, Table
from coreflab.tracking import RunRecord

_FEWEST_IN_BIN = 0.005  # of the mentions; a smaller bin is mostly noise
_STORED_NOTE = (
    'A row "as stored" scores a weights file with the thresholds that it holds, and trains '
    "nothing. The other rows are runs of training, as each scored its own model at the time."
)


def _across(params: Mapping[str, Any], cell: CellText) -> Iterator[Row]:
    yield {"Setting": "mentions given"} | by_kind(cell, "{}conll_f1")
    yield {"Setting": "names linked across stories"} | by_kind(cell, "names_{}conll_f1")
    yield {"Setting": "every article twice"} | by_kind(cell, "doubled_{}conll_f1")
    yield {"Setting": "the lemma rule"} | by_kind(cell, "lemma_{}conll_f1")


def _inside(params: Mapping[str, Any], cell: CellText) -> Iterator[Row]:
    corpora = listed(params, "whole_texts") + listed(params, "phrase_texts")
    for number, corpus in enumerate(corpora, start=1):
        yield {
            "Corpus": f"{corpus} dev",
            "Mentions given": cell(f"inside_{number}_given_conll_f1"),
            "Plain text": cell(f"inside_{number}_plain_conll_f1"),
            "Mention F1": cell(f"inside_{number}_mention_f1"),
        }


def _transfer(params: Mapping[str, Any], cell: CellText) -> Iterator[Row]:
    for number, corpus in enumerate(listed(params, "transfer"), start=1):
        lemma = by_kind(cell, f"transfer_{number}_lemma_{{}}conll_f1", "{}, lemma")
        yield {"Corpus": corpus} | by_kind(cell, f"transfer_{number}_{{}}conll_f1") | lemma


def _ablations(params: Mapping[str, Any], cell: CellText) -> Iterator[Row]:
    if not (names := listed(params, "ablations")):
        return
    for name in ["nothing", *names]:
        prefix = f"without_{name}_"
        yield {
            "Without": ABLATIONS.get(name, name).replace("`", ""),
            **by_kind(cell, prefix + "{}conll_f1"),
            "Inside, given": cell(f"{prefix}inside_1_given_conll_f1"),
            "Inside, plain": cell(f"{prefix}inside_1_plain_conll_f1"),
        }


_TABLES = [
    RunTable(
        "across",
        "Across articles",
        _across,
        "The resolver finds its own stories, and the lemma rule has the protocol's predicted "
        "topics. The main score leaves out the linking of names across stories, because ECB+ "
        "labels chains topic by topic. With every article twice, one of the two is scored.",
    ),
    RunTable(
        "inside",
        "Entities inside one text",
        _inside,
        "Spans must match exactly. These dev sets also served to choose the design, so the scores "
        "are a little optimistic. A corpus that marks only some phrases has no plain-text score.",
    ),
    RunTable(
        "plain_text",
        "From plain text",
        plain_text_rows,
        "The whole text is resolved, with nothing marked, and scored by exact span in the "
        "annotated sentences. The resolver finds whole phrases, where ECB+ marks entities without "
        "their articles and modifiers, so most of its entities count as wrong here.",
    ),
    RunTable(
        "transfer",
        "The unchanged model on other corpora",
        _transfer,
        "Mentions are given. Each system predicts its own stories, and the resolver also links "
        "names across them, as it does by default.",
    ),
    RunTable(
        "ablations",
        "Ablations on dev",
        _ablations,
        "Each row retrains only the network that held the idea, and chooses thresholds again. The "
        "last two columns are on the first corpus of whole texts. With one seed, differences below "
        "about half a point are noise.",
    ),
]


def run_tables(params: Mapping[str, Any], metrics: Mapping[str, float]) -> list[Table]:
    """What the notebook shows of its own run."""
    return tables_of_run(_TABLES, params, metrics)


def reliability_plot(runs: Sequence[Mapping[str, float]]) -> Figure:
    """Correctness against confidence, from the metrics of one run or of several seeds."""
    with canvas(1, 1, size=(5, 4.2)) as (figure, axes):
        axes.plot([0, 1], [0, 1], ":", color="grey", label="Perfect calibration")
        for (kind, prefix), colour, marker in zip(
            METRIC_PREFIXES.items(), PALETTE, "os", strict=False
        ):
            points = [_pooled_bin(runs, f"{prefix}bin_{number}_") for number in range(BINS)]
            if shown := [point for point in points if point]:
                error = fmean(run[f"{prefix}calibration_error"] for run in runs)
                label = f"{PLURALS[kind]} (mean error {error:.3f})"
                axes.plot(*zip(*shown, strict=True), marker=marker, color=colour, label=label)
        axes.set(xlabel="Confidence", ylabel="Share that is right", xlim=(0, 1), ylim=(0, 1))
        axes.legend(frameon=False, loc="upper left")
    return figure


def _pooled_bin(runs: Sequence[Mapping[str, float]], prefix: str) -> tuple[float, float] | None:
    """A bin's mean confidence and correctness."""
    having = [run for run in runs if f"{prefix}share" in run]
    shares = [run[f"{prefix}share"] for run in having]
    if sum(shares) < _FEWEST_IN_BIN * len(runs):
        return None
    confidence = fmean([run[f"{prefix}confidence"] for run in having], shares)
    return confidence, fmean([run[f"{prefix}correct"] for run in having], shares)


def _label(result: Result) -> str:
    """The encoder and the language tell the shipped models apart."""
    if weights := result.params.get("weights"):
        return f"{weights}.safetensors, as stored"
    language = result.params.get("resolver_language") or result.params.get("language")
    return f"{result.params.get('encoder', '').rpartition('/')[2]}, {language}"


def pages(records: Sequence[RunRecord]) -> Iterator[Page]:
    own = (record for record in records if record.params.get("model") == "article_resolver")
    for cohort in cohorts(own, "unseen"):
        on_test = [r for r in cohort.results if r.params.get("score_on") == "test"]
        board = f"../{file_name(cohort.corpus)}/leaderboard_unseen.md"
        parts: list[Table | Plot | str] = [
            f"[The leaderboard]({board}) has its main scores beside the published ones, and each "
            "model's settings."
        ]
        if any("weights" in result.params for result in cohort.results):
            parts.append(_STORED_NOTE)
        for table in _TABLES:
            results = cohort.results if table.name == "ablations" else on_test or cohort.results
            results = [r for r in results if any(table.rows(r.params, lambda _: NO_VALUE))]
            is_distinct = len(set(map(_label, results))) == len(results)
            rows = [
                {"Model": _label(result) if is_distinct else result.label} | row
                for result in results
                for row in table.rows(result.params, partial(result.text, spread=True))
            ]
            if rows:
                notes = [table.note, SCORES_NOTE, *caveats(results)]
                parts.append(Table(f"article_resolver_{table.name}", table.title, rows, notes))
        if on_test:
            best = max(on_test, key=lambda result: result.mean("validation_conll_f1") or 0)
            caption = (
                f"Reliability of {_label(best)} on the test topics, with mentions given and all "
                "seeds pooled. A mention is right to the extent that the others in its chain "
                "corefer with it; one that stands alone is right if it corefers with none."
            )
            figure = reliability_plot([run.metrics for run in best.runs])
            parts.append(Plot("article_resolver_reliability", caption, figure))
        yield Page(f"{cohort.folder}/article_resolver", f"The resolver: {cohort.title}", parts)
