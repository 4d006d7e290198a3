"""Looking things up in a resolved corpus."""

import re
from collections import defaultdict


def mention_at(corpus, document_id, words):
    """The shortest mention around the bracketed word, as in "Helen [Marsh]"."""
    (document,) = (d for d in corpus.documents if d.id == document_id)
    before, word, after = re.fullmatch(r"(.*)\[(.*)\](.*)", words).groups()
    start = document.text.index(before + word + after) + len(before)
    around = [m for m in document.mentions if m.start <= start and start + len(word) <= m.end]
    return min(around, key=lambda mention: mention.end - mention.start)


def chain_of(corpus, document_id, words):
    return mention_at(corpus, document_id, words).chain


def places(corpus):
    """The chains as sets of places, whatever their ids."""
    chains = defaultdict(set)
    for item in corpus.mentions():
        chains[item.mention.chain].add((item.document.id, item.mention.spans, item.mention.kind))
    return set(map(frozenset, chains.values()))
