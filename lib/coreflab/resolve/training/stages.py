"""Training the resolver, stage by stage."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import torch

from coreflab.arrays import Indices
from coreflab.clustering.chains import components
from coreflab.corpus.documents import KINDS, Document, Kind, MentionInContext
from coreflab.features.lexical import check_language
from coreflab.features.rarity import word_rarity
from coreflab.features.windows import WindowEncoder
from coreflab.progress import tqdm
from coreflab.resolve.link.blocks import story_blocks
from coreflab.resolve.link.features import ALIKE
from coreflab.resolve.link.links import candidate_numbers
from coreflab.resolve.model import Resolver, ResolverSettings
from coreflab.resolve.read.model import ArticleSettings
from coreflab.resolve.read.words import Words
from coreflab.resolve.training.examples import Examples, Story, block_examples, gold_shares
from coreflab.resolve.training.forms import FORMS, Form, Stories, forms_of_stories, stories_of_texts
from coreflab.resolve.training.linker import train_linker
from coreflab.resolve.training.loop import OnLoss
from coreflab.resolve.training.reader import train_detector, train_ranker

_SAMPLE_WORDS = 40_000  # for the principal components


@dataclass(frozen=True)
class Texts:
    """Labelled documents in one language."""

    documents: Sequence[Document]
    language: str


@dataclass(frozen=True)
class TrainingData:
    """`stories` have chains across documents, `whole` texts mark every entity phrase, and of
    `phrases` only the chains are learnt. Of `more_stories` only the links are learnt, so they
    need not mark every mention.
    """

    stories: Texts
    topics: Indices  # of each document of `stories`
    whole: Sequence[Texts] = field(default_factory=list)
    phrases: Sequence[Texts] = field(default_factory=list)
    more_stories: Sequence[Texts] = field(default_factory=list)


def new_resolver(
    encoder: WindowEncoder,
    source: str,
    data: TrainingData,
    *,
    least_likeness: float = ALIKE,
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
        least_likeness=least_likeness,
    )
    resolver = Resolver(settings, encoder)
    rarities = [
        word_rarity([d for t in corpora if t.language == code for d in _parts(t)], code)
        for code in {texts.language for texts in corpora}
    ]
    resolver.rarity.copy_(torch.from_numpy(np.minimum.reduce(rarities)))
    states = np.concatenate([words.states[words.is_read] for words in _words(resolver, corpora)])
    resolver.compression.fit(states[:: 1 + len(states) // _SAMPLE_WORDS])
    resolver.round()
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
    resolver.round()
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
    resolver.round()


def labelled_stories(resolver: Resolver, data: TrainingData) -> list[Stories]:
    """The corpora that have chains across documents, the main one first."""
    labelled = [(data.stories, data.topics)]
    labelled += [(texts, _sharing_a_chain(texts.documents)) for texts in data.more_stories]
    return [Stories.of(resolver, t.documents, topics, t.language) for t, topics in labelled]


def linker_examples(
    resolver: Resolver, data: TrainingData, corpora: Sequence[Stories], *, epochs: int, seed: int
) -> dict[Form, dict[Kind, Examples]]:
    """Sampled pairs with their features: of the main corpus in all its forms, of the other
    `corpora` as they are, and of the whole texts cut into articles.
    """
    main, *others = corpora
    by_form = forms_of_stories(resolver, main, seed=seed)
    shown = [(form, story, main.language) for form in by_form for story in by_form[form]]
    shown += [("more_stories", story, c.language) for c in others for story in c.stories]
    for texts in data.whole:
        stories = stories_of_texts(resolver, texts.documents, texts.language)
        shown += [("whole", story, texts.language) for story in stories]

    rng = np.random.default_rng(seed)
    found: dict[Form, dict[Kind, list[Examples]]] = {form: {} for form in FORMS}
    for form, story, language in tqdm(shown, "Pairing", unit="story", leave=False, delay=2):
        for kind, examples in _story_examples(resolver, story, language, epochs, rng):
            found[form].setdefault(kind, []).append(examples)
    return {
        form: {kind: Examples.joined(parts) for kind, parts in by_kind.items()}
        for form, by_kind in found.items()
    }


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
    trained = train_linker(joined, seed=seed, without=features, on_loss=on_loss)
    resolver.linker.networks = trained.networks
    resolver.settings.features = trained.network("event").features
    resolver.round()


def _sharing_a_chain(documents: Sequence[Document]) -> Indices:
    """A story number for each document. GVC, for one, gives all its documents the same topic."""
    first_with: dict[object, int] = {}
    ties = [
        (number, first_with.setdefault((mention.kind, mention.chain), number))
        for number, document in enumerate(documents)
        for mention in document.mentions
        if mention.chain is not None
    ]
    return components(np.array(ties, np.int64).reshape(-1, 2), len(documents))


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
