"""What the input itself says about which documents belong together."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from coreflab.arrays import Indices
from coreflab.clustering.chains import components
from coreflab.corpus.documents import Document
from coreflab.errors import warn

Topics = Literal["auto", "predicted", "none"]


def stated_topics(
    documents: Sequence[Document], source: Topics, *, may_lack: bool = False
) -> Indices | None:
    """A number for each document, or `None` if topics are to be predicted.

    Unless some `may_lack` one, it is worth a warning when only some documents have a topic.
    """
    if source == "none":
        return np.zeros(len(documents), np.int64)
    labels = [document.topic for document in documents]
    if source == "auto" and None not in labels:
        return np.unique(np.array(labels), return_inverse=True)[1]
    if source == "auto" and any(labels) and not may_lack:
        warn(f"{labels.count(None)} documents have no topic, so all topics are predicted.")
    return None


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
