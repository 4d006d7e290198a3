"""Table 1 with our scores in it, and the models' costs."""

from coreflab.corpus.documents import METRIC_PREFIXES, PLURALS
from coreflab.reports.cohorts import caveats, cost_cells, costs_table
from coreflab.reports.embedding_paper.published import GROUPS
from coreflab.reports.embedding_paper.rows import Study, label
from coreflab.reports.results import Result
from coreflab.reports.tables import Cell, Table, csv_only

_NOTE = (
    "F1 in percent, mean ± standard deviation over seeds. CoNLL keeps singletons. The leaderboard "
    "has the scores without them, other settings, and the published figures."
)
_BARHOM_NOTE = (
    "Barhom et al. use a role labeller, a parser and pretrained character vectors. We use gold "
    "mention types, and neither a role labeller nor such vectors."
)


def tables(study: Study) -> list[Table]:
    """The paper's 20 rows. A stand-in goes below the row that it does not fill."""
    rows = [_row("Baseline", "lemma", "", study.lemma)]
    placed = [study.lemma]
    for group, models in GROUPS.items():
        for row in study.rows(models):
            if row.stand_ins:
                rows.append(_row(group, row.name, row.model.label, Result()))
            name = f"{row.name}, stand-in" if row.stand_ins else row.name
            rows.append(_row(group, name, row.label, row.result))
            placed.append(row.result)
    rows += [_row("Other", r.model, label(r), r) for r in study.results if r not in placed]

    notes = [_NOTE, *caveats(study.results)]
    if joint := next((r.params for r in study.results if r.model == "joint"), None):
        notes.append(
            f"Topics: {joint.get('topics')}. Entities start from: {joint.get('entity_start')}. "
            f"Roles: {joint.get('roles', 'nearest')}. Heads: {joint.get('heads', 'last_word')}."
        )
    if study.cohort.corpus == "ecbplus":
        notes.append(_BARHOM_NOTE)
    name, title = f"embeddings_{study.name}", f"the embedding ablations, {study.title}"
    ordered = sorted(study.results, key=label)
    sized = [({"Model": label(r), "Scorer size": _scorer_size(r)}, r) for r in ordered]
    return [
        Table(f"{name}_table1", f"Table 1: {title}", rows, notes),
        costs_table(f"{name}_costs", f"Costs of {title}", sized),
    ]


def _scorer_size(result: Result) -> Cell:
    return result.cell("scorer_parameters", ",.0f")


def _row(group: str, model: str, embeddings: str, result: Result) -> dict[str, str]:
    heading = result.heading(model)
    cells = {"Model": heading["Model"], "Embeddings": Cell(embeddings, {"embeddings": embeddings})}
    cells["Seeds"] = heading["Seeds"]
    hidden = {"group": group, "size": _scorer_size(result), **cost_cells(result)}
    for kind, prefix in METRIC_PREFIXES.items():
        cells[f"{PLURALS[kind]} CoNLL"] = result.score(f"{prefix}conll_f1")
        cells[f"{PLURALS[kind]} MUC"] = result.score(f"{prefix}muc_f1")
        hidden[kind] = result.score(f"{prefix}conll_f1_no_singletons")
    return cells | csv_only(hidden)
