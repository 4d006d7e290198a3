"""The findings page: each paper's claims, beside what was measured."""

from collections.abc import Sequence
from dataclasses import dataclass

from coreflab.reports.pages import Page
from coreflab.reports.tables import Table


class NotRun(Exception):
    """A claim needs a result that the store lacks."""


@dataclass(frozen=True)
class Claim:
    """`holds` is `None` where the runs that would test the claim are missing."""

    statement: str
    test: str
    measured: str
    holds: bool | None


def claims_table(name: str, title: str, claims: Sequence[Claim], notes: Sequence[str]) -> Table:
    verdicts = {True: "holds", False: "does not hold", None: "not tested"}
    rows = [
        {"Claim": c.statement, "Verdict": verdicts[c.holds], "Holds if": c.test, "Ours": c.measured}
        for c in claims
    ]
    return Table(name, title, rows, notes)


def findings_page(tables: Sequence[Table]) -> Page:
    return Page("findings", "Findings: the papers' claims on ECB+", tables)
