"""The bi-encoder's page for each corpus."""

from collections.abc import Iterator

import pandas as pd

from coreflab.corpus.documents import KINDS, METRIC_PREFIXES, PLURALS
from coreflab.reports import graph_experiments
from coreflab.reports.claims import lead_column, leads, p_column
from coreflab.reports.notes import SCORES_NOTE, TESTS_NOTE, caveats
from coreflab.reports.pages import Page, Part
from coreflab.reports.queries import best, cohorts, split_title, summarise
from coreflab.reports.tables import Column, Table, number, spread
from coreflab.tracking.comparing import Comparer

_RIVALS = ("lemma", "mention_pair", "joint")
_SETTINGS = {
    "as in the protocol": "{}conll_f1",
    "without singletons": "{}conll_f1_no_singletons",
    "at corpus level": "corpus_level_{}conll_f1",
    "at corpus level, without singletons": "corpus_level_{}conll_f1_no_singletons",
}
_KINDS: dict[str, Column | str] = {
    PLURALS[k]: spread(f"{METRIC_PREFIXES[k]}conll_f1") for k in KINDS
}


def scores(runs: pd.DataFrame) -> Table:
    """One configuration in each setting that it logged."""
    rows = []
    for setting, metric in _SETTINGS.items():
        names = {metric.format(prefix): f"{prefix}conll_f1" for prefix in METRIC_PREFIXES.values()}
        seeds = runs.reindex(columns=list(names)).rename(columns=names)
        if seeds.notna().to_numpy().any():
            rows.append({"setting": setting, **seeds.mean(), **seeds.std().add_suffix("_sd")})
    notes = [
        f"{runs['label'].iloc[0]}, over {len(runs)} seed(s). It is the bi-encoder that is best on "
        "dev. At corpus level the same weights compare all mentions of the part, with no topics.",
        SCORES_NOTE,
        *caveats(runs),
    ]
    columns = {"Scored": "setting", **_KINDS}
    return Table("bi_encoder_scores", split_title(runs), pd.DataFrame(rows), columns, notes)


def against(ours: pd.DataFrame, rivals: list[pd.DataFrame], comparer: Comparer) -> Table:
    """Our lead over each rival, with its paired test."""
    metrics = [f"{prefix}conll_f1" for prefix in METRIC_PREFIXES.values()]
    rows = summarise(pd.concat(rivals), metrics).set_index("label")
    rows = rows.loc[[rival["label"].iloc[0] for rival in rivals]].reset_index()
    columns: dict[str, Column | str] = {"Model": "label", "Seeds": number("seeds", ".0f")}
    for kind in KINDS:
        rows = rows.join(leads([(ours, rival) for rival in rivals], kind, comparer))
        columns[PLURALS[kind]] = _KINDS[PLURALS[kind]]
        columns |= {f"Lead, {kind}": lead_column(f"_{kind}"), f"p, {kind}": p_column(f"_{kind}")}
    note = "Each rival is the one of its sort that is best on dev. The lead is the bi-encoder's."
    return Table("bi_encoder_leads", "Against other models", rows, columns, [note, TESTS_NOTE])


def ablations(runs: pd.DataFrame) -> Table:
    costs = ["train_cpu_seconds", "trainable_parameters"]
    rows = summarise(runs, ["conll_f1", "entity_conll_f1", *costs]).sort_values("label")
    columns = {"Model": "label", "Seeds": number("seeds", ".0f"), **_KINDS}
    columns |= {"Train CPU s": number(costs[0], ",.0f"), "Parameters": number(costs[1], ",.0f")}
    note = "Each row chooses its thresholds on the dev topics that it is scored on."
    notes = [note, SCORES_NOTE, *caveats(runs)]
    return Table("bi_encoder_ablations", "Ablations on dev", rows, columns, notes)


def pages(runs: pd.DataFrame, comparer: Comparer) -> Iterator[Page]:
    unseen = runs[runs["protocol"] == "unseen"]
    for cohort in cohorts(unseen[unseen["model"] == "bi_encoder"]):
        parts: list[Part] = []
        ours = best(cohort.runs[cohort.runs["split"] == ""], "validation_conll_f1")
        if not ours.empty:
            parts.append(scores(ours))
            alike = unseen[unseen["split_id"] == ours["split_id"].iloc[0]]
            rivals = [best(alike[alike["model"] == n], "validation_conll_f1") for n in _RIVALS]
            if rivals := [rival for rival in rivals if not rival.empty]:
                parts.append(against(ours, rivals, comparer))
        if not (on_dev := cohort.runs[cohort.runs["split"] == "score_on=dev"]).empty:
            parts.append(ablations(on_dev))
        parts += graph_experiments.parts(cohort.runs)
        title = f"The bi-encoder on {cohort.title}"
        yield Page(f"{cohort.folder}/bi_encoder", "Our models", title, parts)
