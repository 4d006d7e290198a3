"""Table 1 with our scores in it, and the table of runs with other settings."""

from collections.abc import Sequence

from coreflab.corpus.documents import METRIC_PREFIXES, PLURALS
from coreflab.reports.embedding_paper.published import GROUPS
from coreflab.reports.embedding_paper.rows import Study, label, settings
from coreflab.reports.results import Cohort, Result, labels
from coreflab.reports.tables import NO_VALUE, NOT_RUN, Table

_SCORES = {
    f"{PLURALS[kind]}{heading}": prefix + metric
    for kind, prefix in METRIC_PREFIXES.items()
    for heading, metric in (
        (" CoNLL", "conll_f1"),
        (" MUC", "muc_f1"),
        (", no singletons", "conll_f1_no_singletons"),
    )
}
_COSTS = {"Scorer size": "scorer_parameters", "Train CPU s": "train_cpu_seconds"}
_SETUP = {"Topics": "topics", "Entity start": "entity_start"}

_SCORES_NOTE = (
    "F1 in percent, mean ± standard deviation over seeds. CoNLL keeps singletons. Scorer size is "
    "the weights and biases of one scorer's three layers."
)
CPU_NOTE = (
    "The cpu profile has narrower layers than the paper's, and its own initialisation and "
    "schedule; see docs/embedding-paper.md."
)
_PUBLISHED_NOTE = (
    "Published CoNLL F1 on ECB+: the lemma rule 76.5 on events and 67.4 on entities; Barhom et al. "
    "79.5 and 71.2; characters only, 68.43 on events. Compare 71.2 only with entities that start "
    "without gold chains. Barhom et al. use a role labeller, a parser and pretrained character "
    "vectors; we use nearness, gold mention types and none."
)

Line = tuple[dict[str, str], Result | None]
"""A row's leading cells, and its result."""


def table1(study: Study) -> Table:
    """The paper's 20 rows. A stand-in goes below the row that it does not fill."""
    lines: list[Line] = []

    def add(group: str, model: str, embeddings: str, result: Result | None) -> None:
        lines.append(({"Group": group, "Model": model, "Embeddings": embeddings}, result))

    add("Baseline", "lemma", "", study.lemma)
    for group, models in GROUPS.items():
        for row in study.rows(models):
            if row.stands_in:
                add(group, row.name, row.model.label, None)
            add(
                group, f"{row.name}, stand-in" if row.stands_in else row.name, row.label, row.result
            )
    placed = [result for _, result in lines]
    for result in study.results:
        if result not in placed:
            add("Other", result.model, label(result), result)

    notes = [_SCORES_NOTE, *[CPU_NOTE] * (study.profile == "cpu")]
    notes += [_PUBLISHED_NOTE] * (study.cohort.params["corpus"] == "ecbplus")
    title = f"Table 1: the embedding ablations, profile {study.profile}"
    notes += study.cohort.notes(study.results)
    return _table(f"embeddings_{study.profile}_table1", title, lines, notes)


def variations(cohort: Cohort, studies: Sequence[Study]) -> Table | None:
    """The results that no Table 1 holds, under the baseline of each profile."""
    in_studies = [result for study in studies for result in study.results]
    others = [result for result in cohort.results if result not in in_studies]
    if not others:
        return None
    results = [study.lemma for study in studies if study.lemma] + others
    names = [", ".join([label(r), *(f"{k}={v}" for k, v in settings(r).items())]) for r in results]
    lines: list[Line] = [
        ({"Model": full if names.count(name) > 1 else name, "Profile": r.params["profile"]}, r)
        for name, full, r in zip(names, labels(results), results, strict=True)
    ]
    notes = [
        _SCORES_NOTE,
        "Rows with topic_limit or score_on are scored on other mentions than the rest.",
        *cohort.notes(results),
    ]
    return _table("embeddings_variations", "Other settings", lines, notes)


def _table(name: str, title: str, lines: Sequence[Line], notes: Sequence[str]) -> Table:
    shown, data = [], []
    for leading, result in lines:
        cells = leading | dict.fromkeys(_SETUP, "") | {"Seeds": "0"}
        cells |= {column: NOT_RUN if column.endswith("CoNLL") else "" for column in _SCORES}
        numbers: dict[str, object] = {key.lower(): value for key, value in leading.items()}
        numbers["status"] = "run" if result else NOT_RUN
        if result:
            cells |= {column: result.params.get(p, NO_VALUE) for column, p in _SETUP.items()}
            cells["Seeds"] = str(len(result.runs))
            cells |= {column: result.percent(metric) for column, metric in _SCORES.items()}
            cells |= {column: result.cell(metric, ",.0f") for column, metric in _COSTS.items()}
            numbers |= {p: result.params.get(p) for p in (*_SETUP.values(), "split_fingerprint")}
            numbers["seeds"] = len(result.runs)
            for metric in _SCORES.values():
                numbers |= {metric: result.mean(metric), f"{metric}_sd": result.deviation(metric)}
            numbers |= {metric: result.mean(metric) for metric in _COSTS.values()}
        shown.append(cells)
        data.append(numbers)
    return Table(name, title, shown, notes, data)
