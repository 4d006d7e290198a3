"""The model that reads one article: it finds mentions, describes them and links the entities."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor, nn

from coreflab.corpus.documents import Mention
from coreflab.resolve.read.chains import Antecedents, choose_antecedents
from coreflab.resolve.read.detector import MentionDetector, Sentence, batches_by_length, padded
from coreflab.resolve.read.entities import Entity
from coreflab.resolve.read.entity_types import ENTITY_TYPES, is_quantity
from coreflab.resolve.read.genders import GenderAxis
from coreflab.resolve.read.ranker import AntecedentRanker, RankerInputs
from coreflab.resolve.read.selection import WordSpan, select_mentions
from coreflab.resolve.read.words import Words

_WORDS_AT_ONCE = 1024
LONGEST_MENTION = 128
"""The head of a longer mention is looked for among its first so many words."""


@dataclass(frozen=True)
class ArticleSettings:
    """The parts that an ablation can leave out."""

    context_layers: int = 2  # LSTM layers over the sentence, for finding mentions
    pair_features: bool = True  # without them the ranker has only vectors and distances
    far_candidates: bool = True  # mentions far back with the same words are candidates too
    refuse_conflicts: bool = True  # a chain has one gender, one full name and one year
    # Files that lack these two were made without them. Neither plays a part in training.
    name_genders: bool = False  # a given name decides between people for "he" and "she"
    separate_roles: bool = False  # "the clerk" and "the customer" are two people


class ArticleModel(nn.Module):
    """Two small networks on a frozen encoder's vectors. They run on the CPU.

    Every method takes the `Words` of one document, which hold its vectors and its language.
    """

    def __init__(self, width: int, settings: ArticleSettings | None = None) -> None:
        super().__init__()
        self.width = width
        self.settings = settings or ArticleSettings()
        self.detector = MentionDetector(width, layers=self.settings.context_layers)
        self.ranker = AntecedentRanker(width)
        self.eval()

    @torch.no_grad()
    def find_mentions(self, words: Words, *, events: bool = True) -> list[Mention]:
        """The mentions in the windows that were read, in reading order, with heads and types.

        An entity is a whole phrase, and an event is its trigger. A phrase whose head is a trigger
        is returned only as that event. With `events=False` all phrases are returned as entities.
        """
        sentences = [sentence for sentence in words.sentences if words.is_read[sentence.start]]
        found: list[Mention] = []
        for batch, hidden in self._read(words, sentences):
            logits = self.detector.span_logits(hidden).numpy()
            mentions, names = [], []
            for row, sentence in enumerate(batch):
                size = len(sentence)
                selection = select_mentions(words, sentence, logits[row, :size, :size])
                mentions += [Mention((words.span(*span),)) for span in selection.entities]
                if events:
                    mentions += [Mention((words.span(*s),), "event") for s in selection.events]
                names += selection.names
            rows = {
                n: row * hidden.shape[1] + n - s.start for row, s in enumerate(batch) for n in s
            }
            mentions = self._describe(words, hidden.flatten(0, 1), rows, mentions)
            found += _without_event_phrases(words, _without_name_parts(words, mentions, names))
        return sorted(found, key=lambda mention: (mention.start, -mention.end, mention.kind))

    @torch.no_grad()
    def describe(self, words: Words, mentions: Sequence[Mention]) -> list[Mention]:
        """The same mentions with the model's own heads and, for entities, its own types."""
        if not mentions or not words.strings:
            return list(mentions)
        touched = {int(n) for m in mentions for n in words.sentence_of[words.covered(m.spans)]}
        states, numbers = [], []
        for batch, hidden in self._read(words, [words.sentences[n] for n in sorted(touched)]):
            states += [hidden[row, : len(sentence)] for row, sentence in enumerate(batch)]
            numbers += [number for sentence in batch for number in sentence]
        rows = {number: row for row, number in enumerate(numbers)}
        return self._describe(words, torch.cat(states), rows, mentions)

    @torch.no_grad()
    def antecedents(
        self, words: Words, entities: Sequence[Mention], genders: GenderAxis | None = None
    ) -> Antecedents:
        """Choose an antecedent, or none, for found or described entity mentions in any order."""
        best, probability = np.full(len(entities), -1), np.ones(len(entities))
        if len(entities) < 2 or not words.strings:
            return Antecedents(best, probability)
        order = reading_order(entities)
        ordered = [Entity.of(entities[number], words) for number in order]
        _, ranking = self.ranker(self.ranker_inputs(ordered, words))
        chosen = choose_antecedents(
            ordered,
            ranking.candidates.numpy(),
            ranking.log_probabilities().exp().numpy(),
            refuse=self.settings.refuse_conflicts,
            leanings=genders.leanings(ordered, words) if genders else None,
            separate_roles=self.settings.separate_roles,
        )
        best[order] = np.where(chosen.best < 0, -1, np.array(order)[chosen.best])
        probability[order] = chosen.probability
        return Antecedents(best, probability)

    def ranker_inputs(self, entities: Sequence[Entity], words: Words) -> RankerInputs:
        return RankerInputs.of(
            entities,
            words,
            self.detector.standardise,
            far_candidates=self.settings.far_candidates,
            named_features=self.settings.pair_features,
        )

    def _read(
        self, words: Words, sentences: Sequence[range]
    ) -> Iterator[tuple[list[range], Tensor]]:
        """Batches of the sentences, each with the detector's states of their words."""
        for numbers in batches_by_length([len(s) for s in sentences], _WORDS_AT_ONCE):
            batch = [sentences[number] for number in numbers]
            yield batch, self.detector([Sentence(words, sentence) for sentence in batch])

    def _describe(
        self, words: Words, hidden: Tensor, rows: dict[int, int], mentions: Sequence[Mention]
    ) -> list[Mention]:
        """`rows` has each word's row of `hidden`."""
        described = list(mentions)
        members = [words.covered(mention.spans)[:LONGEST_MENTION] for mention in mentions]
        for batch in batches_by_length([len(numbers) for numbers in members], 8 * _WORDS_AT_ONCE):
            used, own_rows = padded([[rows[n] for n in members[m]] for m in batch]).unique(
                return_inverse=True
            )
            allowed = padded([possible_heads(words, members[m]) for m in batch])
            own_rows = own_rows.masked_fill(allowed < 0, -1)
            heads, types = self.detector.describe(hidden[used], own_rows, allowed > 0)
            for m, head, best_type in zip(
                batch, heads.argmax(1).tolist(), types.argmax(1).tolist(), strict=True
            ):
                described[m] = replace(mentions[m], head=words.document.tokens[members[m][head]])
                if mentions[m].kind == "entity":
                    name = ENTITY_TYPES[best_type]
                    if name == "other" and is_quantity(
                        [words.strings[n] for n in members[m]], head
                    ):
                        name = "quantity"
                    described[m] = replace(described[m], type=name)
        return described


def reading_order(mentions: Sequence[Mention]) -> list[int]:
    """The mentions' numbers by where they start, with a phrase before those inside it."""
    places = [(mention.start, -mention.end, mention.spans) for mention in mentions]
    return sorted(range(len(mentions)), key=places.__getitem__)


def possible_heads(words: Words, numbers: Sequence[int]) -> list[bool]:
    """Which of a mention's words may be its head: the content words and signs of a unit, if any."""
    allowed = [bool(words.is_content[n]) or words.strings[n] in "%$€£" for n in numbers]
    return allowed if any(allowed) else [True] * len(numbers)


def _without_name_parts(
    words: Words, mentions: Sequence[Mention], names: Sequence[WordSpan]
) -> list[Mention]:
    """A place or an organisation may lie inside a longer name, but a person's name is one piece."""
    name_of = {number: name for name in names for number in range(name.first, name.last + 1)}
    kept = []
    for mention in mentions:
        numbers = words.covered(mention.spans)
        span, name = WordSpan(numbers[0], numbers[-1]), name_of.get(numbers[0])
        if not (name and span.cuts(name) and mention.type == "person"):
            kept.append(mention)
    return kept


def _without_event_phrases(words: Words, mentions: Sequence[Mention]) -> list[Mention]:
    triggers = {
        words.document.tokens[number]
        for mention in mentions
        if mention.kind == "event"
        for number in words.covered(mention.spans)
    }
    return [m for m in mentions if m.kind == "event" or m.head not in triggers]
