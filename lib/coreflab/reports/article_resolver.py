"""The resolver for whole articles: its scores inside and across them, and what each idea gives."""

import ast
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from statistics import fmean
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from coreflab.corpus.documents import METRIC_PREFIXES, PLURALS
from coreflab.evaluation.reliability import BINS
from coreflab.parameters.resolver import ABLATIONS
from coreflab.reports.notes import SCORES_NOTE, caveats
from coreflab.reports.pages import Page, Part, Plot
from coreflab.reports.queries import ID, best, cohorts, file_name
from coreflab.reports.style import PALETTE, paper_canvas
from coreflab.reports.tables import Column, Row, Table, spread

_FEWEST_IN_BIN = 0.005  # of the mentions; a smaller bin is mostly noise

Rows = Iterator[tuple[str, dict[str, str]]]
"""Each row's name, and the metric under each of its headings."""


@dataclass(frozen=True)
class RunTable:
    """One run logs many scores. `rows` lays some of them out, given the run's params."""

    name: str
    title: str
    heading: str
    rows: Callable[[Row], Rows]
    note: str

    def of(self, models: Mapping[str, pd.DataFrame], notes: Sequence[str] = ()) -> Table:
        """The rows of each model, from its runs."""
        rows = []
        headings: dict[str, str] = {}
        for label, runs in models.items():
            for name, headings in self.rows(runs.iloc[0].to_dict()):
                seeds = runs.reindex(columns=list(headings.values())).set_axis(headings, axis=1)
                numbers = {**seeds.mean(), **seeds.std().add_suffix("_sd")}
                rows.append({"label": label, "row": name, **numbers})
        columns: dict[str, Column | str] = {"Model": "label"} if any(models) else {}
        columns |= {self.heading: "row", **{heading: spread(heading) for heading in headings}}
        name = f"article_resolver_{self.name}"
        return Table(name, self.title, pd.DataFrame(rows), columns, [self.note, *notes])


def _by_kind(metric: str, heading: str = "{}") -> dict[str, str]:
    """A column for events and one for entities. `metric` has {} where the kind's prefix goes."""
    return {heading.format(PLURALS[k]): metric.format(v) for k, v in METRIC_PREFIXES.items()}


def _listed(params: Row, name: str) -> list[Any]:
    """A parameter that is a list, which the store keeps as text."""
    try:
        return list(ast.literal_eval(str(params.get(name))))
    except (SyntaxError, TypeError, ValueError):
        return []


def _across(params: Row) -> Rows:
    yield "mentions given", _by_kind("{}conll_f1")
    yield "names linked across stories", _by_kind("names_{}conll_f1")
    yield "every article twice", _by_kind("doubled_{}conll_f1")
    yield "the lemma rule", _by_kind("lemma_{}conll_f1")


def _inside(params: Row) -> Rows:
    corpora = _listed(params, "whole_texts") + _listed(params, "phrase_texts")
    for number, corpus in enumerate(corpora, start=1):
        metrics = {
            "Mentions given": f"inside_{number}_given_conll_f1",
            "Plain text": f"inside_{number}_plain_conll_f1",
            "Mention F1": f"inside_{number}_mention_f1",
        }
        yield f"{corpus} dev", metrics


def _plain_text(params: Row) -> Rows:
    if str(params.get("plain_text")) != "True":
        return
    for kind, prefix in METRIC_PREFIXES.items():
        for matching, suffix in (("span", ""), ("head", "_heads")):
            metrics = {
                "Detector precision": f"detector_{prefix}precision{suffix}",
                "Detector recall": f"detector_{prefix}recall{suffix}",
                "Detector F1": f"detector_{prefix}f1{suffix}",
                "CoNLL": f"plain_{prefix}conll_f1{suffix}",
                "CoNLL, no singletons": f"plain_{prefix}conll_f1_no_singletons{suffix}",
            }
            yield f"{PLURALS[kind]}, by {matching}", metrics


def _transfer(params: Row) -> Rows:
    for number, corpus in enumerate(_listed(params, "transfer"), start=1):
        lemma = _by_kind(f"transfer_{number}_lemma_{{}}conll_f1", "{}, lemma")
        yield corpus, _by_kind(f"transfer_{number}_{{}}conll_f1") | lemma


def _ablations(params: Row) -> Rows:
    if not (names := _listed(params, "ablations")):
        return
    for name in ["nothing", *names]:
        metrics = _by_kind(f"without_{name}_{{}}conll_f1")
        for corpus in _listed(params, "transfer")[:1]:
            metrics[f"Events, {corpus}"] = f"without_{name}_transfer_1_conll_f1"
        metrics["Inside, given"] = f"without_{name}_inside_1_given_conll_f1"
        metrics["Inside, plain"] = f"without_{name}_inside_1_plain_conll_f1"
        yield ABLATIONS.get(name, name).replace("`", ""), metrics


_TABLES = [
    RunTable(
        "across",
        "Across articles",
        "Setting",
        _across,
        "The resolver finds its own stories, and the lemma rule has the protocol's predicted "
        "topics. The main score leaves out the linking of names across stories, because ECB+ "
        "labels chains topic by topic. With every article twice, one of the two is scored.",
    ),
    RunTable(
        "inside",
        "Entities inside one text",
        "Corpus",
        _inside,
        "Spans must match exactly. These dev sets also served to choose the design, so the scores "
        "are a little optimistic. A corpus that marks only some phrases has no plain-text score.",
    ),
    RunTable(
        "plain_text",
        "From plain text",
        "Mentions",
        _plain_text,
        "The whole text is resolved, with nothing marked, and scored in the annotated sentences. "
        "A mention counts as found if it has the key's exact span, or else if it has its head. The "
        "resolver finds whole phrases, where ECB+ marks entities without their articles and "
        "modifiers, so most of its entities have the wrong span.",
    ),
    RunTable(
        "transfer",
        "The unchanged model on other corpora",
        "Corpus",
        _transfer,
        "Mentions are given. Each system predicts its own stories, and the resolver also links "
        "names across them, as it does by default.",
    ),
    RunTable(
        "ablations",
        "Ablations on dev",
        "Without",
        _ablations,
        "Each row retrains only the network that held the idea, and chooses thresholds again. The "
        "last two columns are on the first corpus of whole texts. With one seed, differences below "
        "about half a point are noise.",
    ),
]


def run_tables(params: Mapping[str, Any], metrics: Mapping[str, float]) -> list[Table]:
    """What the notebook shows of its own run."""
    tables = (table.of({"": pd.DataFrame([{**params, **metrics}])}) for table in _TABLES)
    return [table for table in tables if table.rows]


def reliability_plot(runs: Sequence[Mapping[str, float]]) -> Figure:
    """Correctness against confidence, from the metrics of one run or of several seeds."""
    with paper_canvas(1, 1, size=(4.2, 3.6)) as (figure, ((axes,),)):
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


def pages(runs: pd.DataFrame) -> Iterator[Page]:
    for cohort in cohorts(runs[(runs["model"] == "article_resolver") & runs["standard"]]):
        board = f"../{file_name(cohort.runs['corpus'].iloc[0])}/leaderboard_unseen.md"
        parts: list[Part] = [
            f"[The leaderboard]({board}) has its scores beside the published ones."
        ]
        on_test = cohort.runs[~cohort.runs["split"].str.contains("score_on")]
        for layout in _TABLES:
            shown = cohort.runs if layout.name == "ablations" or on_test.empty else on_test
            models = {
                seeds["label"].iloc[0]: seeds
                for _, seeds in shown.groupby(ID, sort=False)
                if any(layout.rows(seeds.iloc[0].to_dict()))
            }
            if models:
                parts.append(layout.of(models, [SCORES_NOTE, *caveats(pd.concat(models))]))
        if not (chosen := best(on_test, "validation_conll_f1")).empty:
            caption = (
                f"Reliability of {chosen['label'].iloc[0]} on the test topics, with mentions given "
                "and all seeds pooled. A mention is right to the extent that the others in its "
                "chain corefer with it; one that stands alone is right if it corefers with none."
            )
            draw = partial(reliability_plot, [dict(run.dropna()) for _, run in chosen.iterrows()])
            parts.append(Plot("article_resolver_reliability", caption, draw))
        title = f"The resolver on {cohort.title}"
        yield Page(f"{cohort.folder}/article_resolver", "Our models", title, parts)
