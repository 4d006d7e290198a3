"""Tables that a resolver's notebook shows for one run, and its report page for many."""

import ast
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from coreflab.corpus.documents import METRIC_PREFIXES, PLURALS
from coreflab.reports.tables import NO_VALUE, Table

CellText = Callable[[str], str]
"""Gives the text of a cell for a metric's name, in percent."""

Row = dict[str, str]


@dataclass(frozen=True)
class RunTable:
    """`rows` makes the rows of one configuration, from its parameters and its cells."""

    name: str
    title: str
    rows: Callable[[Mapping[str, Any], CellText], Iterator[Row]]
    note: str


def tables_of_run(
    tables: Sequence[RunTable], params: Mapping[str, Any], metrics: Mapping[str, float]
) -> list[Table]:
    """Those of the tables for which the run has any row."""

    def cell(metric: str) -> str:
        return f"{100 * metrics[metric]:.1f}" if metric in metrics else NO_VALUE

    filled = (Table(t.name, t.title, list(t.rows(params, cell)), [t.note]) for t in tables)
    return [table for table in filled if table.rows]


def by_kind(cell: CellText, metric: str, heading: str = "{}") -> Row:
    """A column for events and one for entities. `metric` has {} where the kind's prefix goes."""
    return {
        heading.format(PLURALS[kind]): cell(metric.format(prefix))
        for kind, prefix in METRIC_PREFIXES.items()
    }


def listed(params: Mapping[str, Any], name: str) -> list[Any]:
    """A parameter that is a list, which the store keeps as text."""
    try:
        return list(ast.literal_eval(str(params.get(name))))
    except (SyntaxError, TypeError, ValueError):
        return []


def plain_text_rows(params: Mapping[str, Any], cell: CellText) -> Iterator[Row]:
    if str(params.get("plain_text")) != "True":
        return
    for kind, prefix in METRIC_PREFIXES.items():
        yield {
            "Mentions": PLURALS[kind],
            "Detector precision": cell(f"detector_{prefix}precision"),
            "Detector recall": cell(f"detector_{prefix}recall"),
            "Detector F1": cell(f"detector_{prefix}f1"),
            "CoNLL": cell(f"plain_{prefix}conll_f1"),
            "CoNLL, no singletons": cell(f"plain_{prefix}conll_f1_no_singletons"),
        }
