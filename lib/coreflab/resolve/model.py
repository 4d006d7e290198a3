"""The resolver: its trained parts, and the file that holds them."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Self

import torch
from pydantic import BaseModel, Field
from torch import Tensor, nn

from coreflab.arrays import Indices
from coreflab.clustering.blocks import BlockScores
from coreflab.corpus.documents import KINDS, Kind
from coreflab.device import default_device
from coreflab.features.rarity import RARITY_BUCKETS
from coreflab.features.windows import HIGH, WindowEncoder
from coreflab.models.weights import write_tensors
from coreflab.resolve.files import PROBE, SavedResolver, file_metadata
from coreflab.resolve.link.candidates import Candidates
from coreflab.resolve.link.confidence import EVIDENCE_COLUMNS
from coreflab.resolve.link.features import ALIKE
from coreflab.resolve.link.model import Linker
from coreflab.resolve.read.analysis import Analyser, Analysis
from coreflab.resolve.read.compression import Compression
from coreflab.resolve.read.model import ArticleModel, ArticleSettings
from coreflab.resolve.read.tuned import TunedReader, Tuning
from coreflab.resolve.stories.grouping import Grouping

FORMAT_VERSION = "3"
VERSIONS = ("2", FORMAT_VERSION)
"""A file of format 2 is one without tuned layers."""

_Threshold = Annotated[float, Field(gt=0, lt=1)]
_Weights = Annotated[list[float], Field(min_length=EVIDENCE_COLUMNS, max_length=EVIDENCE_COLUMNS)]


class ResolverSettings(BaseModel, allow_inf_nan=False):
    """What a saved resolver holds beside its tensors, stage by stage."""

    encoder: str
    depth: int
    language: str
    kinds: list[Kind]  # those that it was trained on
    article: ArticleSettings = ArticleSettings()
    tuning: Tuning | None = None
    grouping: Grouping = Grouping()
    features: list[str] = []  # the linker's inputs, by name
    tuned_share: Annotated[float, Field(ge=0, le=1)] = 0  # of a pair's logit
    least_likeness: Annotated[float, Field(ge=ALIKE, lt=1)] = ALIKE  # of a pair that is scored
    date_rule: bool = True
    namesake_rule: bool = True
    thresholds: dict[Kind, _Threshold] = dict.fromkeys(KINDS, 0.5)
    whole_text_threshold: _Threshold | None = None  # for entities, where every phrase is resolved
    calibration: dict[Kind, _Weights] = {kind: [0.0] * EVIDENCE_COLUMNS for kind in KINDS}


class Resolver(nn.Module):
    """An article model, tuned layers and a linker, all on one frozen encoder."""

    rarity: Tensor
    probe: Tensor

    def __init__(self, settings: ResolverSettings, encoder: WindowEncoder) -> None:
        super().__init__()
        self.settings, self.encoder = settings, encoder
        probe = encoder.words(PROBE, [(0, len(PROBE))])[0, HIGH]
        self.register_buffer("probe", torch.from_numpy(probe).float())
        self.register_buffer("rarity", torch.ones(RARITY_BUCKETS))
        self.article = ArticleModel(len(probe), settings.article)
        self.compression = Compression(len(probe))
        self.tuned = TunedReader(encoder, settings.tuning) if settings.tuning else None
        self.linker = Linker(
            settings.features,
            date_rule=settings.date_rule,
            tuned_share=settings.tuned_share,
            least_likeness=settings.least_likeness,
        ).to(default_device())
        self.eval()

    def analyser(self, language: str | None = None) -> Analyser:
        """Stage 1, for the resolver's own language or for that of some training documents."""
        language = language or self.settings.language
        return Analyser(self.encoder, self.article, self.compression, language, self.tuned)

    def candidates(
        self, story: Sequence[Analysis], candidate_of: Indices, language: str | None = None
    ) -> Candidates:
        return Candidates.of(
            story,
            candidate_of,
            compression=self.compression,
            rarity=self.rarity.numpy(),
            language=language or self.settings.language,
        )

    def score_story(self, story: Sequence[Analysis], candidate_of: Indices) -> BlockScores:
        """The entities of a story's only article keep the chains that stage 1 gave them."""
        kinds: Sequence[Kind] = KINDS if len(story) > 1 else ["event"]
        return self.linker.score(self.candidates(story, candidate_of), kinds)

    def round(self) -> None:
        """To the numbers that the file holds, so that a run's scores are its saved model's."""
        self.half().float()

    def save(self, path: Path) -> None:
        """Training leaves numbers that 16 bits hold exactly, so nothing is lost here."""
        tensors = {name: tensor.half() for name, tensor in self.state_dict().items()}
        metadata = file_metadata(FORMAT_VERSION, self.settings, self.encoder.encoder)
        write_tensors(tensors, path, metadata)

    @classmethod
    def load(cls, path: Path, *, encoder: str | Path | None = None) -> Self:
        """`encoder` says where that is, if not under the name that the file has."""
        return cls.from_saved(SavedResolver.read(path, VERSIONS), encoder)

    @classmethod
    def from_saved(cls, saved: SavedResolver, encoder: str | Path | None) -> Self:
        settings = saved.settings(ResolverSettings)
        located = saved.locate_encoder(settings.encoder, encoder)
        # Files up to 0.2.0 were trained on ALBERT's highest layers, whatever their depth.
        is_albert = located.settings("config.json").get("model_type") == "albert"
        from_top = is_albert and saved.encoder_revision is None
        resolver = cls(settings, WindowEncoder(located, settings.depth, from_top=from_top))
        saved.fill(resolver, resolver.probe, located.name, settings.encoder)
        return resolver
