"""The rows of a file that a person has marked, and what in a corpus they mean."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from coreflab.corpus.documents import KINDS, Decision, Document, MentionInContext, Place
from coreflab.corpus.io.cells import cell_numbers, one_line, plain, tidy, unguard
from coreflab.corpus.io.problems import Problems, quote
from coreflab.corpus.io.reading import Malformed
from coreflab.corpus.io.sheets import read_tables
from coreflab.corpus.io.sources import SourceFile
from coreflab.errors import CoreflabError

DECISION = "decision"
_SIDE = ("mention", "sentence", "document", "start", "end", "chain")
HEADER = ["score", "kind", "linked", *(f"{c}_{n}" for n in "12" for c in _SIDE), DECISION]
EDITED = ("new_label", "new_date", "new_role")
_OF_A_LINK = ("kind", "document_1", "start_1", "end_1", "document_2", "start_2", "end_2", DECISION)
_OF_AN_EVENT = ("sentence", "trigger", "start", "end")
_LAYOUTS = [_OF_A_LINK, ("article_id", "new_story"), *((*_OF_AN_EVENT, name) for name in EDITED)]
"""A marked table has all the columns of one of these."""
_OF_THE_TABLES = ("story_id", "title", "url")
_LISTED = 5  # rows that a warning names
_MARKED = re.compile(r"(.*)\[\[(.*?)\]\](.*)")


@dataclass(frozen=True)
class MarkedRow:
    """A row of suggestions, articles or events. `cells` are all its values, as they were saved.

    Its `decision`, if it is a link that has one, names the documents as the file does.
    """

    table: str  # the place of its header
    place: str
    cells: dict[str, str]
    decision: Decision | None

    def value(self, column: str) -> str:
        return tidy(unguard(self.cells.get(column, "")))


def read_rows(path: str | Path) -> list[MarkedRow]:
    """All the rows of a CSV or an xlsx file that `resolve` wrote and a person has marked."""
    path = Path(path).expanduser()
    if not path.is_file():
        raise CoreflabError(f"There is no file {path}. Give a file that `--suggest` wrote.")
    problems = Problems(str(path))
    tables = read_tables(SourceFile.on_disk(path), _is_header, problems)
    if not tables or not _is_header(tables[0][0].cells):
        raise CoreflabError(
            f"{path} lacks some of the columns {', '.join(_OF_A_LINK)}. Give a file that "
            f"`--suggest` wrote, with `same` or `different` in its column `{DECISION}`. Or give a "
            "copy of articles.csv with a column `new_story`, or one of events.csv with a column "
            "`new_label`, `new_date` or `new_role`."
        )
    found = []
    for header, *rows in tables:
        names = [_column(cell) for cell in header.cells]
        is_of_links = set(names).issuperset(_OF_A_LINK)
        for row in rows:
            cells = dict.fromkeys(names, "") | dict(zip(names, row.cells, strict=False))
            try:
                decision = _decision(cells) if is_of_links else None
                found.append(MarkedRow(header.place, row.place, cells, decision))
            except Malformed as error:
                problems.error(row.place, str(error))
    problems.settle()
    return found


def _column(cell: str) -> str:
    """One of ours however it was typed, as in "New story". A person's own keeps its spelling."""
    written = tidy(unguard(cell))
    name = written.lower().replace(" ", "_")
    is_ours = any(name in columns for columns in (HEADER, _OF_THE_TABLES, *_LAYOUTS))
    return name if is_ours else written


def _is_header(cells: Sequence[str]) -> bool:
    names = set(map(_column, cells))
    return any(map(names.issuperset, _LAYOUTS))


def _decision(cells: dict[str, str]) -> Decision | None:
    if not (decision := tidy(cells[DECISION]).lower()):
        return None
    if decision not in ("same", "different"):
        raise Malformed(f"the decision is {quote(decision)}. Write `same`, `different` or nothing.")
    kind = next((kind for kind in KINDS if kind == tidy(cells["kind"]).lower()), None)
    if kind is None:
        raise Malformed(f"the kind is {quote(cells['kind'])}. Write `event` or `entity`.")

    def place(side: int) -> Place:
        start, end = _offset(cells, f"start_{side}"), _offset(cells, f"end_{side}")
        return Place(tidy(unguard(cells[f"document_{side}"])), start, end, kind)

    return Decision(place(1), place(2), decision == "same")


def _offset(cells: dict[str, str], column: str) -> int:
    numbers = cell_numbers(cells[column], column)
    if len(numbers) != 1:
        raise Malformed(f"{column} must hold one number.")
    return numbers[0]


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

    def decision(self, row: MarkedRow) -> Decision | None:
        """`None` if the row is unmarked, or if its offsets no longer hold its words."""
        if row.decision is None:
            return None
        left = self._place(row.decision.left, row.cells, 1)
        right = self._place(row.decision.right, row.cells, 2)
        return Decision(left, right, row.decision.is_same) if left and right else None

    def article(self, row: MarkedRow) -> Document | None:
        """The one with the row's id, if that has its title or url. Or the only one that has."""
        written = row.value("article_id")
        named = self._with_id.get(_as_saved(written), [])
        if row.value("title") or row.value("url"):
            named = _described(named, row) or _described(self._documents, row)
        found = [document for document in named if tidy(document.id) == written] or named
        return found[0] if len(found) == 1 else None

    def trigger(self, row: MarkedRow) -> Place | None:
        """Where a row of events has its trigger, if some article has its sentence and offsets."""
        start, end = (_offset(row.cells, column) for column in ("start", "end"))
        sentence, trigger = (_comparable(row.value(column)) for column in ("sentence", "trigger"))

        def has_words(document: Document) -> bool:
            words = _comparable(document.text[start:end])  # a trigger may have gaps
            is_there = trigger and words.split()[:1] == trigger.split()[:1]
            return bool(is_there) and sentence in self._comparable_texts[document.id]

        holders = list(filter(has_words, self._documents))
        found = _described(holders, row) or holders  # several are reprints, and share the event
        return Place(found[0].id, start, end, "event") if found else None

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


def _described(documents: Sequence[Document], row: MarkedRow) -> list[Document]:
    """Those that fit a row's url and title best. An article without a title has its opening."""
    url, title = row.value("url"), _comparable(row.value("title")).removesuffix(" …")

    def fit(document: Document) -> int:
        has_title = title and title in _comparable(document.title or document.text or document.id)
        return bool(has_title) + (url == document.url)

    fits = [fit(document) for document in documents]
    best = max([1, *fits])
    return [document for document, own in zip(documents, fits, strict=True) if own == best]


def _comparable(words: str) -> str:
    return plain(tidy(one_line(words))).encode(errors="replace").decode()


def _as_saved(document_id: str) -> str:
    """A spreadsheet turns the id 007 into 7."""
    name = tidy(one_line(document_id))
    return name.lstrip("0") if name.isdecimal() else name


def listed(places: Sequence[str]) -> str:
    shown = "; ".join(places[:_LISTED])
    return shown if len(places) <= _LISTED else f"{shown}; and more"
