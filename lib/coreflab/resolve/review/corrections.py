"""A person's decisions: how they are read from a marked file, stored and obeyed."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from coreflab.clustering.partition import Partition
from coreflab.corpus.documents import (
    KINDS,
    Corpus,
    Decision,
    Document,
    Kind,
    MentionInContext,
    Place,
)
from coreflab.corpus.io.cells import cell_numbers, one_line, plain, tidy, unguard
from coreflab.corpus.io.problems import Problems, quote
from coreflab.corpus.io.reading import Malformed
from coreflab.corpus.io.sheets import read_tables
from coreflab.corpus.io.sources import SourceFile
from coreflab.errors import CoreflabError, warn

DECISION = "decision"
_SIDE = ("mention", "sentence", "document", "start", "end", "chain")
HEADER = ["score", "kind", "linked", *(f"{c}_{n}" for n in "12" for c in _SIDE), DECISION]
_NEEDED = ("kind", "document_1", "start_1", "end_1", "document_2", "start_2", "end_2", DECISION)
_LISTED = 5  # rows that a warning names
_MARKED = re.compile(r"(.*)\[\[(.*?)\]\](.*)")

Corrections = Mapping[Decision, str]
"""Decisions, each with the words that tell a person where it was made."""


@dataclass(frozen=True)
class SuggestionRow:
    """A row of a suggestions file. `cells` are all its values, so that it can be written again.

    Its `decision`, if it has one, names the documents as the file does.
    """

    place: str
    cells: dict[str, str]
    decision: Decision | None


def read_rows(path: str | Path) -> list[SuggestionRow]:
    """All the rows of a CSV or an xlsx file that `--suggest` wrote and a person has marked."""
    path = Path(path).expanduser()
    if not path.is_file():
        raise CoreflabError(f"There is no file {path}. Give a file that `--suggest` wrote.")
    problems = Problems(str(path))
    tables = read_tables(SourceFile.on_disk(path), _known_columns, problems)
    if not tables or _known_columns(tables[0][0].cells) < len(_NEEDED):
        raise CoreflabError(
            f"{path} lacks some of the columns {', '.join(_NEEDED)}. Give a file that `--suggest` "
            f"wrote, with `same` or `different` in its column `{DECISION}`."
        )
    found = []
    for header, *rows in tables:
        written = [tidy(unguard(cell)) for cell in header.cells]
        names = [name.lower() if name.lower() in HEADER else name for name in written]
        for row in rows:
            cells = dict.fromkeys(names, "") | dict(zip(names, row.cells, strict=False))
            try:
                found.append(SuggestionRow(row.place, cells, _decision(cells)))
            except Malformed as error:
                problems.error(row.place, str(error))
    problems.settle()
    return found


def _known_columns(cells: Sequence[str]) -> int:
    return len({tidy(cell).lower() for cell in cells} & set(_NEEDED))


def _decision(cells: dict[str, str]) -> Decision | None:
    if not (decision := tidy(cells[DECISION]).lower()):
        return None
    if decision not in ("same", "different"):
        raise Malformed(f"the decision is {quote(decision)}. Write `same`, `different` or nothing.")
    kind = next((kind for kind in KINDS if kind == tidy(cells["kind"]).lower()), None)
    if kind is None:
        raise Malformed(f"the kind is {quote(cells['kind'])}. Write `event` or `entity`.")

    def place(side: int) -> Place:
        offsets = [cell_numbers(cells[name], name) for name in (f"start_{side}", f"end_{side}")]
        if any(len(numbers) != 1 for numbers in offsets):
            raise Malformed(f"start_{side} and end_{side} must each hold one number.")
        [start], [end] = offsets
        return Place(tidy(unguard(cells[f"document_{side}"])), start, end, kind)

    return Decision(place(1), place(2), decision == "same")


class Finder:
    """Finds the places that a row means, by its words, whatever a spreadsheet did to its ids."""

    def __init__(self, documents: Sequence[Document]) -> None:
        self._documents = documents
        self._with_id = defaultdict(list)
        for document in documents:
            self._with_id[_as_saved(document.id)].append(document)

    @cached_property
    def _comparable_texts(self) -> dict[str, str]:
        return {document.id: _comparable(document.text) for document in self._documents}

    def decision(self, row: SuggestionRow) -> Decision | None:
        """`None` if the row is unmarked, or if its offsets no longer hold its words."""
        if row.decision is None:
            return None
        left = self._place(row.decision.left, row.cells, 1)
        right = self._place(row.decision.right, row.cells, 2)
        return Decision(left, right, row.decision.is_same) if left and right else None

    def _place(self, written: Place, cells: dict[str, str], side: int) -> Place | None:
        start, end = written.start, written.end
        mention = _comparable(unguard(cells.get(f"mention_{side}", "")))
        sentence = _MARKED.fullmatch(_comparable(unguard(cells.get(f"sentence_{side}", ""))))
        # A spreadsheet may have turned the mention "March 4" into a date, but not its sentence.
        wordings = {mention, sentence[2] if sentence else ""} - {""}

        def has_words(document: Document) -> bool:
            marked = (m for m in document.mentions if (m.start, m.end) == (start, end))
            parts = (MentionInContext(document, m).text for m in marked)  # may have gaps
            return not wordings.isdisjoint(map(_comparable, [document.text[start:end], *parts]))

        whole = "".join(sentence.groups()) if sentence else ""
        named = self._with_id.get(_as_saved(written.document), [])
        named = [document for document in named if not wordings or has_words(document)]
        found = [document for document in named if whole in _comparable(document.text)]
        if not found and whole:
            holders = [d for d in self._documents if whole in self._comparable_texts[d.id]]
            # A row that a person made from another may still have that one's sentence.
            found = list(filter(has_words, holders)) or (named if holders else [])
        found = [d for d in found if tidy(d.id) == written.document] or found
        return replace(written, document=found[0].id) if len(found) == 1 else None


def _comparable(words: str) -> str:
    return plain(tidy(one_line(words))).encode(errors="replace").decode()


def _as_saved(document_id: str) -> str:
    """A spreadsheet turns the id 007 into 7."""
    name = tidy(one_line(document_id))
    return name.lstrip("0") if name.isdecimal() else name


def corrections_of(corpus: Corpus, rows: Sequence[SuggestionRow]) -> Corrections:
    """The corpus's own decisions and those of the rows. A row overrules one on the same pair."""
    finder, marked, stale = Finder(corpus.documents), {}, []
    for row in rows:
        if decision := finder.decision(row):
            marked[decision] = row.place
        elif row.decision:
            stale.append(row.place)
    if stale:
        warn(
            f"{len(stale):,} correction(s) are not applied, because no article has their words at "
            f"their offsets: {_listed(stale)}. Use the articles that made the file."
        )
    texts = {document.id: document.text for document in corpus.documents}
    verdicts = {(decision.pair, decision.is_same) for decision in marked}
    stored = {}
    for decision in corpus.decisions():
        left, right = (texts.get(p.document, "")[p.start : p.end] for p in _sides(decision))
        origin = f"the stored decision on {quote(left)} and {quote(right)}"
        if (decision.pair, not decision.is_same) in verdicts:
            warn(f"A correction reverses {origin}.")
        elif (decision.pair, decision.is_same) not in verdicts:
            stored[decision] = origin
    return stored | marked


def with_decisions(corpus: Corpus, decisions: Iterable[Decision]) -> Corpus:
    """The corpus with exactly these decisions, each once, in the document of its first mention."""
    ids = {document.id for document in corpus.documents}
    own = defaultdict(set)
    for decision in decisions:
        left, right = sorted(_sides(decision), key=lambda p: (p.document not in ids, p))
        own[left.document].add(Decision(left, right, decision.is_same))
    documents = (replace(d, decisions=tuple(sorted(own[d.id]))) for d in corpus.documents)
    return replace(corpus, documents=tuple(documents))


def _sides(decision: Decision) -> tuple[Place, Place]:
    return decision.left, decision.right


def disputed_chains(
    corrections: Corrections, documents: Sequence[Document]
) -> set[tuple[Kind, str]]:
    """The given chains that hold two mentions marked as different, and so must be made anew."""
    if not corrections:
        return set()
    items = (MentionInContext(d, m) for d in documents for m in d.mentions)
    chain_at = {item.place: item.mention.chain for item in items}
    return {
        (decision.left.kind, chain)
        for decision in corrections
        if not decision.is_same
        and (chain := chain_at.get(decision.left)) is not None
        and chain == chain_at.get(decision.right)
    }


def obey(
    corrections: Corrections, mentions: Sequence[MentionInContext], partition: Partition
) -> None:
    """Put into the mentions' partition the decisions that are about them.

    Where decisions contradict each other, `different` wins, since a wrong link does the more harm.
    """
    row_at = {item.place: row for row, item in enumerate(mentions)} if corrections else {}
    found = [decision for decision in corrections if decision.pair <= row_at.keys()]
    for decision in found:
        if not decision.is_same:
            partition.keep_apart(row_at[decision.left], (decision, corrections[decision]))
            partition.keep_apart(row_at[decision.right], (decision, corrections[decision]))
    for decision in found:
        left, right = row_at[decision.left], row_at[decision.right]
        if decision.is_same and not partition.join(left, right):
            warn(
                f"Corrections contradict each other: `same` in {corrections[decision]} would join "
                f"what is `different` in {rivals(partition, left, right)}. The mentions are kept "
                "apart."
            )


def rivals(partition: Partition, left: int, right: int) -> str:
    """Where the decisions were made that keep two mentions apart."""
    return _listed(sorted(origin for _, origin in partition.conflicts(left, right)))


def applied(corrections: Corrections, corpus: Corpus) -> list[Decision]:
    """The decisions on two mentions of one language in a resolved corpus. Others are reported."""
    items = corpus.mentions() if corrections else []
    language_at = {item.place: item.document.language or "en" for item in items}

    def is_applied(decision: Decision) -> bool:
        is_found = decision.pair <= language_at.keys()
        return is_found and language_at[decision.left] == language_at[decision.right]

    if lost := [origin for decision, origin in corrections.items() if not is_applied(decision)]:
        warn(
            f"{len(lost):,} correction(s) are not applied, because they name a mention that this "
            f"run does not have, or two languages: {_listed(lost)}. Use the model that made them."
        )
    return list(filter(is_applied, corrections))


def _listed(places: Sequence[str]) -> str:
    listed = "; ".join(places[:_LISTED])
    return listed if len(places) <= _LISTED else f"{listed}; and more"
