"""Documents, mentions and chains, and the files that they come from."""

from coreflab.corpus.counts import corpus_counts
from coreflab.corpus.documents import (
    Corpus,
    Document,
    Kind,
    Mention,
    MentionInContext,
    chain_numbers,
)
from coreflab.corpus.files import read_corpus, write_corpus
from coreflab.corpus.io.reading import ChainScope
from coreflab.corpus.loading import load_corpus

__all__ = [
    "ChainScope",
    "Corpus",
    "Document",
    "Kind",
    "Mention",
    "MentionInContext",
    "chain_numbers",
    "corpus_counts",
    "load_corpus",
    "read_corpus",
    "write_corpus",
]
