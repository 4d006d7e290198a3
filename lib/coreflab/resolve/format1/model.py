"""The resolver of format version 1: what it does to documents, and the file that holds it."""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Annotated, Literal, Self

import numpy as np
import torch
from pydantic import BaseModel, Field
from torch import Tensor, nn

from coreflab.arrays import Floats, Indices, groups
from coreflab.clustering.blocks import BlockScores
from coreflab.corpus.documents import Document, Kind, MentionInContext
from coreflab.corpus.tokens import tokenise
from coreflab.device import default_device
from coreflab.errors import CoreflabError
from coreflab.features.rarity import RARITY_BUCKETS
from coreflab.progress import tqdm
from coreflab.resolve.files import PROBE, SavedResolver
from coreflab.resolve.format1 import graphs
from coreflab.resolve.format1.blocks import ALL_PAIRS_MENTIONS, topic_blocks
from coreflab.resolve.format1.chains import place, topic_numbers
from coreflab.resolve.format1.detector import Detector
from coreflab.resolve.format1.encoder import WordEncoder
from coreflab.resolve.format1.scorer import LinkScorer
from coreflab.resolve.format1.table import VIEWS, WORDS_AT_ONCE, MentionTable
from coreflab.resolve.options import Options
from coreflab.resolve.resolution import Placement

Pipeline = Literal["pairs", "exact_gae", "confident_gae"]


class Settings(BaseModel):
    """What a saved resolver holds beside its tensors."""

    encoder: str
    language: str
    kinds: list[Kind]  # those that it was trained on
    pipeline: Pipeline = "pairs"
    thresholds: dict[Kind, Annotated[float, Field(gt=0, lt=1)]] = {"event": 0.5, "entity": 0.5}


class Format1Resolver(nn.Module):
    """A mention detector and a pair scorer on one frozen encoder."""

    rarity: Tensor
    probe: Tensor

    def __init__(self, settings: Settings, encoder: WordEncoder) -> None:
        super().__init__()
        self.settings, self.encoder = settings, encoder
        self.register_buffer("probe", torch.from_numpy(encoder.phrases([PROBE])[0]).float())
        self.register_buffer("rarity", torch.ones(RARITY_BUCKETS))
        self.detector, self.scorer = Detector(len(self.probe)), LinkScorer(len(self.probe))
        self.to(default_device()).eval()

    def resolve(self, documents: Sequence[Document], options: Options) -> Placement:
        is_corrected = options.corrections or any(document.move for document in documents)
        if options.earlier or is_corrected or options.scheduler:
            raise CoreflabError(
                "`--add-to`, corrections and `--scheduler` need a model that reads each article "
                "on its own, and this one has format version 1. Leave out `--model`."
            )
        language = self.settings.language
        documents = [tokenise(document, language=language) for document in documents]
        topics = topic_numbers(documents, options, language)
        plain = {n for n, document in enumerate(documents) if options.needs_mentions(document)}
        mentions, scores = self.score_documents(documents, topics, plain=plain)
        stories = dict(zip((document.id for document in documents), topics.tolist(), strict=True))
        return place(mentions, scores, self.thresholds(mentions), options.given, stories)

    def read(
        self,
        documents: Sequence[Document],
        *,
        plain: Collection[int] = (),
        context: Collection[Kind] = (),
    ) -> MentionTable | None:
        """See `MentionTable.read`."""
        return MentionTable.read(
            documents,
            self.encoder,
            rarity=self.rarity.cpu().numpy(),
            language=self.settings.language,
            detector=self.detector,
            plain=plain,
            context=context,
        )

    def score(
        self,
        table: MentionTable,
        topics: Indices,
        *,
        limit: int = ALL_PAIRS_MENTIONS,
    ) -> BlockScores:
        """Score the pairs of one kind inside each topic, given the topic of each document."""
        pipeline = self.settings.pipeline
        blocks = list(topic_blocks(table, topics, limit=limit))
        if pipeline != "exact_gae":
            scores = BlockScores.of(table.size, self.scorer.score(table, blocks))
            if pipeline == "pairs":
                return scores
        resolved = (rows[rows < table.size] for rows in blocks)
        by_kind = [rows[same] for rows in resolved for same in groups(table.is_event[rows] * 1)]
        if pipeline == "exact_gae":
            links = graphs.exact_links(by_kind, table.wording.labels["lemma"])
        else:
            links = graphs.confident_links(scores)
        return graphs.autoencoder_scores(self.node_features(table), links, by_kind)

    def node_features(self, table: MentionTable) -> Floats:
        """One unit vector for each mention, of its words in context."""
        vectors = self.scorer.unit_vectors(table.views[: table.size])
        return vectors[:, VIEWS.index("span_high")].contiguous().cpu().numpy()

    def unmarked_kinds(self, documents: Sequence[Document]) -> set[Kind]:
        """The kinds to detect as context: the scorer expects events and entities side by side."""
        marked = {mention.kind for document in documents for mention in document.mentions}
        return set(self.settings.kinds) - marked

    def score_documents(
        self, documents: Sequence[Document], topics: Indices, *, plain: Collection[int] = ()
    ) -> tuple[list[MentionInContext], BlockScores]:
        """Read and score a few topics at a time, so that only their vectors are in memory.

        The mentions come in no promised order, except inside a document.
        """
        context = self.unmarked_kinds(documents)
        mentions, parts = [], [BlockScores.of(0, [])]
        with tqdm(total=len(documents), desc="Resolving", unit="document", delay=3) as bar:
            for batch in _batches(documents, topics):
                table = self.read(
                    [documents[number] for number in batch],
                    plain={place for place, number in enumerate(batch) if number in plain},
                    context=context,
                )
                if table is not None:
                    mentions += table.mentions[: table.size]
                    parts.append(self.score(table, topics[batch]))
                bar.update(len(batch))
        return mentions, BlockScores.joined(parts)

    def thresholds(self, mentions: Sequence[MentionInContext]) -> Floats:
        return np.array([self.settings.thresholds[item.mention.kind] for item in mentions])

    @classmethod
    def from_saved(cls, saved: SavedResolver, encoder: str | Path | None) -> Self:
        settings = saved.settings(Settings)
        located = saved.locate_encoder(settings.encoder, encoder)
        resolver = cls(settings, WordEncoder(located))
        saved.fill(resolver, resolver.probe, located.name, settings.encoder)
        return resolver


def _batches(documents: Sequence[Document], topics: Indices) -> list[list[int]]:
    """Whole topics, with enough words between them to fill the encoder's batches."""
    batches: list[list[int]] = []
    words = WORDS_AT_ONCE
    for members in groups(topics):
        if words >= WORDS_AT_ONCE:
            batches.append([])
            words = 0
        batches[-1] += members.tolist()
        words += sum(len(documents[number].tokens) for number in members)
    return batches
