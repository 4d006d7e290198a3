"""The table, figures and claims of Poumay and Ittoo 2021, from runs of the `unseen` protocol."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from coreflab.reports.claims import findings_parts
from coreflab.reports.cohorts import Cohort, caveats, cohorts
from coreflab.reports.embedding_paper import departures, figures, replication, scores
from coreflab.reports.embedding_paper.differences import INTERVALS_NOTE
from coreflab.reports.embedding_paper.rows import Study, full_width_study, studies
from coreflab.reports.embedding_paper.verdicts import verdicts
from coreflab.reports.evidence import VERDICTS_NOTE, Comparer
from coreflab.reports.pages import Page, Part
from coreflab.reports.tables import Table
from coreflab.tracking import RunRecord

_PAPER = "Poumay and Ittoo 2021"
_NOTES = (
    "Scores are CoNLL F1 in percent, as means over seeds.",
    INTERVALS_NOTE,
    VERDICTS_NOTE,
    "A verdict that rests on stand-ins or on narrow layers need not carry over to the paper's own "
    "models. Each claim's paragraph names its stand-ins.",
)


def _cohorts(records: Sequence[RunRecord]) -> list[Cohort]:
    return cohorts((r for r in records if r.params.get("model") in ("joint", "lemma")), "unseen")


def pages(records: Sequence[RunRecord], comparer: Comparer | None = None) -> Iterator[Page]:
    for cohort in _cohorts(records):
        stem = f"{cohort.folder}/embeddings"
        for study in studies(cohort):
            has_models = any(result.model == "joint" for result in study.results)
            yield Page(
                f"{stem}_{study.name}",
                f"Embedding ablations, {study.title}: {cohort.title}",
                [*scores.tables(study), *(figures.figures(study) if has_models else [])],
            )
        if changes := list(departures.tables(cohort, comparer or Comparer())):
            title = f"The joint model's departures from Barhom et al.: {cohort.title}"
            yield Page(f"{stem}_departures", title, changes)
        if cohort.corpus == "ecbplus" and any(r.model == "joint" for r in cohort.results):
            title = f"Replications and sizes of {_PAPER}: {cohort.title}"
            yield Page(f"{stem}_replication", title, replication.tables(cohort))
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


def findings(records: Sequence[RunRecord], comparer: Comparer | None = None) -> Iterator[Part]:
    """The verdicts for each source of runs and each study on ECB+."""
    comparer = comparer or Comparer()
    on_ecb = [s for c in _cohorts(records) if c.corpus == "ecbplus" for s in studies(c)]
    for study in on_ecb:
        name = f"findings_embeddings_{study.cohort.folder}_{study.name}"
        title = f"{_PAPER}, on {study.cohort.title}, {study.title}"
        yield from _findings(name, title, study, comparer, [*_NOTES, *caveats(study.results)])
    if not on_ecb:
        note = "The store has no runs of this study on ECB+."
        yield from _findings("findings_embeddings", _PAPER, None, comparer, [note])


def _findings(
    name: str, title: str, study: Study | None, comparer: Comparer, notes: Sequence[str]
) -> Iterator[Part]:
    """The usual parts, with what each verdict rests on beside it in the table."""
    judged = verdicts(study, comparer)
    for part in findings_parts(name, title, [verdict.claim for verdict in judged], notes):
        if isinstance(part, Table):
            rows = zip(part.rows, judged, strict=True)
            yield replace(part, rows=[{**row, "Rests on": v.rests_on} for row, v in rows])
        else:
            yield part
