"""The table, figures and claims of Poumay and Ittoo 2021, from runs of the `unseen` protocol."""

from collections import Counter
from collections.abc import Iterator

import pandas as pd

from coreflab.reports import claims
from coreflab.reports.embedding_paper import tables
from coreflab.reports.embedding_paper.figures import costs, figures
from coreflab.reports.embedding_paper.rows import SAME_MODEL, paper_rows, studies
from coreflab.reports.embedding_paper.tables import table1
from coreflab.reports.embedding_paper.verdicts import CLAIMS, Study
from coreflab.reports.pages import Page, Part
from coreflab.reports.queries import Cohort, cohorts, newest
from coreflab.tracking.comparing import Comparer

__all__ = ["figures", "findings", "pages", "table1"]

_PAPER = "The embedding paper (Poumay and Ittoo 2021)"
_NOTES = (
    "Scores are CoNLL F1 in percent, as means over seeds.",
    "A verdict that rests on stand-ins or on narrow layers need not carry over to the paper's own "
    "models. Each claim's paragraph names its stand-ins.",
    "BERT without a star is the paper's own, bert-large-uncased.",
)


def _cohorts(runs: pd.DataFrame) -> Iterator[Cohort]:
    is_wanted = (runs["protocol"] == "unseen") & runs["model"].isin(["joint", "lemma"])
    return cohorts(runs[is_wanted & runs["standard"]])


def _named_studies(cohort: Cohort) -> Iterator[tuple[str, str, pd.DataFrame]]:
    """Each study with its name in files and in titles, which numbers those of one profile."""
    count: Counter[str] = Counter()
    for runs in studies(cohort.runs):
        count[profile := runs["profile"].iloc[-1]] += 1
        title = f"{cohort.title}, {profile} profile"
        if count[profile] == 1:
            yield profile, title, runs
        else:
            yield f"{profile}_{count[profile]}", f"{title}, study {count[profile]}", runs


def pages(runs: pd.DataFrame, comparer: Comparer) -> Iterator[Page]:
    for cohort in _cohorts(runs):
        for name, title, parts in _pages(cohort, comparer):
            yield Page(f"{cohort.folder}/embeddings_{name}", _PAPER, title, parts)


def _pages(cohort: Cohort, comparer: Comparer) -> Iterator[tuple[str, str, list[Part]]]:
    parts: list[Part]
    for name, title, runs in _named_studies(cohort):
        stem = f"embeddings_{name}"
        parts = [table1(runs, f"{stem}_table1"), *figures(runs, stem, cohort.runs)]
        parts.append(tables.study_costs(runs, f"{stem}_costs"))
        yield name, f"Table 1 and Figures 3 to 11: embeddings on {title}", parts

    joint = cohort.runs[cohort.runs["model"] == "joint"]
    is_limited = joint["split"].str.contains("topic_limit")
    whole, parts = newest(joint[~is_limited], *SAME_MODEL, "split", "settings"), []
    for _, runs in reversed(list(whole.groupby(["split", *SAME_MODEL], sort=False))):
        if "" in set(runs["settings"]) and runs["settings"].any():
            name = f"embeddings_changes_{runs['configuration_id'][runs['settings'] == ''].iloc[0]}"
            parts.append(tables.changes(runs, name, comparer))
    if whole["settings"].str.contains("disjoint=True").any():
        parts.append(tables.against_disjoint(whole, comparer))
    if parts:
        yield "departures", f"Departures from Barhom et al. on {cohort.title}", parts

    if "ecbplus" in set(joint["corpus"]):
        parts = [tables.replications(joint), tables.sizes()]
        yield "replication", f"Replications and sizes on {cohort.title}", parts

    if not (few := joint[is_limited & (joint.get("width") == "full")]).empty:
        shared = ["profile", "split", "settings"]
        few = few.merge(few[shared].tail(1))
        parts = [
            f"These runs have only {few['topic_limit'].iloc[0]:.0f} topic(s) each of training, dev "
            "and test, so they say nothing of convergence.",
            *costs(few, "embeddings_full_width", convergence=False),
        ]
        yield "full_width", f"Figures 5 and 6 at full width on {cohort.title}", parts


def findings(runs: pd.DataFrame, comparer: Comparer) -> Iterator[Part]:
    """The verdicts for each source of runs and each study on ECB+."""
    on_ecb = _cohorts(runs[runs["corpus"] == "ecbplus"])
    if not (found := [(cohort, *study) for cohort in on_ecb for study in _named_studies(cohort)]):
        yield f"{_PAPER} is not tested: the store has no runs of its study on ECB+."
    for cohort, name, title, study in found:
        name, title = f"findings_embeddings_{cohort.folder}_{name}", f"{_PAPER} on {title}"
        verdicts = {"Verdict": Study(study, cohort.runs, comparer)}
        notes = [*_NOTES, tables.stand_ins_note(paper_rows(study)), *tables.study_notes(study)]
        yield from claims.findings(name, title, CLAIMS, verdicts, list(filter(None, notes)))
