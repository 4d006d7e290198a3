"""A response and its key as the rows that `model.js` reads."""

import math
import re
from bisect import bisect_left
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from typing import Any

from coreflab.corpus.documents import Corpus, Document, Mention, Span
from coreflab.errors import CoreflabError, warn

_TWO_UNITS = re.compile("[\U00010000-\U0010ffff]")


def page_data(response: Corpus, key: Corpus | None) -> dict[str, Any]:
    """Documents as `[id, topic, text, sentence edges]`, and mentions in reading order.

    A mention is `[document, is an event, chain, key chain, confidence, span edges]`. The two
    chains are positions in the lists of their ids. A chain of `None` says that only the key has
    the mention, and a key chain of `None` that it is not judged.
    """
    gold = {} if key is None else _key_mentions(response, key)
    chains, key_chains = _Numbering(), _Numbering()
    documents, mentions = [], []
    for number, document in enumerate(response.documents):
        wide = [found.start() for found in _TWO_UNITS.finditer(document.text)]
        sentences = _edges(document.sentences, wide)
        documents.append([document.id, document.topic, document.text, sentences])
        rows: list[list[Any]] = []
        for found, wanted in _matched(document.mentions, gold.get(document.id, ())):
            mention = found or wanted
            assert mention is not None
            judged = wanted if wanted and wanted.chain is not None else None
            if found or judged:
                numbers = found and chains.of(found), judged and key_chains.of(judged)
                confidence = found and _confidence(found)
                is_event = int(mention.kind == "event")
                rows.append([number, is_event, *numbers, confidence, _edges(mention.spans, wide)])
        mentions += sorted(rows, key=lambda row: (row[-1][0], -row[-1][-1]))
    return {
        "documents": documents,
        "mentions": mentions,
        "chains": chains.ids,
        "keyChains": None if key is None else key_chains.ids,
    }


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


def _matched(
    response: Iterable[Mention], key: Iterable[Mention]
) -> Iterator[tuple[Mention | None, Mention | None]]:
    """Each mention with its twin on the other side, if any. Repeats pair up in their order."""
    waiting: dict[object, deque[Mention]] = defaultdict(deque)
    for mention in key:
        waiting[mention.spans, mention.kind].append(mention)
    for mention in response:
        twins = waiting.get((mention.spans, mention.kind))
        yield mention, twins.popleft() if twins else None
    yield from ((None, mention) for rest in waiting.values() for mention in rest)


def _confidence(mention: Mention) -> float | None:
    value = mention.confidence
    return round(float(value), 3) if value is not None and math.isfinite(value) else None


def _edges(spans: Iterable[Span], wide: list[int]) -> list[int]:
    """Starts and ends as JavaScript counts them: the characters at `wide` take two units."""
    return [edge + bisect_left(wide, edge) for span in spans for edge in span]
