"""The short table that `coreflab run` prints when a study is done."""

from collections.abc import Sequence

from coreflab.reports.results import SAMPLE_NOTE, group_runs, labels
from coreflab.reports.tables import Table
from coreflab.tracking import RunRecord

_SCORES = ("conll_f1", "conll_f1_hard", "conll_f1_graph", "entity_conll_f1")


def summary_table(records: Sequence[RunRecord]) -> Table | None:
    """A row for each model among `records`, or `None` if they hold no model."""
    results = group_runs(records)
    if not results:
        return None
    scores = [score for score in _SCORES if any(result.values(score) for result in results)]
    if all(result.params.get("kind") == "entity" for result in results):
        scores = scores[:-1]
    rows = [
        {
            "Model": label,
            "Seeds": str(len(result.runs)),
            **{score: result.cell(score, spread=True) for score in scores},
            "Train s": result.cell("train_seconds", ",.1f"),
        }
        for label, result in zip(labels(results), results, strict=True)
    ]

    def among(name: str) -> str:
        return ", ".join(sorted({result.params.get(name, "-") for result in results}))

    title = f"Corpus {among('corpus')}, protocol {among('protocol')}, profile {among('profile')}"
    notes = [SAMPLE_NOTE] * any(result.params["corpus"] == "sample" for result in results)
    return Table("summary", title, rows, notes)
