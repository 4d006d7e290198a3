"""The forms in which the linker is shown its training stories.

ECB+ labels a few mentions in each article, and has two look-alike stories on each subject. A user's
articles have all their mentions detected, and a story may hold reports of two similar events.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal, Self, get_args

import numpy as np
from sklearn.preprocessing import normalize

from coreflab.arrays import Indices, groups
from coreflab.clustering.chains import indicator
from coreflab.clustering.topics import lead_terms, term_vectors
from coreflab.corpus.documents import Document, Mention
from coreflab.corpus.tokens import tokenise
from coreflab.features.windows import window_ranges
from coreflab.progress import tqdm
from coreflab.resolve.model import Resolver
from coreflab.resolve.training.examples import LabelledArticle, Story
from coreflab.resolve.training.renaming import Renamer

Form = Literal["topics", "merged", "look_alikes", "renamed", "detected", "more_stories", "whole"]

FORMS: tuple[Form, ...] = get_args(Form)

_FEW = 3  # articles of each of two look-alike stories
_RENAMED_ARTICLES = 4  # of each story, at most
_PARTS_OF_A_TEXT = 5  # windows of a whole text that make one story


@dataclass(frozen=True)
class Stories:
    """Labelled stories in one language, as the trained stage 1 analyses them."""

    stories: list[Story]
    language: str

    @classmethod
    def of(
        cls, resolver: Resolver, documents: Sequence[Document], topics: Indices, language: str
    ) -> Self:
        articles = _analysed(resolver, documents, language)
        return cls([[articles[n] for n in members] for members in groups(topics)], language)


def forms_of_stories(resolver: Resolver, corpus: Stories, *, seed: int) -> dict[Form, list[Story]]:
    """The main corpus's stories in each of their forms.

    They come as their own `topics`; `merged` with their look-alikes, as grouping may leave them; a
    few articles at a time, beside a few of those `look_alikes`; with some articles `renamed`; and
    with the `detected` mentions around the labelled ones.
    """
    stories, rng = corpus.stories, np.random.default_rng(seed)
    twins = _look_alikes(corpus)
    merged = sorted({tuple(sorted({number, twin})) for number, twin in enumerate(twins)})
    return {
        "topics": stories,
        "merged": [[article for n in numbers for article in stories[n]] for numbers in merged],
        "look_alikes": list(_a_few_of_each(stories, twins, rng)),
        "renamed": list(_beside_renamed(resolver, stories, corpus.language)),
        "detected": [[article.detected() for article in story] for story in stories],
    }


def stories_of_texts(resolver: Resolver, texts: Sequence[Document], language: str) -> list[Story]:
    """The parts of each whole text as a story."""
    shown = tqdm(texts, "Analysing", unit="text", leave=False, delay=2)
    return [_analysed(resolver, as_story(text, language), language) for text in shown]


def as_story(text: Document, language: str) -> list[Document]:
    """The first windows of a whole text, which then are like the articles of one topic."""
    document, parts = tokenise(text, language=language), []
    for number, window in enumerate(window_ranges(document)[:_PARTS_OF_A_TEXT]):
        start, end = document.tokens[window.start][0], document.tokens[window.stop - 1][1]

        def shifted(spans: Sequence[tuple[int, int]], start: int = start, end: int = end) -> tuple:
            return tuple((a - start, b - start) for a, b in spans if start <= a and b <= end)

        mentions = tuple(
            Mention(shifted(mention.spans), mention.kind, mention.chain)
            for mention in document.mentions
            if start <= mention.start and mention.end <= end
        )
        part = Document(f"{text.id} {number}", document.text[start:end], mentions, topic=text.id)
        tokens, sentences = shifted(document.tokens), shifted(document.sentences)
        parts.append(replace(part, tokens=tokens, sentences=sentences))
    return parts


def _analysed(
    resolver: Resolver, documents: Sequence[Document], language: str
) -> list[LabelledArticle]:
    """A document without mentions is kept as plain text, with no label on what is found in it."""
    analyser, articles = replace(resolver.analyser(language), tuned=None), []
    for document in tqdm(documents, "Analysing", unit="document", leave=False, delay=2):
        analysis = analyser(document)
        if not document.mentions:
            analysis = replace(analysis, wanted=analysis.found.subset([]))
        articles.append(LabelledArticle.marked(analysis))
    return articles


def _look_alikes(corpus: Stories) -> list[int]:
    """For each story, the other one whose words are most like its own. A lone one has itself."""
    stories = corpus.stories
    texts = [article.analysis.document.text for story in stories for article in story]
    members = indicator(np.repeat(np.arange(len(stories)), list(map(len, stories))))
    leads = term_vectors([lead_terms(text, corpus.language) for text in texts])
    vectors = normalize(members.T @ leads)
    likeness = (vectors @ vectors.T).toarray()
    np.fill_diagonal(likeness, -1)
    return likeness.argmax(axis=1).tolist()


def _a_few_of_each(
    stories: Sequence[Story], twins: Sequence[int], rng: np.random.Generator
) -> Iterator[Story]:
    """Each story in small random parts, each with some articles of its twin."""
    for story, twin in zip(stories, twins, strict=True):
        other = [] if stories[twin] is story else stories[twin]
        for own in np.array_split(rng.permutation(len(story)), -(-len(story) // _FEW)):
            theirs = rng.permutation(len(other))[: rng.integers(1, _FEW, endpoint=True)]
            yield [*(story[n] for n in own), *(other[n] for n in theirs)]


def _beside_renamed(resolver: Resolver, stories: Sequence[Story], language: str) -> Iterator[Story]:
    """Each story with some of its articles renamed: with detected mentions, and with its events.

    Its marked entities are bare names, whose vectors differ too much to make hard negatives.
    """
    rng = np.random.default_rng(0)  # fixed, so that the encoder's cache serves every seed
    renamer = Renamer(stories, language, rng)
    for story in stories:
        shuffled = [story[number] for number in rng.permutation(len(story))]
        size = min(len(story) // 2, _RENAMED_ARTICLES)
        documents = [article.analysis.document for article in shuffled[:size]]
        if renamed := renamer.renamed(story, documents):
            mixed = shuffled[size:] + _analysed(resolver, renamed, language)
            yield [article.detected() for article in mixed]
            yield [article.without_entity_labels() for article in mixed]
