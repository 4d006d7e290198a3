"""Fine-tuning a few of the encoder's layers as a bi-encoder, as 10_bi_encoder does."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import cast

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from coreflab.arrays import groups, numbered
from coreflab.device import default_device, torch_seed
from coreflab.errors import warn
from coreflab.features.windows import LOW, MIDDLE
from coreflab.models.tuned_layers import TunedLayers, can_be_tuned
from coreflab.progress import tqdm
from coreflab.resolve.link.candidates import PHRASE_FADING
from coreflab.resolve.link.mentions import StoryMentions
from coreflab.resolve.link.network import TunedMentions, TunedScore
from coreflab.resolve.model import Resolver
from coreflab.resolve.read.tuned import SIZE, TunedReader, Tuning, first_tuned, layers_to_tune
from coreflab.resolve.spelling import StoryWords
from coreflab.resolve.training.examples import LabelledArticle
from coreflab.resolve.training.forms import Stories
from coreflab.resolve.training.loop import OnLoss, fit

_LAYERS_RATE = 1e-3
_HEAD_RATES = {"scales": 2e-2, "sort": 1e-3, "layers": 1e-3}
_RANK = 16
_SHARE = 0.5  # of a pair's logit; the network on its features has the rest
_OTHERS_STEPS = 0.5  # for each step on the main corpus
_OTHERS_WEIGHT = 0.5  # of their loss
_SENTENCES_IN_BATCH = 12
_USUAL_CHAIN = 8  # mentions; a link of a larger chain weighs less
_STEPS_IN_REPORT = 50


@dataclass(frozen=True)
class _Sentence:
    """A sentence with its labelled mentions."""

    article: str
    states: Tensor  # (words, width), from the frozen layers
    phrases: Tensor  # (mentions, words) weights
    low: Tensor  # (mentions, components), from the first layer
    chains: list[tuple[bool, str]]  # whether each is an event, and its chain


@dataclass(frozen=True)
class _Batch:
    """Some sentences of one story."""

    sentences: list[_Sentence]
    chain_sizes: dict[tuple[bool, str], int]  # in the whole story
    corpus: int  # the main one is 0


def tune_layers(
    resolver: Resolver,
    corpora: Sequence[Stories],
    *,
    layers: int,
    epochs: int,
    seed: int,
    on_loss: OnLoss | None = None,
) -> None:
    """Give the resolver so many tuned `layers`, or as many as its encoder allows.

    They read the first corpus for so many `epochs`, and half as often again with detected mentions.
    The others share half as many steps. Corpora differ in what they call one event, so each has a
    head of its own, and the resolver keeps that of the first.
    """
    layers = min(layers, resolver.encoder.layer_count - first_tuned(resolver.encoder))
    if layers and not can_be_tuned(source := resolver.encoder.encoder):
        warn(f"The layers of {source.name} cannot be tuned, so the linker has only its features.")
        return
    if not layers:
        return
    rng = np.random.default_rng(seed)
    main, *others = corpora
    detected = replace(main, stories=[[a.detected() for a in story] for story in main.stories])
    own = [*_batches(resolver, main, 0, epochs, rng)]
    own += _batches(resolver, detected, 0, epochs // 2, rng)
    theirs = [
        batch
        for number, corpus in enumerate(others, start=1)
        for batch in _batches(resolver, corpus, number, epochs, rng)
    ]
    batches = own + [
        theirs[n] for n in rng.permutation(len(theirs))[: int(_OTHERS_STEPS * len(own))]
    ]
    if not own:
        return
    rates = {"layers": _LAYERS_RATE} | {
        f"heads.{number}.{part}": rate
        for number in range(len(corpora))
        for part, rate in _HEAD_RATES.items()
    }

    with torch_seed(seed):
        model = _BiEncoder(layers_to_tune(resolver.encoder, layers, _RANK), heads=len(corpora))
        model.to(default_device()).begin_at_principal_components(own[:: 1 + len(own) // 20])
        order = torch.from_numpy(rng.permutation(len(batches)))
        fit(
            model,
            lambda number: model.loss(batches[int(number)]),
            [list(part) for part in order.split(_STEPS_IN_REPORT)],
            learning_rate=rates,
            weight_decay=0,
            name="tuned layers",
            on_loss=on_loss,
        )
    updates = model.layers.updates()
    resolver.settings.tuning = Tuning(layers, *updates.shape)
    resolver.tuned = TunedReader(resolver.encoder, resolver.settings.tuning)
    resolver.tuned.updates.copy_(updates)
    resolver.tuned.projection.load_state_dict(model.folded_projection())
    resolver.linker.tuned_score = cast(TunedScore, model.heads[0])
    resolver.linker.tuned_share = resolver.settings.tuned_share = _SHARE
    resolver.round()


class _BiEncoder(nn.Module):
    mean: Tensor
    scale: Tensor

    def __init__(self, layers: TunedLayers, *, heads: int) -> None:
        super().__init__()
        self.layers, self.heads = layers, nn.ModuleList(TunedScore() for _ in range(heads))
        self.projection = nn.Linear(layers.width, SIZE, bias=False).requires_grad_(False)
        self.register_buffer("mean", torch.zeros(layers.width))
        self.register_buffer("scale", torch.ones(layers.width))

    @torch.no_grad()
    def begin_at_principal_components(self, batches: Sequence[_Batch]) -> None:
        words = self.layers([s.states for batch in batches for s in batch.sentences])
        self.mean, self.scale = words.mean(0), words.std(0, correction=0).clamp(min=0.01)
        standard = (words - self.mean) / self.scale
        axes = torch.linalg.eigh(standard.T @ standard).eigenvectors.flip(1).T[:SIZE]
        self.projection.weight.zero_()[: len(axes)] = axes

    def folded_projection(self) -> dict[str, Tensor]:
        """The standardisation and the projection as one linear layer."""
        weight = self.projection.weight / self.scale
        return {"weight": weight, "bias": -weight @ self.mean}

    def loss(self, batch: _Batch) -> Tensor:
        """The binary cross-entropy over all pairs of one kind."""
        sentences, device = batch.sentences, default_device()
        words = self.layers([sentence.states for sentence in sentences])
        phrases = torch.block_diag(*(sentence.phrases for sentence in sentences)).to(device)
        words = (words - self.mean) / self.scale
        by_sentence = torch.stack(
            [each.mean(0) for each in words.split([len(s.states) for s in sentences])]
        )
        tensor = partial(torch.as_tensor, device=device)
        chains = [chain for sentence in sentences for chain in sentence.chains]
        numbers = tensor([n for n, sentence in enumerate(sentences) for _ in sentence.chains])
        mentions = TunedMentions(
            vectors=F.normalize(self.projection(phrases @ words)),
            sentence_vectors=F.normalize(self.projection(by_sentence))[numbers],
            low=F.normalize(torch.cat([sentence.low for sentence in sentences])).to(device),
            is_event=tensor([is_event for is_event, _ in chains]),
            sentences=numbers,
            articles=tensor(numbered(sentence.article for sentence in sentences))[numbers],
        )
        left, right = torch.triu(mentions.is_event[:, None] == mentions.is_event, 1).nonzero().T
        key, sizes = tensor(numbered(chains)), tensor([batch.chain_sizes[c] for c in chains])
        is_link = key[left] == key[right]
        weights = torch.where(is_link, (sizes[left] / _USUAL_CHAIN) ** -0.5, 1)
        logits = self.heads[batch.corpus](mentions, left, right)
        total = F.binary_cross_entropy_with_logits(
            logits, is_link.float(), weights, reduction="sum"
        )
        return total / max(len(left), 1) * (_OTHERS_WEIGHT if batch.corpus else 1)


def _batches(
    resolver: Resolver, corpus: Stories, number: int, epochs: int, rng: np.random.Generator
) -> Iterator[_Batch]:
    """Each story's sentences in random groups, which are drawn anew for each epoch."""
    for story in tqdm(corpus.stories, "Batching", unit="story", leave=False, delay=2):
        sentences = [s for each in story for s in _sentences(resolver, each, corpus.language)]
        sizes = Counter(chain for sentence in sentences for chain in sentence.chains)
        for _ in range(epochs if len(sentences) > 1 else 0):
            count = -(-len(sentences) // _SENTENCES_IN_BATCH)
            for chosen in np.array_split(rng.permutation(len(sentences)), count):
                yield _Batch([sentences[n] for n in chosen], sizes, number)


def _sentences(resolver: Resolver, article: LabelledArticle, language: str) -> Iterator[_Sentence]:
    labelled = np.flatnonzero([chain is not None for chain in article.chains])
    if not len(labelled):
        return
    analysis = article.analysis
    frozen = resolver.analyser(language).words(analysis.document)
    words = StoryWords.of([analysis.document], resolver.rarity.numpy(), language)
    mentions = StoryMentions.of([analysis], [analysis.wanted], words, language)
    phrases = mentions.phrase(words, fading=PHRASE_FADING).toarray()
    low = phrases @ resolver.compression.decode(analysis.codes, LOW)
    for rows in (labelled[same] for same in groups(mentions.sentences[labelled])):
        sentence = frozen.sentences[mentions.sentences[rows[0]]]
        yield _Sentence(
            analysis.document.id,
            states=torch.from_numpy(frozen.states[sentence, MIDDLE]),
            phrases=torch.from_numpy(phrases[rows][:, sentence]),
            low=torch.from_numpy(low[rows]),
            chains=[(bool(mentions.is_event[row]), str(article.chains[row])) for row in rows],
        )
