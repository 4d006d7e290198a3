"""Documents, mentions and chains, and the files that they come from."""

from coreflab.corpus.documents import (
    Corpus,
    Document,
    Kind,
    Mention,
    MentionInContext,
    chain_numbers,
)

__all__ = ["Corpus", "Document", "Kind", "Mention", "MentionInContext", "chain_numbers"]
