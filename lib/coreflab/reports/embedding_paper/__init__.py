"""The table, figures and claims of Poumay and Ittoo 2021, from runs of the `unseen` protocol."""

from collections.abc import Iterator, Sequence

from coreflab.reports.claims import findings_parts
from coreflab.reports.cohorts import Cohort, caveats, cohorts
from coreflab.reports.embedding_paper import figures, scores, verdicts
from coreflab.reports.embedding_paper.rows import full_width_study, studies
from coreflab.reports.pages import Page, Part
from coreflab.tracking import RunRecord


def _cohorts(records: Sequence[RunRecord]) -> list[Cohort]:
    return cohorts((r for r in records if r.params.get("model") in ("joint", "lemma")), "unseen")


def pages(records: Sequence[RunRecord]) -> Iterator[Page]:
    for cohort in _cohorts(records):
        stem = f"{cohort.folder}/embeddings"
        for study in studies(cohort):
            has_models = any(result.model == "joint" for result in study.results)
            yield Page(
                f"{stem}_{study.profile}",
                f"Embedding ablations, profile {study.profile}: {cohort.title}",
                [*scores.tables(study), *(figures.figures(study) if has_models else [])],
            )
        if few := full_width_study(cohort):
            params = few.results[0].params
            setting = (
                f"at full width, on only {params['topic_limit']} topic(s) each of training, dev "
                f"and test, for {params.get('epochs')} epoch(s), so it says nothing of convergence"
            )
            yield Page(
                f"{stem}_full_width",
                f"Time and memory at full width, on a few topics: {cohort.title}",
                figures.costs(few, "embeddings_full_width", setting, convergence=False),
            )


def findings(records: Sequence[RunRecord]) -> Iterator[Part]:
    """The verdicts for each source of runs and each profile on ECB+."""
    title = "Poumay and Ittoo 2021"
    on_ecb = [s for c in _cohorts(records) if c.corpus == "ecbplus" for s in studies(c)]
    for study in on_ecb:
        notes = [
            "Scores are CoNLL F1 in percent, as means over seeds, and of events and entities "
            "together unless stated. A verdict compares means, and is no test of significance.",
            "A claim is not tested if it would rest on a stand-in embedding, or needs full width.",
            *caveats(study.results),
        ]
        yield from findings_parts(
            f"findings_embeddings_{study.cohort.folder}_{study.profile}",
            f"{title}, on {study.cohort.title}, profile {study.profile}",
            verdicts.claims(study),
            notes,
        )
    if not on_ecb:
        note = "The store has no runs of this study on ECB+."
        yield from findings_parts("findings_embeddings", title, verdicts.claims(None), [note])
