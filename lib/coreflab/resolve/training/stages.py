"""Training the resolver, stage by stage."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, get_args

import numpy as np
import torch
from torch import nn

from coreflab.arrays import Indices
from coreflab.clustering.chains import components
from coreflab.corpus.documents import KINDS, Document, Kind, MentionInContext
from coreflab.corpus.tokens import tokenise
from coreflab.features.lexical import check_language
from coreflab.features.rarity import word_rarity
from coreflab.features.windows import WindowEncoder
from coreflab.progress import tqdm
from coreflab.resolve.link.blocks import story_blocks
from coreflab.resolve.link.links import candidate_numbers
from coreflab.resolve.model import Resolver, ResolverSettings
from coreflab.resolve.read.model import ArticleSettings
from coreflab.resolve.read.words import Words
from coreflab.resolve.stories.grouping import group_stories, outline_articles
from coreflab.resolve.training.examples import (
    Examples,
    LabelledArticle,
    Story,
    a_few_at_a_time,
    as_separate_articles,
    block_examples,
    gold_shares,
    in_stories,
)
from coreflab.resolve.training.linker import train_linker
from coreflab.resolve.training.loop import OnLoss
from coreflab.resolve.training.reader import train_detector, train_ranker
from coreflab.resolve.training.renaming import Renamer

Form = Literal["topics", "predicted", "twins", "renamed", "few", "detected", "thinned", "whole"]
"""The forms in which the linker is shown its training stories; see `linker_examples`."""

FORMS: tuple[Form, ...] = get_args(Form)

_SAMPLE_WORDS = 40_000  # for the principal components
_FEW, _FEW_TWINS = 2.5, 5  # articles in a small story, on average
_RENAMED_ARTICLES = 4  # of each story, at most
_PARTS_OF_A_TEXT = 5  # windows of a whole text that make one story


@dataclass(frozen=True)
class Texts:
    """Labelled documents in one language."""

    documents: Sequence[Document]
    language: str


@dataclass(frozen=True)
class TrainingData:
    """`stories` have chains across documents, `whole` texts mark every entity phrase, and of
    `phrases` only the chains are learnt.
    """

    stories: Texts
    topics: Indices  # of each document of `stories`
    whole: Sequence[Texts] = field(default_factory=list)
    phrases: Sequence[Texts] = field(default_factory=list)


def new_resolver(
    encoder: WindowEncoder,
    source: str,
    data: TrainingData,
) -> Resolver:
    """A resolver with untrained networks. `source` is how the encoder is found.

    This encodes the training documents, and learns how rare words are and how vectors vary.
    """
    language = data.stories.language
    check_language(language)
    corpora = [data.stories, *data.whole]
    present = {m.kind for texts in corpora for d in texts.documents for m in d.mentions}
    settings = ResolverSettings(
        encoder=source,
        depth=encoder.depth,
        language=language,
        kinds=[kind for kind in KINDS if kind in present],
        article=ArticleSettings(name_genders=True, separate_roles=True),
    )
    resolver = Resolver(settings, encoder)
    rarities = [
        word_rarity([d for t in corpora if t.language == code for d in _parts(t)], code)
        for code in {texts.language for texts in corpora}
    ]
    resolver.rarity.copy_(torch.from_numpy(np.minimum.reduce(rarities)))
    states = np.concatenate([words.states[words.is_read] for words in _words(resolver, corpora)])
    resolver.compression.fit(states[:: 1 + len(states) // _SAMPLE_WORDS])
    _round(resolver)
    return resolver


def learn_mentions(
    resolver: Resolver,
    data: TrainingData,
    *,
    epochs: int,
    seed: int,
    on_loss: OnLoss | None = None,
) -> list[float]:
    """Train stage 1's detector, and return each epoch's loss."""
    whole, events = (list(_words(resolver, corpora)) for corpora in (data.whole, [data.stories]))
    losses = train_detector(
        resolver.article, whole=whole, events=events, epochs=epochs, seed=seed, on_loss=on_loss
    )
    _round(resolver)
    return losses


def learn_antecedents(
    resolver: Resolver,
    data: TrainingData,
    *,
    epochs: int,
    seed: int,
    on_loss: OnLoss | None = None,
) -> None:
    """Train stage 1's ranker on the chains inside all documents."""
    texts = _words(resolver, [*data.whole, data.stories, *data.phrases])
    train_ranker(resolver.article, texts, epochs=epochs, seed=seed, on_loss=on_loss)
    _round(resolver)


def linker_examples(
    resolver: Resolver, data: TrainingData, *, epochs: int, seed: int
) -> dict[Form, dict[Kind, Examples]]:
    """Sampled pairs of the training stories, as the trained stage 1 analyses them.

    The stories come in their own `topics`; as `predicted`; as `twins`, a few articles of stories
    that look alike; with some articles `renamed`; a `few` articles at a time; with the `detected`
    mentions around the labelled ones; and `thinned` to a few events in each article. The parts of
    `whole` texts make further stories.
    """
    rng, language = np.random.default_rng(seed), data.stories.language
    articles = _analysed(resolver, data.stories.documents, language)
    outlines = outline_articles([article.analysis.document for article in articles], language)
    originals, grouping = np.arange(len(outlines)), resolver.settings.grouping
    loosely = replace(grouping, threshold=grouping.threshold / 4)
    topics = in_stories(articles, data.topics)
    predicted = in_stories(articles, group_stories(outlines, originals, grouping))
    twins = in_stories(articles, group_stories(outlines, originals, loosely))
    stories: dict[Form, list[Story]] = {
        "topics": topics,
        "predicted": predicted,
        "twins": list(a_few_at_a_time(twins, _FEW_TWINS, rng)),
        "renamed": list(_beside_renamed(resolver, topics, language)),
        "few": list(a_few_at_a_time(topics, _FEW, rng)),
        "detected": [[article.detected() for article in story] for story in predicted],
        "thinned": [[article.thinned(rng) for article in story] for story in predicted],
    }
    shown = [(form, story, language) for form in stories for story in stories[form]]
    for texts in data.whole:
        for document in texts.documents:
            story = _analysed(resolver, as_story(document, texts.language), texts.language)
            shown.append(("whole", story, texts.language))

    found: dict[Form, dict[Kind, list[Examples]]] = {form: {} for form in FORMS}
    for form, story, code in tqdm(shown, "Pairing", unit="story", leave=False, delay=2):
        for kind, examples in _story_examples(resolver, story, code, epochs, rng):
            found[form].setdefault(kind, []).append(examples)
    return {
        form: {kind: Examples.joined(parts) for kind, parts in by_kind.items()}
        for form, by_kind in found.items()
    }


def as_story(text: Document, language: str) -> list[Document]:
    """The first windows of a whole text, as the articles of one topic."""
    parts = as_separate_articles(tokenise(text, language=language))
    return [replace(part, topic=text.id) for part in parts[:_PARTS_OF_A_TEXT]]


def learn_links(
    resolver: Resolver,
    examples: Mapping[Form, Mapping[Kind, Examples]],
    *,
    seed: int,
    without: Sequence[str] = (),
    on_loss: Mapping[Kind, OnLoss] | None = None,
) -> None:
    """Train stage 3. `without` names forms of the examples, and words in the features' names."""
    shown = [by_kind for form, by_kind in examples.items() if form not in without]
    parts = {kind: [by_kind[kind] for by_kind in shown if kind in by_kind] for kind in KINDS}
    joined = {kind: Examples.joined(own) for kind, own in parts.items() if own}
    features = [word for word in without if word not in FORMS]
    resolver.linker = train_linker(joined, seed=seed, without=features, on_loss=on_loss)
    resolver.linker.date_rule = resolver.settings.date_rule
    resolver.settings.features = resolver.linker.network("event").features
    _round(resolver)


def _round(resolver: nn.Module) -> None:
    """To the numbers that the file holds, so that a run's scores are those of its saved model."""
    resolver.half().float()


def _words(resolver: Resolver, corpora: Sequence[Texts]) -> Iterator[Words]:
    for texts in corpora:
        documents = tqdm(texts.documents, "Encoding", unit="document", leave=False, delay=2)
        yield from map(resolver.analyser(texts.language).words, documents)


def _parts(texts: Texts) -> Iterator[Document]:
    """The texts in pieces of an article's length, so that a novel's words are not all common."""
    size = 3000  # characters
    for document in texts.documents:
        for start in range(0, len(document.text), size):
            yield replace(document, text=document.text[start : start + size])


def _analysed(
    resolver: Resolver, documents: Sequence[Document], language: str
) -> list[LabelledArticle]:
    """A document without mentions is kept as plain text, with no label on what is found in it."""
    analyser, articles = resolver.analyser(language), []
    for document in tqdm(documents, "Analysing", unit="document", leave=False, delay=2):
        analysis = analyser(document)
        if not document.mentions:
            analysis = replace(analysis, wanted=analysis.found.subset([]))
        articles.append(LabelledArticle.marked(analysis))
    return articles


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


def _story_examples(
    resolver: Resolver, story: Story, language: str, epochs: int, rng: np.random.Generator
) -> Iterator[tuple[Kind, Examples]]:
    story = [article for article in story if article.chains]
    analyses = [article.analysis for article in story]
    mentions: list[MentionInContext] = []
    links = []
    for analysis in analyses:
        links.append(len(mentions) + analysis.wanted.links())
        mentions += (MentionInContext(analysis.document, m) for m in analysis.wanted.mentions)
    if not mentions:
        return
    candidate_of = candidate_numbers(mentions, components(np.concatenate(links), len(mentions)))
    candidates = resolver.candidates(analyses, candidate_of, language)
    gold = gold_shares(story, candidate_of)
    for block in story_blocks(candidates):
        for kind in KINDS:
            if examples := block_examples(candidates, block, gold, kind, epochs=epochs, rng=rng):
                yield kind, examples
