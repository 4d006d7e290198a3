"""Rows of a timeline that a person has changed or removed. `overview.edits` shows the result."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import get_args

from coreflab.corpus.documents import Corpus, Edit, EditedRole
from coreflab.corpus.io.dates import is_day_first, is_iso_period, iso_date
from coreflab.corpus.io.problems import Problems, quote
from coreflab.corpus.io.reading import Malformed
from coreflab.errors import CoreflabError, warn
from coreflab.overview.edits import edited_mention
from coreflab.resolve.review.rows import EDITED, Finder, MarkedRow, listed


def edits_of(corpus: Corpus, rows: Sequence[MarkedRow], *, dayfirst: bool | None) -> list[Edit]:
    """What the columns `new_label`, `new_date` and `new_role` ask for."""
    rows = [row for row in rows if any(map(row.value, EDITED))]
    dated = [row for row in rows if row.value("new_date")]
    try:
        dayfirst = is_day_first([row.value("new_date") for row in dated], dayfirst)
    except Malformed as error:
        raise CoreflabError(f"{dated[0].table}, column new_date: {error}") from error
    finder, problems = Finder(corpus.documents), Problems("The edited timeline")
    edits, stale = [], []
    for row in rows:
        try:
            date, role = _date(row.value("new_date"), dayfirst), _role(row.value("new_role"))
            place = finder.trigger(row)
        except Malformed as error:
            problems.error(row.place, str(error))
            continue
        if place:
            edits.append(Edit(place, label=row.value("new_label") or None, date=date, role=role))
        else:
            stale.append(row.place)
    problems.settle()
    if stale:
        warn(
            f"{len(stale):,} row(s) of a timeline are not changed, because no article has their "
            f"sentence, with its trigger at their offsets: {listed(stale)}. Use the articles that "
            "made the file."
        )
    return edits


def _date(cell: str, dayfirst: bool) -> str | None:
    """A spreadsheet saves a day in its own way."""
    if not cell or is_iso_period(cell):
        return cell or None
    if moment := iso_date(cell, dayfirst=dayfirst):
        return moment.partition("T")[0]
    raise Malformed(
        f"the date is {quote(cell)}. Write it as 2019-06-09, 2019-06 or 2019, in a column that is "
        "formatted as text."
    )


def _role(cell: str) -> EditedRole | None:
    roles: tuple[EditedRole, ...] = get_args(EditedRole)
    written = "removed" if cell.lower() == "remove" else cell.lower()
    role = next((role for role in roles if role == written), None)
    if cell and role is None:
        raise Malformed(
            f"the role is {quote(cell)}. Write `news`, `planned`, `background`, `removed` or "
            "nothing."
        )
    return role


def with_edits(corpus: Corpus, edits: Sequence[Edit]) -> Corpus:
    """The corpus with these edits after its own. One that changes nothing keeps its turn."""
    edit_at = {edit.place: edit for document in corpus.documents for edit in document.edits}
    last = max((edit.number for edit in edit_at.values()), default=0)
    latest: dict[object, Edit] = {}
    for edit in edits:
        latest[edit.place] = edit.after(latest.get(edit.place, edit))
    for edit in latest.values():
        earlier = edit_at.get(edit.place)
        combined = edit.after(earlier or edit)
        if earlier is None or replace(combined, number=earlier.number) != earlier:
            last += 1
            edit_at[edit.place] = replace(combined, number=last)
    own = defaultdict(list)
    for place in sorted(edit_at):
        own[place.document].append(edit_at[place])
    documents = (replace(d, edits=tuple(own[d.id])) for d in corpus.documents)
    return replace(corpus, documents=tuple(documents))


def report_idle_edits(corpus: Corpus) -> None:
    """They stay in the collection, since a run with another model may find their events."""
    idle = [
        f"{quote(document.text[edit.place.start : edit.place.end])} in {quote(document.id)}"
        for document in corpus.documents
        for edit in document.edits
        if edited_mention(document, edit) is None
    ]
    if idle:
        warn(
            f"{len(idle):,} edit(s) of a timeline are not applied, because this run has no event "
            f"at their words: {listed(idle)}. Use the model that made them."
        )
