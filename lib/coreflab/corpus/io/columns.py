"""Which columns of a table of articles hold the text, the title, the date, the url and the id."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from coreflab.corpus.io.cells import CELL_ERRORS
from coreflab.corpus.io.problems import quote
from coreflab.corpus.io.reading import Malformed
from coreflab.corpus.io.records import Record, as_plain

_USUAL_NAMES = {
    "text": "text content body article maintext main_content full_text full_content plain_text "
    "raw_text article_text article_body article_content body_text text_body news_text story_text "
    "tekst",
    "summary": "story news lead_paragraph description short_description summary abstract snippet "
    "trail_text",
    "title": "title headline headlines article_title news_title web_title heading titel",
    "date": "date_publish date_published published_at published published_date publish_date "
    "publication_date pub_date web_publication_date published_on publish_time published_time "
    "article_date date datetime datum seendate timestamp created_at created time",
    "url": "url link article_url article_link web_url canonical_url permalink source_url source",
    "id": "id article_id doc_id document_id news_id uuid",
}
"""The likeliest name comes first. A summary stands in for the text where a table has none."""

FIELDS = ("text", "title", "date", "url", "id")
LABELS = ("topic", "coarse_topic", "split")
"""Columns of exactly these names mean what they mean in the native format."""

# An empty cell, in the manner of R, pandas, Excel or SQL.
_BLANKS = frozenset({"", "NA", "N/A", "#N/A", "NaN", "nan", "NaT", "None", "null", "NULL"})
# `text.1` is a second column named `text`. APIs have `fields.body` and `headline.main`.
_NOT_IN_A_KEY = re.compile(r"^(fields|_source)\.|\.([0-9]+|main|rendered)$|[\W_]")
_PROSE = re.compile(r"(\s*\S+\s){12}")
_ADDRESS = re.compile("https?://.+/.")


@lru_cache(maxsize=10_000)
def _key(name: str) -> str:
    """One spelling for `Published At`, `published_at` and `publishedAt`."""
    return _NOT_IN_A_KEY.sub("", name[:100].lower())


_USUAL_KEYS = {role: list(map(_key, names.split())) for role, names in _USUAL_NAMES.items()}
_ROLES = {key: role for role, keys in _USUAL_KEYS.items() for key in keys}


def roles(names: Iterable[str]) -> set[str]:
    """What columns of these names usually hold: some of `FIELDS`, or a "summary"."""
    return {_ROLES[key] for key in map(_key, names) if key in _ROLES and key != "source"}


def flattened(record: Record, named: Mapping[str, str]) -> Record:
    """An object that holds a field of the article gives way to its parts, such as `fields.body`."""
    flat: Record = {}
    for name, value in record.items():
        parts = {f"{name}.{k}": v for k, v in value.items()} if isinstance(value, dict) else {}
        is_wanted = roles(parts) or not parts.keys().isdisjoint(named.values())
        flat |= parts if is_wanted else {name: value}
    return flat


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


@dataclass
class Columns:
    """The columns of each of `FIELDS`. In a row, the first of them that has a value counts."""

    names: dict[str, list[str]] = field(default_factory=dict)
    text_is_stand_in: bool = False

    def source(self, role: str, record: Record) -> str | None:
        """The column that gives this record its text, title or other field."""
        names = self.names.get(role, [])
        return next((name for name in names if _can_be(role, record.get(name))), None)

    def value(self, role: str, record: Record) -> str | None:
        """What `source` holds, as text. A list is one of paragraphs."""
        if (name := self.source(role, record)) is None:
            return None
        parts = record[name] if isinstance(record[name], list) else [record[name]]
        return as_plain("\n\n".join(as_plain(p) if type(p) is bytes else str(p) for p in parts))


def _can_be(role: str, value: Any) -> bool:
    if role == "text" and isinstance(value, list):  # of paragraphs
        return bool(value) and all(isinstance(item, str) for item in value)
    if role == "date" and str(value).strip().lower() in ("true", "false", "yes", "no"):
        return False  # a column named `published` may only say whether it is
    if role != "id" and isinstance(value, str) and value in CELL_ERRORS:
        return False
    return not isinstance(value, list | dict | bool) and str(value).strip() not in _BLANKS


def find_columns(
    records: Sequence[Record], named: Mapping[str, str], fields: Iterable[str] = (*FIELDS, *LABELS)
) -> Columns:
    """The columns that the user has `named`, and for the other `fields` those of a usual name."""
    names = list(dict.fromkeys(name for record in records for name in record))
    columns = Columns({role: [_named(role, name, names)] for role, name in named.items()})
    taken = {name for chosen in columns.names.values() for name in chosen}

    def usual(role: str) -> list[str]:
        free = [name for name in names if name not in taken and _ROLES.get(_key(name)) == role]
        return sorted(free, key=lambda name: _USUAL_KEYS[role].index(_key(name)))

    for role in set(fields) - named.keys():
        columns.names[role] = [role] if role in LABELS and role not in taken else usual(role)
    if "url" not in named:  # `source` is the address in some dumps, and the paper in most
        columns.names["url"] = [
            name for name in usual("url") if roles([name]) or _holds(_ADDRESS.match, name, records)
        ]
    if "text" in fields and "text" not in named:
        if usual("text"):
            columns.names["text"] = _without_rivals(usual("text"), records)
        else:
            columns.names["text"] = usual("summary") or _titles_as_text(columns, names, records)
            columns.text_is_stand_in = True
    return columns


def _holds(test: Callable[[str], object], name: str, records: Sequence[Record]) -> bool:
    return any(test(str(record.get(name))) for record in records)


def _titles_as_text(columns: Columns, names: list[str], records: Sequence[Record]) -> list[str]:
    """GDELT lists only headlines and addresses. Prose in any other column would be the text."""
    titles = columns.names["title"]
    has_prose = any(_holds(_PROSE.match, name, records) for name in names if name not in titles)
    if has_prose or not titles or not columns.names["url"]:
        raise Malformed(
            f"none of the columns {_listed(names)} has a usual name for an article's text. "
            f"Name the right one with {option('text')}."
        )
    return titles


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
    with_words = [name for name in candidates if _holds(lambda v: " " in v.strip(), name, records)]
    candidates = with_words or candidates
    # The Guardian gives each text with and without its markup.
    candidates = [name for name in candidates if name == "fields.bodyText"] or candidates
    for record in records:
        filled = [name for name in candidates if _can_be("text", record.get(name))]
        if len(filled) > 1 and len({tuple(str(record[name]).split()) for name in filled}) > 1:
            raise Malformed(
                f"each of the columns {_listed(filled)} could be the text. "
                f"Choose one with {option('text')}."
            )
    return candidates


def _listed(names: Sequence[str], most: int = 30) -> str:
    shown = ", ".join(map(quote, names[:most]))
    return f"{shown}, ..." if len(names) > most else shown
