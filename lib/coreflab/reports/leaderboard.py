"""One page for each corpus and protocol, with a row for every configuration in the store."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from coreflab.reports import published
from coreflab.reports.cohorts import SCORES_NOTE, VIEWS_NOTE, caveats, cost_cells, costs_table
from coreflab.reports.pages import Page
from coreflab.reports.results import VIEWS, Result, assignments, file_name, labels, tabled_results
from coreflab.reports.tables import NO_VALUE, Cell, Table, csv_only
from coreflab.tracking import RunRecord
from coreflab.tracking.records import run_key

_COLUMNS = {
    "masked": {view.title(): VIEWS[view] for view in ("hard", "random", "graph")},
    "unseen": {"Events": "conll_f1", "Entities": "entity_conll_f1"},
}
"""Each protocol's scores, in the order in which they decide the rank."""

_INTRODUCTION = (
    "Each table is one split, and scores compare only inside a table. A row is one configuration: "
    "the runs that differ in nothing but their seed. Your rows are never averaged with the "
    "reference rows. A rank is no test, and the interval covers the choice of test topics but not "
    "the seeds. To test two rows against each other, give their ids to `coreflab runs compare`. "
    "Each table's CSV file also has the costs, and the intervals of the other scores."
)
_PUBLISHED_NOTE = (
    "The published figures are not measured here, and were read in later papers and summaries. Our "
    "resolver is given the mentions without their types."
)


def pages(records: Sequence[RunRecord]) -> Iterator[Page]:
    for protocol in _COLUMNS:
        by_corpus = defaultdict(list)
        for result in tabled_results(records, protocol):
            by_corpus[file_name(result.params["corpus"])].append(result)
        for folder, results in sorted(by_corpus.items()):
            name, (headline, *others) = f"leaderboard_{protocol}", by_split(results)
            tables = [_scores(name, headline), _costs(f"{name}_costs", headline)]
            for split in others:
                # Runs on a few topics measure costs. Their scores would read like results.
                table = _costs if "topic_limit" in split[0].params else _scores
                tables.append(table(f"{name}_{split_id(split[0])}", split))
            title = f"Leaderboard: {headline[0].params['corpus']}, {protocol} protocol"
            yield Page(f"{folder}/{name}", title, [_INTRODUCTION, *tables])


def split_id(result: Result) -> str:
    """Equal for results that had the same task. The fingerprint stands for `topics`."""
    names = ("corpus", "corpus_fingerprint", "split_fingerprint")
    task = result.split | {name: result.params.get(name, "") for name in names}
    task.pop("topics", None)
    return run_key(task)[:8]


def split_title(result: Result) -> str:
    departures = result.split
    words = [result.params["corpus"]]
    if result.params["protocol"] == "masked":
        fraction = result.fraction
        words.append(f"{100 * fraction:g}% of the links known" if fraction else "an unknown share")
        departures.pop("train_fraction", None)
    else:
        words.append("no link known")
    return ", ".join([*words, *assignments(departures)])


def by_split(results: Sequence[Result]) -> list[list[Result]]:
    """Each split's results, best first. The usual split leads, and of two such the newer one."""

    def scores(result: Result) -> list[float]:
        return [result.mean(metric) or 0 for metric in _COLUMNS[result.params["protocol"]].values()]

    def place(split: list[Result]) -> tuple[object, ...]:
        departures = sorted(item for item in split[0].split.items() if item[0] != "train_fraction")
        is_unknown = "split_fingerprint" not in split[0].params
        newest = max(result.start_time for result in split)
        return is_unknown, len(departures), departures, -split[0].fraction, -newest

    splits = defaultdict(list)
    for result in sorted(results, key=scores, reverse=True):
        splits[split_id(result)].append(result)
    return sorted(splits.values(), key=place)


def _headings(results: list[Result]) -> list[dict[str, str]]:
    return [
        result.heading(label)
        | {"Id": result.runs[0].configuration_id}
        | {"Source": "reference" if result.is_reference else "yours"}
        for label, result in zip(labels(results), results, strict=True)
    ]


def _interval(result: Result, metric: str) -> Cell:
    """The bounds of each run's bootstrap, averaged over the seeds."""
    bounds = [metric.replace("f1", f"f1_{end}") for end in ("low", "high")]
    text = " to ".join(map(result.text, bounds)) if result.values(bounds[0]) else NO_VALUE
    return Cell(text, {name: result.mean(name) for name in bounds})


def _scores(name: str, results: list[Result]) -> Table:
    params = results[0].params
    columns, is_masked = _COLUMNS[params["protocol"]], params["protocol"] == "masked"
    first, *others = columns
    rows = []
    for rank, (heading, result) in enumerate(zip(_headings(results), results, strict=True), 1):
        row = {"Rank": str(rank), **heading, first: result.score(columns[first])}
        row["95% interval"] = _interval(result, columns[first])
        row |= {column: result.score(columns[column]) for column in others}
        if not is_masked:
            metrics = [f"{metric}_no_singletons" for metric in columns.values()]
            numbers = {metric: result.mean(metric) for metric in metrics}
            row["No singletons"] = Cell(" / ".join(map(result.text, metrics)), numbers)
        intervals = {column: _interval(result, columns[column]) for column in others}
        rows.append(row | csv_only(intervals | cost_cells(result)))
    notes = [f"{SCORES_NOTE} {VIEWS_NOTE}" if is_masked else SCORES_NOTE]
    if not is_masked and params["corpus"] == "ecbplus" and not results[0].split:
        for system, scores in published.ECB_PLUS.items():
            cells = {
                column: Cell(f"{score}", {columns[column]: round(score / 100, 4)})
                for column, score in scores.items()
            }
            rows.append({"Model": Cell(system, {"model": system}), "Source": "published", **cells})
        notes.append(_PUBLISHED_NOTE)
    title = f"{split_title(results[0])} (split {params.get('split_fingerprint', 'unknown')[:8]})"
    return Table(name, title, rows, [*notes, *caveats(results)])


def _costs(name: str, results: list[Result]) -> Table:
    headings = (
        {column: cells[column] for column in ("Model", "Id", "Source")}
        for cells in _headings(results)
    )
    rows = list(zip(headings, results, strict=True))
    return costs_table(name, f"Costs on {split_title(results[0])}", rows)
