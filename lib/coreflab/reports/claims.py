"""A paper's claims, each with the evidence on it and the verdict that follows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from coreflab.reports.pages import Part
from coreflab.reports.tables import Table, markdown_text

NOT_TESTED = "not tested"


class NotRun(Exception):
    """A claim needs a result that the store lacks."""


@dataclass(frozen=True)
class Outcome:
    verdict: str
    measured: str


@dataclass(frozen=True)
class Claim:
    """`test` says when it holds. There is an outcome for each setting under which it was tried."""

    statement: str
    test: str
    outcomes: Mapping[str, Outcome]

    def markdown(self) -> str:
        sentences = [f"**{markdown_text(self.statement)}** {markdown_text(self.test)}"]
        for setting, outcome in self.outcomes.items():
            measured = markdown_text(outcome.measured).removesuffix(".")
            sentences.append(f"*{setting}:* **{outcome.verdict}**. {measured}.")
        return "\n".join(sentences)


def findings_parts(
    name: str, title: str, claims: Sequence[Claim], notes: Sequence[str]
) -> list[Part]:
    """The verdicts at a glance, a paragraph for each claim, and the notes."""
    rows = [
        {"Claim": claim.statement} | {setting: o.verdict for setting, o in claim.outcomes.items()}
        for claim in claims
    ]
    listed = "\n".join(f"- {markdown_text(note)}" for note in notes)
    return [Table(name, title, rows), *(claim.markdown() for claim in claims), listed]
