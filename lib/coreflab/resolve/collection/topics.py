"""What the input itself says about which documents belong together."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

import numpy as np

from coreflab.arrays import Indices
from coreflab.clustering.chains import components
from coreflab.corpus.documents import Corpus, Document
from coreflab.errors import CoreflabError

Topics = Literal["auto", "given", "predicted", "none"]

_COLUMN = "topic"
_MADE_UP = re.compile(r"t\d+")  # the names of the stories that the resolver finds


def is_resolved(corpus: Corpus) -> bool:
    """Whether it is the resolver's own output, in which every mention has a confidence."""
    confidences = [item.mention.confidence for item in corpus.mentions()]
    return None not in confidences if confidences else any(d.unresolved for d in corpus.documents)


def with_stories_only(corpus: Corpus, source: Topics) -> Corpus:
    """The corpus in which each `topic` is a story. Any other is now one more column.

    A newspaper's topic is mostly a section, such as "World". So it is a story only in a corpus
    with mentions, or where the user has said that topics are `given`.
    """
    if source == "given":
        documents = [replace(d, topic=d.topic or _column_value(d)) for d in corpus.documents]
        if documents and not any(document.topic for document in documents):
            raise CoreflabError(
                f"No document of {corpus.name} has a `topic`. Give its column of stories that "
                "name, or leave out `--topics given`."
            )
    elif not corpus.mentions() or (source != "auto" and is_resolved(corpus)):
        documents = [without_story(document) for document in corpus.documents]
    else:
        return corpus
    return replace(corpus, documents=tuple(documents))


def without_story(document: Document) -> Document:
    """Its topic is kept as a column, unless the resolver made it up."""
    if document.topic is None or (document.mentions and _MADE_UP.fullmatch(document.topic)):
        return replace(document, topic=None)
    return replace(document, topic=None, meta={_COLUMN: document.topic, **(document.meta or {})})


def _column_value(document: Document) -> str | None:
    values = (v for name, v in (document.meta or {}).items() if name.strip().lower() == _COLUMN)
    value = next(values, None)
    return None if value is None else str(value).strip() or None


def tied_by_given_events(documents: Sequence[Document], predicted: Indices) -> Indices:
    """Documents that share a given event are on one topic, whatever their wording."""
    first_topic: dict[str, int] = {}
    ties = [
        (topic, first_topic.setdefault(mention.chain, topic))
        for document, topic in zip(documents, predicted, strict=True)
        for mention in document.mentions
        if mention.kind == "event" and mention.chain is not None
    ]
    return components(np.array(ties, np.int64).reshape(-1, 2), len(documents))[predicted]
