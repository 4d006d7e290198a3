"""Scoring the chains inside documents, where the response may have found its own mentions."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np

from coreflab.corpus.documents import Document, Kind
from coreflab.errors import CoreflabError
from coreflab.evaluation.metrics import Score, Scores, score_overlap
from coreflab.evaluation.overlap import ABSENT, Overlap, label_mentions


@dataclass(frozen=True)
class WithinDocumentScores:
    """How well the chains match, and how well the mentions' spans do."""

    chains: Scores
    mentions: Score

    @property
    def conll_f1(self) -> float:
        return self.chains.conll_f1


def score_within_documents(
    key: Sequence[Document], response: Sequence[Document], *, kind: Kind = "entity"
) -> WithinDocumentScores:
    """Score one kind of mention by exact spans, with singletons, and chains cut at documents.

    Documents are matched by id. A mention without a chain stands alone, and a repeated span counts
    once. Where the key is `annotated` only in part, the response's other mentions are passed over.
    """
    numbers = {document.id: number for number, document in enumerate(key)}
    if unmatched := numbers.keys() ^ {document.id for document in response}:
        raise CoreflabError(
            f"The document {min(unmatched)!r} is in only one of the key and the response. "
            "Give both the same documents."
        )

    def chains(documents: Sequence[Document]) -> list[list[tuple[int, Hashable]]]:
        members: dict[Hashable, list[tuple[int, Hashable]]] = defaultdict(list)
        for document in documents:
            number = numbers[document.id]
            annotated = key[number].annotated
            for m in document.mentions:
                is_annotated = annotated is None or any(a <= m.start < b for a, b in annotated)
                if m.kind == kind and is_annotated:
                    chain = m.spans if m.chain is None else m.chain
                    members[number, chain].append((number, m.spans))
        return list(members.values())

    mentions, labels, _ = label_mentions([chains(key), chains(response)])
    in_key, in_response = (side != ABSENT for side in labels)
    shared = (in_key & in_response).sum()
    scopes = np.array([number for number, _ in mentions], np.int64)
    return WithinDocumentScores(
        score_overlap(Overlap.of(*labels), scopes=scopes),
        Score.of(shared, in_key.sum(), shared, in_response.sum()),
    )
