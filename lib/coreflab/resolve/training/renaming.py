"""Hard negatives made to order: a story's reports, told again of other people and places.

ECB+'s look-alike stories are worded differently, so they do not teach that two sentences which
differ in nothing but a name tell of two events.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from coreflab.corpus.documents import Document, Mention, MentionInContext
from coreflab.features.names import LEGAL_FORMS, proper_name
from coreflab.resolve.training.examples import Story

_NAMED_TYPES = ("person", "organisation", "place")
_MAIN_CHAINS = 2  # the named entities in most of a story's articles, which are always renamed
_OTHERS_RENAMED = 0.5  # the share of its other named entities


class Renamer:
    """Swaps a name's words for those of other stories, of the same length so that offsets hold."""

    def __init__(self, stories: Sequence[Story], language: str, rng: np.random.Generator) -> None:
        self._language, self._rng = language, rng
        self._words_of_length: dict[int, list[str]] = defaultdict(list)
        words = {word for story in stories for _, own in self._names(story) for word in own}
        for word in sorted(words):
            self._words_of_length[len(word)].append(word)

    def renamed(self, story: Story, documents: Sequence[Document]) -> list[Document]:
        """Some `documents` of the story as reports of another one; none, if it names nobody.

        A renamed entity has a new chain, as has all that is unnamed in a sentence with a new name.
        Other named entities keep their chains. Of the rest nothing is known, so it has no chain.
        """
        counts: Counter[str] = Counter()
        words_of: dict[str, set[str]] = defaultdict(set)
        for chain, words in self._names(story):
            counts[chain] += 1
            words_of[chain].update(words)
        chosen = [
            chain
            for rank, (chain, _) in enumerate(counts.most_common())
            if rank < _MAIN_CHAINS or self._rng.random() < _OTHERS_RENAMED
        ]
        old_words = {word for chain in chosen for word in words_of[chain]}
        taken = set().union(*words_of.values())
        swaps = {word: self._substitute(word, taken) for word in sorted(old_words)}
        unchanged = {chain for chain, words in words_of.items() if old_words.isdisjoint(words)}
        return [_retold(document, swaps, unchanged) for document in documents if swaps]

    def _names(self, story: Story) -> Iterator[tuple[str, list[str]]]:
        """For each mention that has a name, its gold chain and the name's words."""
        for article in story:
            analysis = article.analysis
            for mention, chain in zip(analysis.wanted.mentions, article.chains, strict=True):
                if chain is not None and mention.type in _NAMED_TYPES:
                    item = MentionInContext(analysis.document, mention)
                    name = proper_name(item, language=self._language) or ""
                    words = [w for w in name.split() if w.isalpha() and w[0].isupper()]
                    if words := [word for word in words if word.lower() not in LEGAL_FORMS]:
                        yield chain, words

    def _substitute(self, word: str, taken: set[str]) -> str:
        others = [other for other in self._words_of_length[len(word)] if other not in taken]
        return str(self._rng.choice(others)) if others else word[::-1].capitalize()[: len(word)]


def _retold(document: Document, swaps: dict[str, str], unchanged: set[str]) -> Document:
    characters = list(document.text)
    is_new = np.zeros(len(characters), bool)
    for start, end in document.tokens:
        if substitute := swaps.get(document.text[start:end]):
            characters[start:end] = substitute
            is_new[start:end] = True

    def relabelled(mention: Mention) -> Mention:
        if mention.chain is None or mention.chain in unchanged:
            return mention
        start, end = MentionInContext(document, mention).sentence_span
        chain = f"{mention.chain} renamed" if is_new[start:end].any() else None
        return replace(mention, chain=chain)

    mentions = tuple(map(relabelled, document.mentions))
    return replace(
        document, id=f"{document.id} renamed", text="".join(characters), mentions=mentions
    )
