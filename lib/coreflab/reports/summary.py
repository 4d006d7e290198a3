"""The short table that `coreflab run` prints when a study is done."""

from collections.abc import Sequence

from coreflab.reports.cohorts import SAMPLE_NOTE, SCORES_NOTE
from coreflab.reports.results import SCORES, group_runs, labels
from coreflab.reports.tables import Table
from coreflab.tracking import RunRecord


def summary_table(records: Sequence[RunRecord]) -> Table | None:
    """A row for each configuration among `records`, or `None` if they hold no model."""
    results = group_runs(records)
    if not results:
        return None
    scores = [score for score in SCORES if any(result.values(score) for result in results)]
    if all(result.params.get("kind") == "entity" for result in results):
        scores = scores[:-1]
    rows = [
        result.heading(label)
        | {"Id": result.runs[0].configuration_id}
        | {score: result.score(score) for score in scores}
        | {"Train s": result.cell("train_seconds", ",.1f")}
        for label, result in zip(labels(results), results, strict=True)
    ]

    def among(name: str) -> list[str]:
        return sorted({result.params.get(name, "-") for result in results})

    title = f"Corpus {', '.join(among('corpus'))}, protocol {', '.join(among('protocol'))}"
    notes = [SCORES_NOTE, SAMPLE_NOTE] if "sample" in among("corpus") else [SCORES_NOTE]
    return Table("summary", title, rows, notes)
