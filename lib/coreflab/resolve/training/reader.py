"""Training the article model: first the mention detector, then the antecedent ranker."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from coreflab.corpus.documents import KINDS, Kind, Mention, MentionInContext
from coreflab.device import torch_seed
from coreflab.errors import CoreflabError
from coreflab.features.lexical import head_span
from coreflab.resolve.read.detector import MentionDetector, Sentence, batches_by_length, padded
from coreflab.resolve.read.entities import Entity, codes
from coreflab.resolve.read.entity_types import ENTITY_TYPES, entity_type
from coreflab.resolve.read.model import ArticleModel, possible_heads, reading_order
from coreflab.resolve.read.ranker import AntecedentRanker, RankerInputs
from coreflab.resolve.read.words import Words
from coreflab.resolve.training.loop import OnLoss, fit

_UNKNOWN = -100  # a head or a type that is not labelled; cross_entropy passes over this value
_WORDS_IN_BATCH, _MENTIONS_IN_BATCH = 400, 128
_FEWEST_BATCHES = 30  # a small corpus gets smaller batches, or it would have too few steps
_MOST_MENTIONS = 400  # a longer text is learnt in parts


@dataclass(frozen=True)
class _Phrase:
    """A mention whose head and type are to be learnt. Words count from its sentence's start."""

    members: range
    possible_heads: list[bool]
    head: int  # counted from the mention's start
    type: int


@dataclass
class _Example:
    """A sentence in which all mentions of some kinds are marked."""

    sentence: Sentence
    kinds: Sequence[Kind]
    spans: list[tuple[int, int, int]] = field(default_factory=list)  # first, last, kind
    phrases: list[_Phrase] = field(default_factory=list)


def train_detector(
    model: ArticleModel,
    *,
    whole: Sequence[Words],
    events: Sequence[Words],
    epochs: int,
    seed: int,
    on_loss: OnLoss | None = None,
) -> list[float]:
    """Train a fresh detector, and return each epoch's loss.

    In the texts of `whole`, every entity phrase is marked, and in those of `events` every event
    trigger in the `annotated` sentences. Without `whole`, entities are learnt from `events` too.
    """
    marked = (mention for words in (*whole, *events) for mention in words.document.mentions)
    has_heads = any(mention.head for mention in marked if mention.kind == "entity")
    kinds_in_events: Sequence[Kind] = ["event"] if whole else KINDS
    examples: list[_Example] = []
    for words in whole:
        examples += _examples(words, ["entity"], guess_heads=not has_heads)
    for words in events:
        examples += _examples(words, kinds_in_events, guess_heads=not has_heads)
    if not any(example.spans for example in examples):
        raise CoreflabError(
            "The training documents have no marked mention, so there is nothing to learn from. "
            "Use a corpus with mentions and chains."
        )
    with torch_seed(seed):
        model.detector = MentionDetector(model.width, layers=model.settings.context_layers)
        return _train_detector(model.detector, examples, epochs, on_loss)


def train_ranker(
    model: ArticleModel,
    texts: Iterable[Words],
    *,
    epochs: int,
    seed: int,
    on_loss: OnLoss | None = None,
) -> list[float]:
    """Train a fresh ranker on the texts' entity chains, once the detector is trained."""
    articles = [article for words in texts for article in _ranker_examples(model, words)]
    with torch_seed(seed):
        model.ranker = AntecedentRanker(model.width).eval()
        return _train_ranker(model, articles, epochs, on_loss)


def _examples(words: Words, kinds: Sequence[Kind], *, guess_heads: bool) -> list[_Example]:
    """The sentences that were read and annotated. Of a broken mention the first part is learnt."""
    document = words.document
    edges = [edge for span in document.annotated or () for edge in span]
    examples = {
        number: _Example(Sentence(words, sentence), kinds)
        for number, sentence in enumerate(words.sentences)
        if words.is_read[sentence.start]
        and (document.annotated is None or bisect_right(edges, words.starts[sentence.start]) % 2)
    }
    if not examples:
        return []
    for mention in document.mentions:
        numbers = words.covered(mention.spans[:1])
        example = examples.get(int(words.sentence_of[numbers[0]]))
        if example is None or numbers[-1] not in example.sentence.numbers:
            continue
        first, last = (n - example.sentence.numbers.start for n in (numbers[0], numbers[-1]))
        if mention.kind in kinds:
            example.spans.append((first, last, KINDS.index(mention.kind)))
        if mention.kind == "entity":
            allowed = possible_heads(words, numbers)
            head = _head(mention, words, numbers, guess=guess_heads or sum(allowed) <= 2)
            name = entity_type(mention.type)
            example.phrases.append(
                _Phrase(
                    range(first, last + 1),
                    allowed,
                    head if head is not None and allowed[head] else _UNKNOWN,
                    ENTITY_TYPES.index(name) if name else _UNKNOWN,
                )
            )
    return list(examples.values())


def _head(mention: Mention, words: Words, numbers: list[int], *, guess: bool) -> int | None:
    """Which of the mention's words is the head: the labelled one, or else the last content word."""
    if mention.head is None and not guess:
        return None
    span = head_span(MentionInContext(words.document, mention), language=words.language)
    head = words.covered([span])[-1]
    return numbers.index(head) if head in numbers else None


def _train_detector(
    detector: MentionDetector, examples: Sequence[_Example], epochs: int, on_loss: OnLoss | None
) -> list[float]:
    sample = [example.sentence for example in examples[:: 1 + len(examples) // 400]]
    states = np.concatenate([s.words.states[s.numbers.start : s.numbers.stop] for s in sample])
    detector.standardise.measure(torch.from_numpy(states))
    if all(phrase.type == _UNKNOWN for example in examples for phrase in example.phrases):
        with torch.no_grad():  # without labels to learn from, every entity is "other"
            detector.types.weight.zero_()
            detector.types.bias.copy_(torch.tensor([name == "other" for name in ENTITY_TYPES]))

    lengths = torch.tensor([len(example.sentence.numbers) for example in examples])
    size = min(_WORDS_IN_BATCH, int(lengths.sum()) // _FEWEST_BATCHES)
    schedule = []
    for _ in range(epochs):
        batches = batches_by_length((lengths + 3 * torch.rand(len(lengths))).tolist(), size)
        schedule.append([torch.tensor(batches[n]) for n in torch.randperm(len(batches))])

    def loss(batch: Tensor) -> Tensor:
        return _detector_loss(detector, [examples[number] for number in batch.tolist()])

    return fit(detector, loss, schedule, learning_rate=0.003, name="detector", on_loss=on_loss)


def _detector_loss(detector: MentionDetector, batch: Sequence[_Example]) -> Tensor:
    """The loss on spans, heads and types, per word."""
    hidden = detector([example.sentence for example in batch])
    logits, longest = detector.span_logits(hidden), hidden.shape[1]
    gold, is_labelled = np.zeros((2, *logits.shape), np.float32)
    for row, example in enumerate(batch):
        size = len(example.sentence.numbers)
        for kind in example.kinds:
            is_labelled[row, :size, :size, KINDS.index(kind)] = np.tri(size).T
        for span in example.spans:
            gold[row][span] = 1
    loss = F.binary_cross_entropy_with_logits(
        logits, torch.from_numpy(gold), torch.from_numpy(is_labelled), reduction="sum"
    )
    if placed := [(row, phrase) for row, example in enumerate(batch) for phrase in example.phrases]:
        members = padded([[row * longest + n for n in phrase.members] for row, phrase in placed])
        allowed = padded([phrase.possible_heads for _, phrase in placed]) > 0
        heads, types = detector.describe(hidden.flatten(0, 1), members, allowed)
        gold_heads, gold_types = torch.tensor([(p.head, p.type) for _, p in placed]).T
        loss = loss + 0.5 * F.cross_entropy(heads, gold_heads, reduction="sum")
        loss = loss + 0.5 * F.cross_entropy(types, gold_types, reduction="sum")
    return loss / sum(len(example.sentence.numbers) for example in batch)


def _ranker_examples(model: ArticleModel, words: Words) -> Iterator[tuple[RankerInputs, Tensor]]:
    """The labelled entities as the detector describes them, with their chain numbers."""
    marked = words.document.mentions
    labelled = {m.spans: m for m in marked if m.kind == "entity" and m.chain is not None}
    if len(labelled) < 2:
        return
    described = model.describe(words, list(labelled.values()))
    order = np.array(reading_order(described))
    for part in np.array_split(order, 1 + len(order) // _MOST_MENTIONS):
        entities = [Entity.of(described[number], words) for number in part]
        chains = codes((described[number].chain,) for number in part)
        yield model.ranker_inputs(entities, words), torch.from_numpy(chains)


def _train_ranker(
    model: ArticleModel,
    articles: Sequence[tuple[RankerInputs, Tensor]],
    epochs: int,
    on_loss: OnLoss | None,
) -> list[float]:
    if not articles:
        with torch.no_grad():  # no chain was shown, so none is made
            model.ranker.coarse.bias.fill_(-100)
        return []
    sizes = [len(chains) for _, chains in articles]
    size = min(_MENTIONS_IN_BATCH, sum(sizes) // _FEWEST_BATCHES)
    # Candidates never leave their article, so chain numbers may repeat in a batch.
    batches = [
        (
            RankerInputs.joined([articles[number][0] for number in numbers]),
            torch.cat([articles[number][1] for number in numbers]),
        )
        for numbers in batches_by_length(sizes, 2 * size)
    ]

    def loss(batch: Tensor) -> Tensor:
        inputs, chains = batches[int(batch)]
        coarse, fine = model.ranker(inputs)
        return fine.loss(chains) + 0.3 * coarse.loss(chains)

    schedule = [list(torch.randperm(len(batches))) for _ in range(epochs)]
    return fit(model.ranker, loss, schedule, learning_rate=0.003, name="ranker", on_loss=on_loss)
