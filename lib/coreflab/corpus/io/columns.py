"""Which columns of a table of articles hold the text, the title, the date, the url and the id."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from coreflab.corpus.io.problems import quote
from coreflab.corpus.io.reading import Malformed
from coreflab.corpus.io.records import Record

_USUAL_NAMES = {
    "text": "text content body article maintext main_content full_text full_content plain_text "
    "raw_text article_text article_body article_content body_text news_text story_text tekst",
    "summary": "story news description short_description summary abstract snippet",
    "title": "title headline headlines article_title news_title web_title heading titel",
    "date": "date_publish date_published published_at published published_date publish_date "
    "publication_date pub_date web_publication_date published_on publish_time published_time "
    "article_date date datetime datum timestamp created_at created time",
    "url": "url link article_url article_link web_url canonical_url permalink source_url",
    "id": "id article_id doc_id document_id news_id uuid",
}
"""The likeliest name comes first. A summary stands in for the text where a table has none."""

FIELDS = ("text", "title", "date", "url", "id")
_BLANKS = frozenset({"", "NA", "N/A", "#N/A", "NaN", "nan", "NaT", "None", "null", "NULL"})
_NOT_IN_A_KEY = re.compile(r"\.[0-9]+$|[\W_]")  # `text.1` is a second column named `text`


def _key(name: str) -> str:
    """One spelling for `Published At`, `published_at` and `publishedAt`."""
    return _NOT_IN_A_KEY.sub("", name[:100].lower())


_USUAL_KEYS = {role: list(map(_key, names.split())) for role, names in _USUAL_NAMES.items()}
_ROLES = {key: role for role, keys in _USUAL_KEYS.items() for key in keys}


def roles(names: Iterable[str]) -> set[str]:
    """What columns of these names usually hold: some of `FIELDS`, or a "summary"."""
    return {_ROLES[key] for key in map(_key, names) if key in _ROLES}


def same_name(first: str, second: str) -> bool:
    return first == second or _key(first) == _key(second) != ""


def distinct_names(header: Iterable[str]) -> list[str]:
    """A repeated name gets a number, as pandas gives it: `text`, `text.1`."""
    names, uses = [], Counter[str]()
    for name in map(str.strip, header):
        names.append(f"{name}.{uses[name]}" if uses[name] else name)
        uses[name] += 1
    return names


def option(role: str) -> str:
    """How a user names a column, for a message."""
    return f"--{role}-column NAME (in Python, columns={{{role!r}: NAME}})"


def _is_blank(value: Any) -> bool:
    """Whether a cell is empty, or says so in the manner of R, pandas, Excel or SQL."""
    return value.strip() in _BLANKS if isinstance(value, str) else value in (None, [], {})


@dataclass
class Columns:
    """The columns of each of `FIELDS`. In a row, the first of them that has a value counts."""

    names: dict[str, list[str]] = field(default_factory=dict)
    text_is_summary: bool = False

    def source(self, role: str, record: Record) -> str | None:
        """The column that gives this record its text, title or other field."""
        names = self.names.get(role, [])
        return next((name for name in names if _can_be(role, record.get(name))), None)


def _can_be(role: str, value: Any) -> bool:
    if role == "text" and isinstance(value, list):  # of paragraphs
        return bool(value) and all(isinstance(item, str) for item in value)
    if role == "date" and str(value).strip().lower() in ("true", "false", "yes", "no"):
        return False  # a column named `published` may only say whether it is
    return not _is_blank(value) and not isinstance(value, list | dict | bool)


def find_columns(
    records: Sequence[Record], named: Mapping[str, str], fields: Iterable[str] = FIELDS
) -> Columns:
    """The columns that the user has `named`, and for the other `fields` those of a usual name."""
    names = list(dict.fromkeys(name for record in records for name in record))
    columns = Columns({role: [_named(role, name, names)] for role, name in named.items()})
    taken = {name for chosen in columns.names.values() for name in chosen}

    def usual(role: str) -> list[str]:
        free = [name for name in names if name not in taken and _ROLES.get(_key(name)) == role]
        return sorted(free, key=lambda name: _USUAL_KEYS[role].index(_key(name)))

    for role in set(fields) - named.keys():
        columns.names[role] = usual(role)
    if "text" in fields and "text" not in named:
        candidates = usual("text") or usual("summary")
        if not candidates:
            raise Malformed(
                f"none of the columns {_listed(names)} has a usual name for an article's text. "
                f"Name the right one with {option('text')}."
            )
        columns.names["text"] = _without_rivals(candidates, records)
        columns.text_is_summary = not usual("text")
    return columns


def _named(role: str, wanted: str, names: list[str]) -> str:
    matches = [name for name in names if same_name(name, wanted)]
    if not matches:
        raise Malformed(
            f"there is no column {quote(wanted)} to take the {role} from. "
            f"The columns are {_listed(names)}."
        )
    return wanted if wanted in matches else matches[0]


def _without_rivals(candidates: list[str], records: Sequence[Record]) -> list[str]:
    """Several columns may share the text, as long as no row has to choose between them."""
    # A column of numbers, codes or file names may be called "article" too.
    with_words = [
        name
        for name in candidates
        if any(" " in str(record.get(name)).strip() for record in records)
    ]
    candidates = with_words or candidates
    for record in records:
        filled = [name for name in candidates if _can_be("text", record.get(name))]
        if len({str(record[name]).strip() for name in filled}) > 1:
            raise Malformed(
                f"each of the columns {_listed(filled)} could be the text. "
                f"Choose one with {option('text')}."
            )
    return candidates


def _listed(names: Sequence[str], most: int = 30) -> str:
    shown = ", ".join(map(quote, names[:most]))
    return f"{shown}, ..." if len(names) > most else shown
