"""What the resolver knows of mentions from their letters alone: terms, labels and traits."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from math import log, log1p
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix
from sklearn.feature_extraction import FeatureHasher
from sklearn.preprocessing import normalize

from coreflab.arrays import Indices, renumbered
from coreflab.corpus.documents import Document, MentionInContext, Span
from coreflab.features.lexical import head_span
from coreflab.features.rarity import COMMON, rarity_bucket, text_lemmas

_WORD = re.compile(r"\w+")
_LEAD, _WINDOW = 30, 5  # in content words
_HASHER = FeatureHasher(2**20, input_type="pair", alternate_sign=False, dtype=np.float32)


@dataclass(frozen=True)
class Wording:
    """Rows are mentions, unless said otherwise."""

    bags: dict[str, csr_matrix]  # unit vectors of terms
    labels: dict[str, Indices]  # equal where the mentions have the same lemma, or string
    traits: NDArray[np.float32]  # (mentions, traits) length, case, place and the like
    head: csr_matrix  # the head's lemma, as a single term
    passages: csr_matrix  # a unit vector of terms for each passage
    documents: csr_matrix  # and for each document
    leads: csr_matrix  # and for each document's first words

    @classmethod
    def of(
        cls,
        mentions: Sequence[MentionInContext],
        passages: Sequence[tuple[Document, Span]],
        passage_of: Indices,
        documents: Sequence[Document],
        *,
        rarity: NDArray[np.float32],
        language: str,
    ) -> Self:
        @cache
        def weight(lemma: str) -> float:
            return float(rarity[rarity_bucket(lemma)])

        def content(text: str) -> list[str]:
            return [lemma for lemma in text_lemmas(text, language) if weight(lemma) > COMMON]

        def weighted(rows: Iterable[list[str]]) -> csr_matrix:
            counts = (Counter(row).items() for row in rows)
            return _unit_bags([(t, weight(t) * (1 + log(n))) for t, n in row] for row in counts)

        def plain(rows: Iterable[list[str]]) -> csr_matrix:
            return _unit_bags([(term, 1.0) for term in set(row)] for row in rows)

        texts = [unicodedata.normalize("NFC", " ".join(item.text.split())) for item in mentions]
        heads = [m.document.text[slice(*head_span(m, language=language))] for m in mentions]
        lemmas = [(text_lemmas(head, language) or [head])[-1] for head in heads]
        whole = {id(document): content(document.text) for document in documents}
        counted = {key: Counter(terms) for key, terms in whole.items()}
        sentences = [document.text[start:end] for document, (start, end) in passages]
        capitals = [np.mean([w[0].isupper() for w in text.split() or " "]) for text in sentences]

        windows, traits = [], []
        for item, text, head, lemma, n in zip(
            mentions, texts, heads, lemmas, passage_of, strict=True
        ):
            (start, end), mention, source = passages[n][1], item.mention, item.document.text
            before = content(source[max(start, mention.start - 200) : mention.start])
            after = content(source[mention.end : min(end, mention.end + 200)])
            windows.append(before[-_WINDOW:] + after[:_WINDOW])
            sizes = len(text.split()), len(text), end - start
            places = mention.start / 100, max(mention.start - start, 0) / 20
            repeats = counted[id(item.document)][lemma]
            signs = head[:1].isupper(), any(map(str.isdigit, text)), weight(lemma) <= COMMON
            traits.append([*map(log1p, (*sizes, *places, repeats)), *signs, capitals[n]])

        return cls(
            bags={
                "letters": plain(map(_trigrams, texts)),
                "words": weighted(text_lemmas(text, language) for text in texts),
                "numbers": plain(re.findall(r"\d+", text) for text in texts),
                "initials": plain(map(_initials, texts)),
                "window": weighted(windows),
            },
            labels={"lemma": renumbered(lemmas), "string": renumbered([t.lower() for t in texts])},
            traits=np.array(traits, np.float32),
            head=plain([lemma] for lemma in lemmas),
            passages=weighted(map(content, sentences)),
            documents=weighted(whole[id(document)] for document in documents),
            leads=plain(whole[id(document)][:_LEAD] for document in documents),
        )


def _unit_bags(rows: Iterable[list[tuple[str, float]]]) -> csr_matrix:
    return normalize(_HASHER.transform(rows))


def _trigrams(text: str) -> list[str]:
    padded = f" {text.lower()} "
    return [padded[start : start + 3] for start in range(len(padded) - 2)]


def _initials(text: str) -> list[str]:
    """What "World Health Organization" and "W.H.O." share."""
    letters = "".join(word[0] for word in text.split() if word[0].isupper())
    return [letters] * (len(letters) > 1) + ["".join(_WORD.findall(text))] * text.isupper()
