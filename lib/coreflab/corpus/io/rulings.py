"""A person's rulings on a document, as the native format lists them under "decisions"."""

from collections.abc import Sequence
from typing import Any, get_args

from coreflab.corpus.documents import Decision, Edit, EditedRole, Move, Place, Ruling
from coreflab.corpus.io.dates import is_iso_period
from coreflab.corpus.io.problems import quote
from coreflab.corpus.io.reading import Malformed
from coreflab.corpus.io.records import Record

_ROLES = (None, *get_args(EditedRole))


def read_rulings(records: Sequence[Any], document_id: str) -> Record:
    """The `decisions`, `move` and `edits` of a `Document`. The resolver checks their offsets."""
    rulings = [_ruling(record, document_id) for record in records]
    moves = [each for each in rulings if isinstance(each, Move)]
    if len(moves) > 1:
        raise Malformed('"decisions" moves the document more than once. Keep one of the moves.')
    return {
        "decisions": tuple(each for each in rulings if isinstance(each, Decision)),
        "move": moves[0] if moves else None,
        "edits": tuple(each for each in rulings if isinstance(each, Edit)),
    }


def _ruling(record: Any, document_id: str) -> Ruling:
    match record:
        case {
            "decision": "same" | "different" as decision,
            "kind": "event" | "entity" as kind,
            "mention": [int(start), int(end)],
            "other_document": str(other_id),
            "other_mention": [int(other_start), int(other_end)],
        }:
            left = Place(document_id, start, end, kind)
            return Decision(left, Place(other_id, other_start, other_end, kind), decision == "same")
        case {"decision": "move", "beside": str(beside)} if _is_text(record.get("story")):
            return Move(document_id, beside, record.get("story"))
        case {"decision": "edit", "mention": [int(start), int(end)], "number": int(number)}:
            label, date, role = (record.get(key) for key in ("label", "date", "role"))
            is_date = date is None or is_iso_period(str(date))
            if _is_text(label) and _is_text(date) and is_date and role in _ROLES:
                return Edit(Place(document_id, start, end, "event"), number, label, date, role)
    raise Malformed(f'{quote(record)} in "decisions" is not as `coreflab resolve` writes them.')


def _is_text(value: object) -> bool:
    return isinstance(value, str | None)


def ruling_record(ruling: Ruling) -> Record:
    match ruling:
        case Decision(left, right, is_same):
            return {
                "decision": "same" if is_same else "different",
                "kind": left.kind,
                "mention": [left.start, left.end],
                "other_document": right.document,
                "other_mention": [right.start, right.end],
            }
        case Move(_, beside, name):
            return {"decision": "move", "beside": beside, "story": name}
        case Edit(place, number, label, date, role):
            changes = {"label": label, "date": date, "role": role}
            where = {"mention": [place.start, place.end], "number": number}
            return {"decision": "edit", **where, **changes}
