"""A response and its key as the rows that `model.js` reads."""

import math
import re
from bisect import bisect_left
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import date
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from coreflab.corpus.documents import Corpus, Document, Mention, MentionInContext, Span
from coreflab.errors import CoreflabError, warn
from coreflab.overview import Overview, summarise
from coreflab.overview.articles import Article
from coreflab.overview.entities import Entity
from coreflab.overview.events import Event

_TWO_UNITS = re.compile("[\U00010000-\U0010ffff]")


class MentionRow(NamedTuple):
    """Rows become JSON lists, which keeps the page small. Their numbers are positions in lists."""

    document: int
    is_event: int
    chain: int | None  # None if only the key has the mention
    key_chain: int | None  # None if the mention is not judged
    confidence: float | None
    edges: list[int]  # the start and end of each span


class EventRow(NamedTuple):
    mention: int  # the one that tells the event best
    label: list[str]  # its words before, of and after the trigger, or a person's own in one piece
    date: str | None
    date_precision: str | None
    date_source: str | None
    role: str | None  # None if it is not on the timeline
    reports: int


class NameRow(NamedTuple):
    mentions: list[int]  # one of each of the entity's chains, the largest first
    name: str
    type: str | None
    other_names: list[str]


@dataclass(frozen=True)
class _Match:
    """A mention as the response has it and as the key labels it. One side may lack it."""

    response: Mention | None
    key: Mention | None

    @property
    def mention(self) -> Mention:
        either = self.response or self.key
        assert either is not None
        return either


def page_data(response: Corpus, key: Corpus | None) -> dict[str, Any]:
    """The documents, their mentions in reading order, the stories and the named entities."""
    gold = {} if key is None else _key_mentions(response, key)
    mentions = _MentionRows()
    for number, document in enumerate(response.documents):
        mentions.add_document(number, document, gold.get(document.id, ()))
    overview = summarise(response)
    return {
        "documents": list(map(_document, response.documents, overview.articles)),
        "mentions": mentions.rows,
        "chains": mentions.chains.ids,
        "keyChains": None if key is None else mentions.key_chains.ids,
        "stories": list(_stories(overview, mentions)),
        "names": [_name(entity, mentions) for entity in overview.entities if entity.is_named],
    }


class _MentionRows:
    """The rows of all the mentions, and the chains that they refer to by number."""

    def __init__(self) -> None:
        self.rows: list[MentionRow] = []
        self.chains, self.key_chains = _Numbering(), _Numbering()
        self._positions: dict[tuple[str, int], int] = {}

    def add_document(self, number: int, document: Document, key: Iterable[Mention]) -> None:
        wide = _wide_characters(document.text)
        matches = _matched(document.mentions, key)
        for match in sorted(matches, key=lambda m: (m.mention.start, -m.mention.end)):
            if match.response:  # by identity, since equal mentions may repeat
                self._positions[document.id, id(match.response)] = len(self.rows)
            row = MentionRow(
                document=number,
                is_event=int(match.mention.kind == "event"),
                chain=self.chains.of(match.response) if match.response else None,
                key_chain=self.key_chains.of(match.key) if match.key else None,
                confidence=_confidence(match.response) if match.response else None,
                edges=_edges(match.mention.spans, wide),
            )
            self.rows.append(row)

    def position(self, item: MentionInContext) -> int:
        return self._positions[item.document.id, id(item.mention)]


def _document(document: Document, article: Article) -> dict[str, Any]:
    site = _web_site(document.url or "")
    return {
        "id": document.id,
        "topic": document.topic,
        "text": document.text,
        "sentences": _edges(document.sentences, _wide_characters(document.text)),
        "title": document.title or None,
        "headline": article.headline,
        "date": _iso(article.date),
        "url": document.url if site else None,
        "site": site,
        "unresolved": document.unresolved,
    }


def _web_site(url: str) -> str | None:
    """The host of an http or https address. Any other could run a script or open a local file."""
    try:
        parts = urlsplit(url)
    except ValueError:
        return None
    is_web = parts.scheme in ("http", "https")
    return parts.hostname.removeprefix("www.") if is_web and parts.hostname else None


def _stories(overview: Overview, mentions: _MentionRows) -> Iterator[dict[str, Any]]:
    numbers = {article: number for number, article in enumerate(overview.articles)}
    for story in overview.stories:
        yield {
            "id": story.id,
            "headline": story.headline,
            "documents": [numbers[article] for article in story.articles],
            "events": [_event(e, story.timeline.get(e), mentions) for e in story.events],
        }


def _event(event: Event, role: str | None, mentions: _MentionRows) -> EventRow:
    trigger = " ".join(event.article.document.text[event.told.start : event.told.end].split())
    before, marked, after = event.label.partition(f"**{trigger}**")
    return EventRow(
        mention=mentions.position(event.trigger),
        label=[before, trigger, after] if marked else [event.label],
        date=_iso(event.period.first if event.period else None),
        date_precision=event.date_precision,
        date_source=event.date_source,
        role=role,
        reports=event.reports,
    )


def _name(entity: Entity, mentions: _MentionRows) -> NameRow:
    by_chain = defaultdict(list)
    for position in map(mentions.position, entity.chain.mentions):
        by_chain[mentions.rows[position].chain].append(position)
    firsts = [own[0] for own in sorted(by_chain.values(), key=len, reverse=True)]
    return NameRow(firsts, entity.name, entity.type, entity.other_names)


def _iso(day: date | None) -> str | None:
    return day.isoformat() if day else None


class _Numbering:
    """Numbers chains by first appearance. A mention without a chain stands alone."""

    def __init__(self) -> None:
        self.ids: list[str | None] = []
        self._numbers: dict[tuple[str, str | None], int] = {}

    def of(self, mention: Mention) -> int:
        name = mention.kind, mention.chain
        if mention.chain is None or name not in self._numbers:
            self._numbers[name] = len(self.ids)
            self.ids.append(mention.chain)
        return self._numbers[name]


def _key_mentions(response: Corpus, key: Corpus) -> dict[str, tuple[Mention, ...]]:
    """The key's mentions in each of the response's documents, once it is seen to fit them."""
    theirs: dict[str, Document] = {document.id: document for document in key.documents}
    shared = [document for document in response.documents if document.id in theirs]
    if response.documents and not shared:
        raise CoreflabError(
            f"The key {key.name} has none of the documents of {response.name}, such as "
            f"{response.documents[0].id!r}. Give both the same document ids."
        )
    for document in shared:
        if document.text != theirs[document.id].text:
            raise CoreflabError(
                f"The document {document.id!r} has another text in the key {key.name} than in "
                f"{response.name}, so their offsets do not compare. Make the response from the "
                "key's documents."
            )
    if left_out := len(theirs) - len(shared):
        warn(f"{left_out:,} documents of the key are not in {response.name}, and are left out.")
    return {document.id: theirs[document.id].mentions for document in shared}


def _matched(response: Iterable[Mention], key: Iterable[Mention]) -> Iterator[_Match]:
    """Repeats pair up in their order. A mention without a chain in the key counts as not in it."""
    waiting: dict[object, deque[Mention]] = defaultdict(deque)
    for mention in key:
        waiting[mention.spans, mention.kind].append(mention)
    for mention in response:
        same = waiting.get((mention.spans, mention.kind))
        in_key = same.popleft() if same else None
        yield _Match(mention, in_key if in_key and in_key.chain is not None else None)
    for unmatched in waiting.values():
        yield from (_Match(None, mention) for mention in unmatched if mention.chain is not None)


def _confidence(mention: Mention) -> float | None:
    value = mention.confidence
    return round(float(value), 3) if value is not None and math.isfinite(value) else None


def _wide_characters(text: str) -> list[int]:
    return [found.start() for found in _TWO_UNITS.finditer(text)]


def _edges(spans: Iterable[Span], wide: list[int]) -> list[int]:
    """Starts and ends as JavaScript counts them: the characters at `wide` take two units."""
    return [edge + bisect_left(wide, edge) for span in spans for edge in span]
