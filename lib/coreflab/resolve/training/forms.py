"""The forms in which the linker is shown its training stories.

ECB+ labels a few mentions in each article, and has two look-alike stories on each subject. A user's
articles have all their mentions detected, and a story may hold reports of two similar events.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal, get_args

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

Form = Literal["topics", "look_alikes", "renamed", "detected", "thinned", "whole"]

FORMS: tuple[Form, ...] = get_args(Form)

_FEW = 3  # articles of each of two look-alike stories
_RENAMED_ARTICLES = 4  # of each story, at most
_PARTS_OF_A_TEXT = 5  # windows of a whole text that make one story


@dataclass(frozen=True)
class Shown:
    """One story in one form."""

    form: Form
    story: Story
    language: str


def forms_of_stories(
    resolver: Resolver,
    documents: Sequence[Document],
    topics: Indices,
    *,
    language: str,
    seed: int,
) -> list[Shown]:
    """The stories as the trained stage 1 analyses them.

    They come as their own `topics`; a few articles at a time, beside a few of their `look_alikes`;
    with some articles `renamed`; with the `detected` mentions around the labelled ones; and
    `thinned` to a few events in each article.
    """
    rng, articles = np.random.default_rng(seed), _analysed(resolver, documents, language)
    stories = [[articles[number] for number in members] for members in groups(topics)]
    by_form: dict[Form, list[Story]] = {
        "topics": stories,
        "look_alikes": list(_beside_look_alikes(stories, language, rng)),
        "renamed": list(_beside_renamed(resolver, stories, language)),
        "detected": [[article.detected() for article in story] for story in stories],
        "thinned": [[article.thinned(rng) for article in story] for story in stories],
    }
    return [Shown(form, story, language) for form in by_form for story in by_form[form]]


def forms_of_texts(resolver: Resolver, texts: Sequence[Document], language: str) -> list[Shown]:
    """The parts of each `whole` text as a story."""
    stories = (_analysed(resolver, as_story(text, language), language) for text in texts)
    shown = tqdm(stories, "Analysing", total=len(texts), unit="text", leave=False, delay=2)
    return [Shown("whole", story, language) for story in shown]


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


def _beside_look_alikes(
    stories: Sequence[Story], language: str, rng: np.random.Generator
) -> Iterator[Story]:
    """Each story in small random parts, each with some articles of the most similar other story."""
    if len(stories) < 2:
        return
    texts = [article.analysis.document.text for story in stories for article in story]
    members = indicator(np.repeat(np.arange(len(stories)), list(map(len, stories))))
    vectors = normalize(members.T @ term_vectors([lead_terms(text, language) for text in texts]))
    for number, story in enumerate(stories):
        likeness = (vectors @ vectors[[number]].T).toarray().ravel()
        likeness[number] = -1
        other = stories[likeness.argmax()]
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
