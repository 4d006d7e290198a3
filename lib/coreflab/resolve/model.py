"""A trained resolver: what it does to documents, and the file that holds it."""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Annotated, Literal, Self

import numpy as np
import torch
from pydantic import BaseModel, Field, ValidationError
from torch import Tensor, nn

from coreflab.arrays import Floats, Indices, groups
from coreflab.clustering.blocks import BlockScores
from coreflab.corpus.documents import Document, Kind, MentionInContext
from coreflab.device import default_device
from coreflab.errors import CoreflabError
from coreflab.features.encoders import locate_encoder
from coreflab.features.words import WordEncoder
from coreflab.models.weights import read_tensors, write_tensors
from coreflab.progress import tqdm
from coreflab.resolve import graphs
from coreflab.resolve.blocking import ALL_PAIRS_MENTIONS, topic_blocks
from coreflab.resolve.detector import Detector
from coreflab.resolve.scorer import LinkScorer
from coreflab.resolve.table import VIEWS, WORDS_AT_ONCE, MentionTable
from coreflab.resolve.wording import RARITY_BUCKETS

FORMAT_VERSION = "1"
"""It fixes the features too: weights mean nothing beside others. A change needs a new version, and
this one must still load."""

Pipeline = Literal["pairs", "exact_gae", "confident_gae"]

# An encoder is recognised by its vector for this. A hub revision also changes with a README.
PROBE = "Rescuers searched the harbour on Monday"


class Settings(BaseModel):
    """What a saved resolver holds beside its tensors."""

    encoder: str
    language: str
    kinds: list[Kind]  # those that it was trained on
    pipeline: Pipeline = "pairs"
    thresholds: dict[Kind, Annotated[float, Field(gt=0, lt=1)]] = {"event": 0.5, "entity": 0.5}


class Resolver(nn.Module):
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
        pipeline: Pipeline | None = None,
        limit: int = ALL_PAIRS_MENTIONS,
    ) -> BlockScores:
        """Score the pairs of one kind inside each topic, given the topic of each document."""
        pipeline = pipeline or self.settings.pipeline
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

    def chains(
        self,
        table: MentionTable,
        topics: Indices,
        choice: tuple[Pipeline, dict[Kind, float]] | None = None,
    ) -> Indices:
        """A chain number for each mention, by the resolver's own pipeline or another `choice`."""
        pipeline, thresholds = choice or (self.settings.pipeline, self.settings.thresholds)
        cuts = np.where(table.is_event[: table.size], thresholds["event"], thresholds["entity"])
        return self.score(table, topics, pipeline=pipeline).chains(cuts)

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

    def save(self, path: Path) -> None:
        metadata = {"format_version": FORMAT_VERSION, "resolver": self.settings.model_dump_json()}
        write_tensors(self.state_dict(), path, metadata)

    @classmethod
    def load(cls, path: Path, *, encoder: str | Path | None = None) -> Self:
        """Read a saved resolver, and check that its encoder is the one that it was trained on.

        `encoder` says where that is, if not under the name that the file has.
        """
        tensors, metadata = read_tensors(path, "the resolver")
        if "resolver" not in metadata:
            raise CoreflabError(
                f"{path} holds some other model's weights. Give those of a run of 10_resolve."
            )
        if metadata.get("format_version") != FORMAT_VERSION:
            raise CoreflabError(
                f"{path} has format version {metadata.get('format_version')}, and this release "
                f"reads {FORMAT_VERSION}. Upgrade coreflab."
            )
        try:
            settings = Settings.model_validate_json(metadata["resolver"])
        except ValidationError as error:
            raise CoreflabError(f"Cannot read the resolver in {path}: {error}") from error
        if encoder and (folder := Path(encoder).expanduser()).is_dir():
            encoder = folder.absolute()  # like the input, it is found from the working directory
        try:
            located = locate_encoder(encoder or settings.encoder)
        except CoreflabError as error:
            raise CoreflabError(f"{error} `--encoder FOLDER` says where it is.") from error
        resolver = cls(settings, WordEncoder(located))
        found, trained_on = resolver.probe.cpu(), tensors.get("probe", torch.zeros(0))
        if found.shape != trained_on.shape or (found - trained_on).norm() > 0.05 * found.norm():
            raise CoreflabError(
                f"The encoder {located.name} is not the one that {path} was trained on. Download "
                f"{settings.encoder} at the `encoder_revision` that its run logged, and give that "
                "folder as `--encoder`."
            )
        try:
            resolver.load_state_dict(tensors)
        except RuntimeError as error:
            raise CoreflabError(f"{path} is damaged: its tensors are not a resolver's.") from error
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
